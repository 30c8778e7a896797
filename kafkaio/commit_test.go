package kafkaio_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/integration/simulation/testbed"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

// atEachStep runs a test before and after each request of a transaction.
func atEachStep(t *testing.T, test func(*bed, testbed.Moment)) {
	for _, key := range []kmsg.Key{kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		for _, moment := range []testbed.Moment{{Key: key}, {Key: key, After: true}} {
			t.Run(moment.String(), func(t *testing.T) { runOnBothProtocols(t, func(b *bed) { test(b, moment) }) })
		}
	}
}

// underWay starts an instance, and returns once it has done some work and come to rest.
func (b *bed) underWay(s kafkaio.Settings) *testbed.Instance {
	b.Helper()
	in := b.start(s)
	b.feed(24)
	b.exact()
	time.Sleep(time.Second)
	return in
}

func (b *bed) sprung(trap <-chan struct{}) {
	b.Helper()
	select {
	case <-trap:
	case <-time.After(patience):
		b.Fatal("the moment never came")
	}
}

func TestALostRequestOrReplyIsSentAgain(t *testing.T) {
	atEachStep(t, func(b *bed, moment testbed.Moment) {
		in := b.underWay(kafkaio.Settings{})
		trap := in.At(moment, func() bool { return true })
		b.feed(24)
		b.sprung(trap)
		b.exactAfterRestore()
		if aborts := in.Status().Aborts; aborts != 0 {
			b.Errorf("%d transactions were aborted", aborts)
		}
	})
}

func TestACrashInATransaction(t *testing.T) {
	atEachStep(t, func(b *bed, moment testbed.Moment) {
		in := b.underWay(kafkaio.Settings{})
		b.stop(in) // so that its disk has something
		in = b.underWay(in.Settings)
		trap := in.At(moment, func() bool { in.Cut(); return true })
		b.feed(24)
		b.sprung(trap)
		disk := b.TempDir()
		in.Kill(disk)
		b.start(kafkaio.Settings{StateDir: disk})
		b.exactAfterRestore()
	})
}

func TestAZombieCommitsNothingTwice(t *testing.T) {
	atEachStep(t, func(b *bed, moment testbed.Moment) {
		zombie := b.underWay(kafkaio.Settings{Instance: "zombie"})
		zombie.Lose(kmsg.Heartbeat, 3*time.Second)
		trap := zombie.At(moment, func() bool { zombie.Freeze(2 * time.Second); return false })
		b.feed(24)
		b.sprung(trap)
		b.Evict("job", "zombie")
		b.start(kafkaio.Settings{})
		b.feed(24)
		time.Sleep(4 * time.Second)
		b.exactAfterRestore()
	})
}

func TestAZombieDoesNotTakeItsSuccessorsWorkForLostData(t *testing.T) {
	run(t, func(b *bed) {
		b.feed(24)
		zombie := b.start(kafkaio.Settings{Instance: "zombie"})
		zombie.Lose(kmsg.Heartbeat, 5*time.Second)
		b.sprung(zombie.At(testbed.Moment{Key: kmsg.OffsetFetch, After: true}, func() bool { zombie.Freeze(2 * time.Second); return false }))
		b.Evict("job", "zombie")
		b.runToEnd("")
		b.ready(zombie, partitions)
		if !b.log.has("gone on without this instance") {
			b.Error("the zombie should have met its successor's marks")
		}
		b.exactAfterRestore()
	})
}

func TestAZombiesTimerDoesNotFireTwice(t *testing.T) {
	runOnBothProtocols(t, func(b *bed) {
		var fired atomic.Int32
		b.job = func(g *tp.Graph) {
			tp.KeyedProcess(tp.Global(tp.Source(g, "in", text)), "alarm", func(op *tp.KeyedOp[string, string]) func(string) error {
				timer := op.Timer("ring", tp.WallClock, func(time.Time) error { fired.Add(1); op.Emit("ring"); return nil })
				return func(string) error { timer.Set(op.Now().Add(3 * time.Second)); return nil }
			}).Sink("out", text)
		}
		b.Write(input("set")...)
		zombie := b.start(kafkaio.Settings{Instance: "zombie"})
		time.Sleep(time.Second)
		zombie.Lose(kmsg.Heartbeat, 4*time.Second)
		b.Evict("job", "zombie")
		b.start(kafkaio.Settings{})
		time.Sleep(6 * time.Second)
		if b.holds("out", "ring"); fired.Load() < 2 {
			b.Error("the timer should have fired in both instances")
		}
	})
}

func TestBrokersRefusals(t *testing.T) {
	for _, c := range []struct {
		key    kmsg.Key
		err    *kerr.Error
		aborts bool
	}{
		{kmsg.Produce, kerr.RequestTimedOut, false}, // after it was appended
		{kmsg.Produce, kerr.NotEnoughReplicasAfterAppend, false},
		{kmsg.Produce, kerr.ConcurrentTransactions, false},
		{kmsg.Produce, kerr.UnknownServerError, true},
		{kmsg.TxnOffsetCommit, kerr.ConcurrentTransactions, false},
		{kmsg.TxnOffsetCommit, kerr.UnknownServerError, true},
		{kmsg.EndTxn, kerr.ConcurrentTransactions, false},
		{kmsg.EndTxn, kerr.UnknownServerError, true},
	} {
		t.Run(c.key.Name()+" "+c.err.Message, func(t *testing.T) {
			runOnBothProtocols(t, func(b *bed) {
				in, records := b.underWay(kafkaio.Settings{}), b.records(24)
				fault := kfake.Fault{Keys: []kmsg.Key{c.key}, Err: c.err, Count: 2, Partitions: []int32{1}}
				switch c.key {
				case kmsg.Produce:
					fault.Topic = "out"
				case kmsg.EndTxn:
					fault.Partitions = nil
				}
				handle := b.Fault(fault)
				b.Write(records...)
				b.exactAfterRestore()
				if aborts := in.Status().Aborts; handle.Hits() != 2 || aborts > 0 != c.aborts {
					b.Errorf("%d refusals gave %d aborts", handle.Hits(), aborts)
				}
			})
		})
	}
}

