package topology_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	tp "github.com/braid/braid/topology"
)

func alarms(clock tp.Clock) func(*tp.Graph) {
	return commanded(func(op *textOp) func(string, string) {
		var zero int64
		if clock == tp.WallClock {
			zero = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
		}
		timer := op.Timer("alarm", clock, always(func(at time.Time) { op.Emit(fmt.Sprint(at.UnixMilli() - zero)) }))
		return func(command, argument string) {
			if ms, _ := strconv.ParseInt(argument, 10, 64); command == "set" {
				timer.Set(time.UnixMilli(zero + ms))
			} else {
				timer.Cancel(time.UnixMilli(zero + ms))
			}
		}
	})
}

func TestEventTimersFireOnceAndInOrderWhenTheSlowestPartitionPasses(t *testing.T) {
	run(t, alarms(tp.EventTime), func(_ *testing.T, j *job) {
		j.Send("in", at(1, 0, "a set 30"), at(1, 0, "a set 10"), at(1, 0, "a set 10"), at(1, 0, "a set 20"), at(1, 0, "a set 25"))
		j.Send("in", at(1, 0, "a cancel 20"), at(1, 0, "b cancel 10"), at(99, 0, "tick"), at(99, 1, "tick"))
		j.Expect("out")
		j.Restart()
		j.Send("in", at(30, 2, "tick"))
		j.ExpectKeyed("out", "a=10", "a=25")
		j.Restart()
		j.Send("in", at(31, 2, "tick"))
		j.ExpectKeyed("out", "a=30")
		j.Send("in", at(32, 2, "a set 5")) // in the past
		j.ExpectKeyed("out", "a=5")
	})
}

func TestWallClockTimersSurviveARestart(t *testing.T) {
	run(t, alarms(tp.WallClock), func(_ *testing.T, j *job) {
		j.SendText("in", "a set 1000", "b set 500", "c set 700", "c cancel 700", "d set 5000")
		j.Advance(499 * time.Millisecond)
		j.Expect("out")
		j.Restart()
		j.Advance(501 * time.Millisecond)
		j.ExpectKeyed("out", "b=500", "a=1000")
		j.Drain()
		j.ExpectKeyed("out", "d=5000")
	})
}

func TestADrainEndsThoughATimerSetsItselfAgain(t *testing.T) {
	run(t, commanded(func(op *textOp) func(string, string) {
		var timer *tp.Timer
		timer = op.Timer("again", tp.WallClock, always(func(time.Time) {
			op.Emit("ring")
			timer.Set(op.Now().Add(time.Second))
		}))
		return func(string, string) { timer.Set(op.Now().Add(time.Second)) }
	}), func(_ *testing.T, j *job) {
		j.SendText("in", "a start")
		j.Advance(2500 * time.Millisecond)
		j.Expect("out", "ring", "ring")
		j.Drain()
		j.Expect("out", "ring")
	})
}

func TestMoreTimersThanFireAtOnce(t *testing.T) {
	const n = 3000
	run(t, commanded(func(op *textOp) func(string, string) {
		timer := op.Timer("alarm", tp.EventTime, always(func(at time.Time) { op.Emit(fmt.Sprint(at.UnixMilli())) }))
		return func(string, string) {
			for i := range int64(n) {
				timer.Set(time.UnixMilli(n - i))
			}
		}
	}), func(_ *testing.T, j *job) {
		j.Send("in", at(0, 0, "a set"))
		reach(j, "in", n+1)
		var want []string
		for i := range n {
			want = append(want, strconv.Itoa(i+1))
		}
		j.Expect("out", want...)
	})
}

// delay emits each key that long after its records, and rejects those that are late.
func delay(in tp.Input[string], name string, by time.Duration) tp.Outputs[string] {
	return tp.KeyedProcess(byInitial(in), name, func(op *textOp) func(string) error {
		timer := op.Timer("delay", tp.EventTime, always(func(at time.Time) { op.Emit(fmt.Sprint(op.Key(), at.UnixMilli())) }))
		return func(string) error {
			if !op.Record().Time().After(op.Watermark()) {
				return tp.ErrLate
			}
			timer.Set(op.Record().Time().Add(by))
			return nil
		}
	})
}

