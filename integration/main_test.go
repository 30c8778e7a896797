//go:build unix

package integration

import (
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
	"github.com/braid/braid/topology/wire"
)

func TestMain(m *testing.M) {
	if spec := os.Getenv(instanceVariable); spec != "" {
		runInstance(spec)
	}
	// The tests mostly wait, so more run at once than there may be cores. -parallel still wins.
	_ = flag.Set("test.parallel", "4") // the flag exists, and takes a number
	os.Exit(kafkatest.Main(m))
}

var must = kafkatest.Must

// newID returns a name that no other test or earlier run has used.
func newID(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:8]) }

// A job is a program with Braid's command line, and the place where it runs.
type job struct {
	t     *testing.T
	kafka *kafkatest.Cluster
	id    string
	dir   string
	// file is the job file, if the program is the processor command.
	program, file string
	env           []string
}

// start runs a sub-command. Its flags override the job's own.
func (j *job) start(command string, flags ...string) *kafkatest.Process {
	j.t.Helper()
	line := []string{j.program}
	if j.file != "" {
		line = append(line, command, j.file)
	} else if command != "run" { // a Go job runs with no sub-command
		line = append(line, command)
	}
	if !slices.Contains(flags, "--brokers") && !slices.Contains(flags, "--client-properties") {
		line = append(line, "--brokers", strings.Join(j.kafka.Brokers, ","))
	}
	return kafkatest.Spawn(j.t, j.env, append(append(line, "--id", j.id, "--state-dir", j.dir), flags...)...)
}

// do runs a sub-command that must succeed, and returns its output.
func (j *job) do(command string, flags ...string) string {
	j.t.Helper()
	p := j.start(command, flags...)
	p.Succeeds()
	return p.String()
}

func (j *job) runToEnd(flags ...string) {
	j.t.Helper()
	j.do("run", append(flags, "--until-end")...)
}

// loseDisk gives the next run an empty state directory.
func (j *job) loseDisk() { j.dir = j.t.TempDir() }

func (j *job) deadLetters() (letters []*wire.Letter) {
	j.t.Helper()
	for _, r := range j.kafka.Read(j.t, j.id+"-dead-letters") {
		var headers []wire.Header
		for _, h := range r.Headers {
			headers = append(headers, wire.Header{Key: h.Key, Value: h.Value})
		}
		letter, err := wire.OpenLetter(&wire.Record{Key: r.Key, Value: r.Value, Headers: wire.AppendHeaders(nil, headers)})
		must(j.t, err)
		letters = append(letters, letter)
	}
	return letters
}

// expect compares a topic's committed values, as kcat reads them, with those wanted.
func (j *job) expect(topic string, want ...string) {
	j.t.Helper()
	same(j.t, topic, byValue(j.kafka.ReadLines(j.t, topic)), byValue(want))
}

// expectKeyed is expect for records written as key=value.
func (j *job) expectKeyed(topic string, want ...string) {
	j.t.Helper()
	var got []string
	for _, r := range j.kafka.Read(j.t, topic) {
		got = append(got, string(r.Key)+"="+canonical(string(r.Value)))
	}
	want = slices.Clone(want)
	for i, record := range want {
		key, value, _ := strings.Cut(record, "=")
		want[i] = key + "=" + canonical(value)
	}
	same(j.t, topic, got, want)
}

// expectBytes is expect for records that must go out unchanged.
func (j *job) expectBytes(topic string, want ...string) {
	j.t.Helper()
	same(j.t, topic, kafkatest.Values(j.kafka.Read(j.t, topic)), want)
}

// inBothForms tests an example as a job file and as a Go program. It uses the topics, which do not exist yet.
func inBothForms(t *testing.T, example string, topics []string, test func(*testing.T, *job)) {
	t.Parallel()
	for _, form := range []string{"yaml", "go"} {
		t.Run(form, func(t *testing.T) {
			j := newExample(t, kafkatest.Shared(t), example, form)
			j.kafka.Claim(t, topics...)
			test(t, j)
		})
	}
}

func newExample(t *testing.T, kafka *kafkatest.Cluster, example, form string) *job {
	j := &job{t: t, kafka: kafka, id: newID(example), dir: t.TempDir()}
	if form == "go" {
		j.program = kafkatest.Build(t, "examples/"+example)
	} else {
		j.program, j.file = kafkatest.Build(t, "cmd/processor"), kafkatest.Root+"/examples/"+example+"/job.yaml"
	}
	return j
}

// same compares two lists in any order, and reports the missing apart from the unexpected.
func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, item := range got {
		surplus[item]++
	}
	for _, item := range want {
		surplus[item]--
	}
	var missing, unexpected []string
	for _, item := range slices.Sorted(maps.Keys(surplus)) {
		if n := surplus[item]; n < 0 {
			missing = append(missing, item)
		} else if n > 0 {
			unexpected = append(unexpected, item)
		}
	}
	if len(missing)+len(unexpected) > 0 {
		t.Errorf("%s has %d, want %d\nmissing: %.200q\nunexpected or repeated: %.200q",
			what, len(got), len(want), missing[:min(len(missing), 10)], unexpected[:min(len(unexpected), 10)])
	}
}

func byValue(values []string) (forms []string) {
	for _, value := range values {
		forms = append(forms, canonical(value))
	}
	return forms
}

// canonical gives flat JSON objects of equal value the same text, with no rounding. Other text stays.
func canonical(value string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(value), &fields) != nil {
		return value
	}
	texts := map[string]string{}
	for name, raw := range fields {
		texts[name] = string(raw)
		if number, ok := new(big.Rat).SetString(string(raw)); ok {
			texts[name] = number.RatString()
		}
	}
	return fmt.Sprint(texts)
}

// mentions checks that a text has all the words, in any case.
func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			t.Errorf("want %q in:\n%s", word, text)
		}
	}
}

// failsWith checks that a process fails with one message, beside its informational log, and that this has the words.
func failsWith(t *testing.T, p *kafkatest.Process, words ...string) {
	t.Helper()
	var messages []string
	for line := range strings.Lines(p.Fails()) {
		if !strings.Contains(line, `"level":"info"`) {
			messages = append(messages, line)
		}
	}
	if len(messages) != 1 {
		t.Fatalf("want one message, got %d", len(messages))
	}
	mentions(t, messages[0], words...)
}

func keyed(topic, key, value string) *kgo.Record {
	return &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte(value)}
}
