package kafkaio_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid/braid/integration/simulation/testbed"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

const shuffle = "job-count-shuffle"

// guarded is the default job, with a function after its keyed step.
func guarded(guard func(tp.Record, string) error) func(*tp.Graph) {
	return func(g *tp.Graph) {
		tp.Process(numbered(g), "guard", func(op *tp.Op[string]) func(string) error {
			return func(v string) (err error) {
				if err = guard(op.Record(), v); err == nil {
					op.Emit(v)
				}
				return err
			}
		}).Sink("out", text)
	}
}

// startCrew returns an instance whose tasks have come to hand their parcels over in memory.
func (b *bed) startCrew() *testbed.Instance {
	in := b.start(kafkaio.Settings{})
	b.ready(in, partitions)
	b.feed(36)
	b.exact()
	time.Sleep(time.Second)
	return in
}

// shuffled returns the offsets that have been written to the default job's shuffle.
func (b *bed) shuffled() (offsets int64) {
	for _, p := range b.PartitionInfos(shuffle) {
		offsets += p.HighWatermark
	}
	return offsets
}

func TestTasksOfOneInstanceShuffleInMemory(t *testing.T) {
	run(t, func(b *bed) {
		b.startCrew()
		before := b.shuffled()
		b.feedDuring(func() { time.Sleep(3 * timeout) })
		if b.exact(); before == 0 || b.shuffled() != before {
			b.Errorf("the shuffle topic went from %d to %d offsets, want only the first records there", before, b.shuffled())
		}
		b.exactAfterRestore()
	})
}

func TestASlowTaskWritesItsInboxToKafka(t *testing.T) {
	run(t, func(b *bed) {
		var slow atomic.Bool
		b.job = guarded(func(r tp.Record, _ string) error {
			if slow.Load() && tp.Java.Place(r.Key(), partitions) != int(r.Partition()) {
				time.Sleep(time.Millisecond)
			}
			return nil
		})
		b.startCrew()
		before := b.shuffled()
		slow.Store(true)
		b.feed(50_000)
		b.feedDuring(func() { time.Sleep(2 * timeout) })
		if slow.Store(false); b.shuffled() == before {
			b.Error("nothing went through Kafka, so the tasks still wait for each other")
		}
		b.feedDuring(func() { time.Sleep(2 * timeout) })
		b.exact()
		before = b.shuffled()
		b.feed(36)
		if b.exact(); b.shuffled() != before {
			b.Error("the tasks are fast again, and still shuffle through Kafka")
		}
	})
}

func TestAFailureLosesNothingThatWasHandedOver(t *testing.T) {
	run(t, func(b *bed) {
		var calls atomic.Int64
		b.job = guarded(func(tp.Record, string) error {
			if calls.Add(1) == 60 {
				return errors.New("out of luck")
			}
			return nil
		})
		in := b.startCrew()
		b.feed(36)
		b.exits(in, "out of luck")
		b.runToEnd(in.Settings.StateDir)
		b.exactAfterRestore()
	})
}

func TestATaskThatRetriesKeepsNoOtherFromMoving(t *testing.T) {
	run(t, func(b *bed) {
		var down atomic.Bool
		b.job = guarded(func(_ tp.Record, v string) error {
			if down.Load() && v == "v40#4" {
				return tp.Retry(errors.New("down"))
			}
			return nil
		})
		first := b.startCrew()
		down.Store(true)
		b.feed(36)
		time.Sleep(timeout)
		second := b.start(kafkaio.Settings{})
		b.ready(second, 1)
		b.stop(first)
		down.Store(false)
		b.exactAfterRestore()
	})
}

func TestAStopDuringRetriesIsClean(t *testing.T) {
	run(t, func(b *bed) {
		var down atomic.Bool
		b.job = guarded(func(r tp.Record, _ string) error {
			if down.Load() && tp.Java.Place(r.Key(), partitions) != int(r.Partition()) {
				return tp.Retry(errors.New("down"))
			}
			time.Sleep(time.Millisecond) // so that the stop finds parcels on their way
			return nil
		})
		in := b.startCrew()
		down.Store(true)
		b.feed(600)
		time.Sleep(30 * time.Millisecond)
		b.stop(in)
		down.Store(false)
		b.runToEnd(in.Settings.StateDir)
		b.exact()
	})
}
