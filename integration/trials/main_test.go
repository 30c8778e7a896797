//go:build linux

package trials

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
)

func TestMain(m *testing.M) {
	if err := os.Chdir(".."); err != nil { // to where kafkatest.Root holds
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(kafkatest.Main(m))
}

var must = kafkatest.Must

const partitions = 6

// A trial is one job on the cluster.
type trial struct {
	t     *testing.T
	kafka *kafkatest.Cluster
	id    string
	// command runs the job, and prefix begins the names of its inputs and outputs.
	command []string
	prefix  string
}

func newTrial(t *testing.T) *trial {
	if os.Getenv("BRAID_TRIALS") != "1" {
		t.Skip("this trial is long: set BRAID_TRIALS=1 to run it")
	}
	j := &trial{t: t, kafka: kafkatest.Shared(t), id: "trial-" + strings.ToLower(rand.Text()[:8])}
	if j.kafka.Embedded {
		t.Fatal("a trial needs Apache Kafka: start Docker, or set BRAID_TEST_BROKERS")
	}
	return j
}

// ofExample is a trial of an example's Go program. It creates the topics, empty.
func ofExample(t *testing.T, example string, topics ...string) *trial {
	j := newTrial(t)
	j.command = []string{kafkatest.Build(t, "examples/"+example)}
	j.kafka.Claim(t, topics...)
	j.kafka.CreateWith(t, partitions, keepAll, topics...)
	return j
}

// ofEditedExample is a trial of an example's job file with some texts replaced.
func ofEditedExample(t *testing.T, example string, topics []string, oldAndNew ...string) *trial {
	j := newTrial(t)
	j.prefix = j.id + "."
	j.command = []string{kafkatest.Build(t, "cmd/processor"), "run", kafkatest.EditExample(t, example, j.prefix, oldAndNew...)}
	for _, topic := range topics {
		j.kafka.CreateWith(t, partitions, keepAll, j.prefix+topic)
	}
	return j
}

// keepAll is needed as retention goes by the records' own times, which may be old.
var keepAll = map[string]string{"retention.ms": "-1"}

// feed writes what next gives for 0, 1, 2 and so on, at a steady rate, until it has done so n times.
// The channel is closed when the broker has it all.
func (j *trial) feed(n, perSecond int, next func(i int) []*kgo.Record) <-chan struct{} {
	client := j.kafka.Client(j.t)
	return j.background(func(ctx context.Context) error {
		failure := kgo.AbortingFirstErrPromise(client)
		for i, start := 0, time.Now(); i < n && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			for due := min(n, int(time.Since(start).Seconds()*float64(perSecond))); i < due; i++ {
				for _, r := range next(i) {
					r.Topic = j.prefix + r.Topic
					client.Produce(ctx, r, failure.Promise())
				}
			}
		}
		return failure.Err()
	})
}

// background runs work beside the test, which its error fails. The channel is closed when it ends.
func (j *trial) background(work func(context.Context) error) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := work(j.t.Context()); err != nil && j.t.Context().Err() == nil {
			j.t.Error(err)
		}
	}()
	j.t.Cleanup(func() { <-done })
	return done
}

// expect checks that a topic holds exactly the wanted values, in any order.
func (j *trial) expect(topic string, want []string) {
	j.t.Helper()
	surplus := make(map[string]int, len(want))
	for _, value := range want {
		surplus[value]--
	}
	got := 0
	j.kafka.Scan(j.t, topic, func(r *kgo.Record) {
		got++
		surplus[string(r.Value)]++
	})
	var missing, unexpected []string
	for value, n := range surplus {
		if n < 0 {
			missing = append(missing, value)
		} else if n > 0 {
			unexpected = append(unexpected, value)
		}
	}
	j.t.Logf("%s has %d records: %d missing, %d unexpected or repeated", topic, got, len(missing), len(unexpected))
	if len(missing)+len(unexpected) > 0 {
		j.t.Errorf("missing: %q\nunexpected or repeated: %q", missing[:min(len(missing), 5)], unexpected[:min(len(unexpected), 5)])
	}
}

// loadAverage says how busy the machine is, which any measure of time depends on.
func loadAverage(t *testing.T) string {
	text, err := os.ReadFile("/proc/loadavg")
	must(t, err)
	return strings.Fields(string(text))[0]
}
