package kafkatest

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// hasKcat reports whether kcat, a client that shares no code with Braid, can be used.
func hasKcat(t *testing.T) bool {
	t.Helper()
	err := findKcat()
	if InCI() {
		Need(t, "kcat", err)
	}
	return err == nil
}

var findKcat = sync.OnceValue(func() error {
	_, err := exec.LookPath("kcat")
	if err != nil {
		announce("kcat is not installed, so franz-go feeds and reads the examples.")
	}
	return err
})

// WriteLines produces each line as a value with no key, by kcat if it is installed.
func (c *Cluster) WriteLines(t *testing.T, topic string, lines ...string) {
	t.Helper()
	if hasKcat(t) {
		c.kcat(t, strings.Join(lines, "\n")+"\n", "-P", "-t", topic)
	} else {
		c.Write(t, Records(topic, lines...)...)
	}
}

// ReadLines returns a topic's committed values, by kcat if it is installed.
func (c *Cluster) ReadLines(t *testing.T, topic string) []string {
	t.Helper()
	// Reading first waits for the last commit's markers, before which kcat would see an early end.
	values := Values(c.Read(t, topic))
	if !hasKcat(t) {
		return values
	}
	out := c.kcat(t, "", "-C", "-t", topic, "-e", "-q", "-X", "isolation.level=read_committed", "-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10")
	return lines(out)
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (c *Cluster) kcat(t *testing.T, input string, args ...string) string {
	t.Helper()
	return Output(t, input, append([]string{"kcat", "-b", strings.Join(c.Brokers, ",")}, args...)...)
}

// Records makes a record with no key of each value.
func Records(topic string, values ...string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(value)})
	}
	return records
}

// Values returns the records' values as text.
func Values(records []*kgo.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}