func TestLeadersAndCoordinatorsMoveInATransaction(t *testing.T) {
	atEachStep(t, func(b *bed, moment testbed.Moment) {
		trap := b.underWay(kafkaio.Settings{}).At(moment, func() bool {
			for _, topic := range []string{"out", changelog, "job-count-shuffle"} {
				for p := range int32(partitions) {
					testbed.Check(b.MoveTopicPartition(topic, p, 1-b.LeaderFor(topic, p)))
				}
			}
			b.RehashCoordinators()
			return false
		})
		b.feed(24)
		b.sprung(trap)
		b.exactAfterRestore()
	})
}

func TestAnOutageLongerThanATransactionMayLast(t *testing.T) {
	atEachStep(t, func(b *bed, moment testbed.Moment) {
		in := b.underWay(kafkaio.Settings{})
		trap := in.At(moment, func() bool { in.Freeze(2 * timeout); return false })
		b.feed(24)
		b.sprung(trap)
		b.feed(24)
		b.exactAfterRestore()
	})
}

func TestOffsetsCommitWhenAllIsFilteredOut(t *testing.T) {
	runOnBothProtocols(t, func(b *bed) {
		b.job = func(g *tp.Graph) {
			tp.Source(g, "in", text).Filter(func(v string) bool { return v == "keep" }).Sink("out", text)
		}
		b.start(kafkaio.Settings{})
		for i, value := range []string{"drop", "keep", "drop", "drop"} {
			b.Write(input(value)...)
			b.eventually(fmt.Sprint("offset ", i+1, " is committed"), func() bool { return b.committed(0) == int64(i+1) })
		}
		b.holds("out", "keep")
	})
}

func (b *bed) committed(partition int32) int64 {
	if group := b.GroupInfo("job"); group != nil {
		return group.Commits["in"][partition].Offset
	}
	return 0
}

func TestASlowBrokerHoldsTheJobBack(t *testing.T) {
	run(t, func(b *bed) {
		const size, records, bound = 64 << 10, 2000, 48 << 20
		var made atomic.Int64
		b.job = func(g *tp.Graph) {
			large := string(make([]byte, size))
			tp.Map(tp.Source(g, "in", text), func(string) string { made.Add(size); return large }).Sink("out", text)
		}
		in := b.start(kafkaio.Settings{Compression: "none"})
		b.ready(in, partitions)
		time.Sleep(time.Second)
		b.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			b.SleepControl(func() { time.Sleep(timeout / 2) })
			return nil, nil, false
		})
		b.Write(b.records(records)...)
		time.Sleep(timeout / 3)
		if n := made.Load(); n == 0 || n > bound {
			b.Errorf("with no commit, the job made %d of %d MiB; the bound is %d", n>>20, size*records>>20, bound>>20)
		}
	})
}

func TestInstancesComeAndGoWithNoAbort(t *testing.T) {
	runOnBothProtocols(t, func(b *bed) {
		b.feedDuring(func() {
			first := b.start(kafkaio.Settings{})
			b.ready(first, partitions)
			second, third := b.start(kafkaio.Settings{Instance: "named"}), b.start(kafkaio.Settings{})
			b.ready(second, 1)
			b.ready(third, 1)
			b.stop(second)
			second = b.start(second.Settings)
			b.ready(second, 1)
			b.stop(first)
			b.stop(third)
			b.ready(second, partitions)
			b.ready(b.start(first.Settings), 1) // its tasks come back to a stale disk
		})
		b.exact()
		for _, in := range b.instances {
			b.stop(in)
			if status := in.Status(); status.Aborts > 0 || status.Commits == 0 {
				b.Errorf("instance %s had %d commits and %d aborts", status.Instance, status.Commits, status.Aborts)
			}
		}
		b.exactAfterRestore()
	})
}

func TestOfTwinsTheOlderStops(t *testing.T) {
	for _, busy := range []bool{false, true} {
		runOnBothProtocols(t, func(b *bed) {
			older := b.underWay(kafkaio.Settings{Instance: "twin"})
			replace := func() {
				b.start(kafkaio.Settings{Instance: "twin"})
				b.exits(older, "same instance name")
			}
			if busy {
				b.feedDuring(replace)
			} else {
				replace()
			}
			b.feed(24)
			b.exactAfterRestore()
		})
	}
}

func TestInstancesAgreeOnTasksWhilePartitionsAreAdded(t *testing.T) {
	run(t, func(b *bed) {
		b.job = copying
		first := b.start(kafkaio.Settings{Tasks: 8})
		b.ready(first, partitions)
		b.Grow("in", partitions+1)
		b.ready(b.start(kafkaio.Settings{Tasks: 8}), 1)
		b.Write(&kgo.Record{Topic: "in", Partition: partitions, Value: []byte("new")})
		b.eventually("the new partition is read", func() bool { return len(b.Read("out")) > 0 })
		b.stop(first)
		b.holds("out", "new")
	})
}

func TestAFirstStartThatWasCutShortSurvivesMorePartitions(t *testing.T) {
	run(t, func(b *bed) {
		first := b.start(kafkaio.Settings{})
		for b.TopicInfo(changelog) == nil {
			time.Sleep(time.Millisecond)
		}
		first.Kill("")
		b.Grow("in", partitions+1)
		b.exactAfterRestore()
	})
}
