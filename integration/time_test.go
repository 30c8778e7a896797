//go:build unix

package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
)

// A timedJob is an example with other bounds, on topics of its own that have three partitions.
type timedJob struct{ *job }

func newTimedJob(t *testing.T, example string, topics []string, oldAndNew ...string) timedJob {
	t.Parallel()
	j := timedJob{newExample(t, kafkatest.Shared(t), example, "yaml")}
	j.file = kafkatest.EditExample(t, example, j.topic(""), oldAndNew...)
	for _, name := range topics {
		j.kafka.Create(t, 3, j.topic(name))
	}
	return j
}

func (j timedJob) topic(name string) string { return j.id + "." + name }

func (j timedJob) send(partition int32, records ...*kgo.Record) {
	j.t.Helper()
	for _, r := range records {
		r.Topic, r.Partition = j.topic(r.Topic), partition
	}
	j.kafka.WriteWith(j.t, records, manualPartitions)
}

// measure sends a sensor's reading for each of the given seconds of 1970.
func (j timedJob) measure(partition int32, sensor string, seconds ...int) {
	j.t.Helper()
	for _, second := range seconds {
		j.send(partition, keyed("readings", sensor, fmt.Sprintf(`{"id":%q,"timestamp":%d,"temperature":1}`, sensor, second*1000)))
	}
}

func minutely(sensor string, minute, count int) string {
	return fmt.Sprintf(`{"id":%q,"start":%d,"count":%d,"max":1}`, sensor, minute*60_000, count)
}

func (j timedJob) expectNothingLate() {
	j.t.Helper()
	if letters := j.deadLetters(); len(letters) > 0 {
		j.t.Errorf("there are %d dead letters, such as %+v", len(letters), letters[0])
	}
}

var minutelyTopics = []string{"readings", "readings-minutely"}

func TestOneOrderAndSilenceGiveOneUnpaidAlsoAfterALostDisk(t *testing.T) {
	j := newTimedJob(t, "unpaid", []string{"orders", "payments", "orders-unpaid"},
		"disorder: 5s, quiet: 1m", "disorder: 100ms, quiet: 500ms", "within: 15m", "within: 1s")
	first, second := order("first", 1), order("second", 2)
	j.send(0, first)
	p := j.start("run")
	j.kafka.Await(t, j.topic("orders-unpaid"), 1)
	p.Stop()
	j.expect(j.topic("orders-unpaid"), string(first.Value))

	// The drain would fire the first order's timer again, if the changelog still had it.
	j.loseDisk()
	j.send(0, at(time.Now().Add(10*time.Minute), second)) // event time has run on by itself
	j.runToEnd("--drain")
	j.expect(j.topic("orders-unpaid"), string(first.Value), string(second.Value))
	j.expectNothingLate()
}

func TestAnEmptyPartitionHoldsNoWindowBack(t *testing.T) {
	// The windows are so long that only the records can close one in time, and not the wall clock.
	j := newTimedJob(t, "window", minutelyTopics, "quiet: 1m", "quiet: 500ms", "tumbling: 1m", "tumbling: 1h")
	j.measure(0, "a", 1, 2, 3700)
	p := j.start("run")
	j.kafka.Await(t, j.topic("readings-minutely"), 1)
	p.Stop()
	j.expect(j.topic("readings-minutely"), minutely("a", 0, 2))
}

func TestAStalledProducerMakesNothingLateIfQuietIsForever(t *testing.T) {
	j := newTimedJob(t, "window", minutelyTopics, "quiet: 1m", "quiet: forever")
	j.measure(0, "a", 1, 61, 600)
	j.measure(1, "b", 1, 61, 600)
	j.measure(2, "stalls", 1, 70)
	p := j.start("run")
	j.kafka.Await(t, j.topic("readings-minutely"), 3)
	time.Sleep(2 * time.Second) // the stall, in which the second minute must stay open
	want := []string{minutely("a", 0, 1), minutely("b", 0, 1), minutely("stalls", 0, 1)}
	j.expect(j.topic("readings-minutely"), want...)

	j.measure(2, "stalls", 71, 72, 600)
	j.kafka.Await(t, j.topic("readings-minutely"), 6)
	p.Stop()
	j.expect(j.topic("readings-minutely"), append(want, minutely("a", 1, 1), minutely("b", 1, 1), minutely("stalls", 1, 3))...)
	j.expectNothingLate()
}

func TestAFiredWindowStaysClosedAfterALostDisk(t *testing.T) {
	j := newTimedJob(t, "window", minutelyTopics, "quiet: 1m", "quiet: forever")
	var want []string
	for partition, sensor := range []string{"a", "b", "c"} {
		j.measure(int32(partition), sensor, 1, 2, 70)
		want = append(want, minutely(sensor, 0, 2), minutely(sensor, 1, 1))
	}
	p := j.start("run")
	j.kafka.Await(t, j.topic("readings-minutely"), 3)
	p.Stop()

	j.loseDisk()
	j.measure(0, "a", 3) // would open the first minute again, if the watermark were lost with the disk
	j.runToEnd("--drain")
	j.expect(j.topic("readings-minutely"), want...)
	if letters := j.deadLetters(); len(letters) != 1 {
		t.Errorf("there are %d dead letters, want the one late reading", len(letters))
	}
}