func TestAnEmptyPartitionIsWaitedForUntilItIsQuiet(t *testing.T) {
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text).EventTime(time.Second, time.Minute).Filter(notTick)
		delay(in, "delay", time.Second).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		j.Advance(30 * time.Second)
		j.Send("in", at(1000, 0, "a"), at(9000, 0, "b"))
		j.Advance(29 * time.Second)
		j.Expect("out")
		j.Advance(time.Second) // the other two are quiet, and the first is at 7999
		j.Expect("out", "a2000")
		j.Advance(32 * time.Second) // all have been quiet for 2 s
		j.Expect("out")
		j.Advance(time.Millisecond)
		j.Expect("out", "b10000")
	})
}

func TestWithNoQuietBoundAStalledProducerMakesNothingLate(t *testing.T) {
	run(t, func(g *tp.Graph) {
		a, b := tp.Source(g, "a", text).EventTime(0, tp.Forever), tp.Source(g, "b", text).EventTime(0, tp.Forever)
		delay(tp.Union(a, b).Filter(notTick), "delay", time.Millisecond).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		reach(j, "a", 1_000_000)
		j.Advance(24 * time.Hour)
		j.Send("b", at(5, 0, "x"))
		j.Expect("out")
		reach(j, "b", 7)
		j.Expect("out", "x6")
		j.Restart()
		j.Send("b", at(6, 0, "x"))
		j.ExpectDeadLetters("delay: late")
	})
}

func TestTimersOutputIsNeverLateForTheNextKeyedStep(t *testing.T) {
	chain := func(g *tp.Graph) {
		in := tp.Source(g, "in", text).EventTime(0, time.Minute).Filter(notTick)
		moved := tp.Map(delay(in, "first", time.Second), strings.ToUpper)
		delay(delay(moved, "second", time.Second), "third", time.Second).Sink("out", text)
	}
	for name, pass := range map[string]func(*job){
		"records": func(j *job) { reach(j, "in", 99_000) },
		"quiet":   func(j *job) { j.Advance(time.Hour) },
		"drain":   (*job).Drain,
	} {
		t.Run(name, func(t *testing.T) {
			run(t, chain, func(_ *testing.T, j *job) {
				j.Send("in", at(1000, 0, "a"), at(1500, 1, "b"), at(2000, 2, "c"), at(2500, 0, "a"))
				j.Restart()
				pass(j)
				j.ExpectUnordered("out", "A4000", "B4500", "C5000", "A5500")
			})
		})
	}
}

func TestAnUnusableTimeIsADeadLetterAndMovesNothing(t *testing.T) {
	timeOf := func(v string) time.Time {
		if ms, err := strconv.ParseInt(v[1:], 10, 64); err == nil {
			return time.UnixMilli(ms)
		}
		return time.Time{}
	}
	run(t, func(g *tp.Graph) {
		delay(tp.Source(g, "in", text).EventTimeFrom(timeOf, 0, tp.Forever), "delay", time.Millisecond).Sink("out", text)
	}, func(t *testing.T, j *job) {
		now := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
		j.Send("in", at(1, 0, "a5"))
		for partition := range 3 {
			j.Send("in", at(1, partition, fmt.Sprint("a", now.Add(time.Hour).UnixMilli()+1)))
		}
		j.SendText("in", "a?", fmt.Sprint("a", now.UnixNano()))
		j.ExpectDeadLetters("in: untimely", "in: untimely", "in: untimely", "in: untimely", "in: untimely")
		j.Expect("out")

		for partition := range 3 {
			j.Send("in", at(1, partition, fmt.Sprint("b", now.Add(time.Hour).UnixMilli())))
		}
		got := j.Driver.Read("out")
		equal(t, string(got[0].Value), "a6")
		equal(t, got[0].Time, now) // not 1970, which retention would delete at once
	})
}
