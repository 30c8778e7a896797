package progress

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"
)

var epoch = time.Unix(1e9, 0)

// A chain is a source of one partition for each task, and two keyed steps, one after the other.
type chain struct {
	*Board
	inputs []Input
	marks  []Mark
	now    time.Time
}

func newChain(tasks int, quiet time.Duration) *chain {
	source, reads := &Source{Name: "in", Timed: true, Disorder: 10 * time.Millisecond, Quiet: quiet}, map[string]bool{"in": true}
	first := &Step{Name: "first", Sources: []*Source{source}, Reads: reads, Timed: true}
	second := &Step{Name: "second", Upstream: []*Step{first}, Reads: reads, Timed: true}
	c := &chain{Board: NewBoard([]*Step{first, second}, tasks), now: epoch}
	for i := range int32(tasks) {
		c.inputs = append(c.inputs, Input{Partition: Partition{"in", i}, Source: source})
		c.marks = append(c.marks, Mark{Positions: []Position{{Partition: Partition{"in", i}, Latest: Start}}, Steps: map[string]StepMark{}})
	}
	return c
}

func (c *chain) frontiers() Frontiers { return c.Frontiers(c.inputs, c.now) }

func (c *chain) post(task int) {
	c.Post(task, Mark{Positions: c.marks[task].Positions, Steps: maps.Clone(c.marks[task].Steps)})
}

// read has a task process its partition's next record, which is written first if need be.
func (c *chain) read(task int, at int64) {
	p := &c.marks[task].Positions[0]
	p.Offset, p.Latest = p.Offset+1, max(p.Latest, at)
	c.inputs[task].End = max(c.inputs[task].End, p.Offset)
	c.post(task)
}

// catchUp has a task's step deal with its frontier.
func (c *chain) catchUp(task int, step string, nextTimer int64) {
	f := c.frontiers()[step]
	c.marks[task].Steps[step] = StepMark{Watermark: f.Watermark, NextTimer: nextTimer, Seen: f.Seen}
	c.post(task)
}

func (c *chain) expect(t *testing.T, after time.Duration, step string, want int64) {
	t.Helper()
	c.frontiers()
	c.now = c.now.Add(after)
	if got := c.frontiers()[step].Watermark; got != want {
		t.Errorf("%s is at %d, want %d", step, got, want)
	}
}

func TestTheWaitForAHighWatermarkIsNotSilence(t *testing.T) {
	c := newChain(2, time.Minute)
	c.read(0, 9000)
	c.read(1, 100)
	c.inputs[1].Delay = time.Hour
	c.expect(t, time.Hour+59*time.Second, "first", 89)
	c.expect(t, time.Second, "first", 8989)
}

func TestABacklogHoldsTimeHoweverLongItsTaskIsFrozen(t *testing.T) {
	c := newChain(2, time.Minute)
	c.read(0, 9000)
	c.read(1, 100)
	c.inputs[1].End++
	c.expect(t, 24*time.Hour, "first", 89)

	c.read(1, 200)
	c.expect(t, 59*time.Second, "first", 189)
	c.expect(t, time.Second, "first", 8989) // all are quiet
	c.expect(t, time.Second, "first", 9989)

	c.read(1, 300)
	c.expect(t, time.Second, "first", 9989) // time never goes back
}

func TestAStepWaitsForTheSlowestTaskOfTheStepBefore(t *testing.T) {
	c := newChain(2, Forever)
	c.read(0, 1000)
	c.read(1, 1000)
	c.catchUp(0, "first", End)
	c.expect(t, time.Hour, "second", Start)
	c.catchUp(1, "first", End)
	c.expect(t, 0, "second", 989)
}

func TestAnUnfiredTimerHoldsTheNextStepWhileIdleAndAfterwards(t *testing.T) {
	c := newChain(2, time.Second)
	c.read(0, 1000)
	c.read(1, 1000)
	c.catchUp(0, "first", End)
	c.catchUp(1, "first", 5000) // and then it freezes
	c.expect(t, time.Second, "second", 989)
	c.expect(t, time.Hour, "second", 4999)
	c.read(0, 2000)
	c.expect(t, 0, "second", 4999)
}

func TestAGoalIsReachedOnlyThroughEveryShuffle(t *testing.T) {
	c := newChain(2, Forever)
	goal := &Goal{Ends: map[Partition]int64{{"in", 0}: 1, {"in", 1}: 1}}
	for i, do := range []func(){
		func() { c.read(0, 1) },
		func() { c.read(1, 1) },
		func() { c.catchUp(0, "first", End); c.catchUp(0, "second", End) },
		func() { c.catchUp(1, "first", End); c.catchUp(1, "second", End) },
		func() { c.read(0, 2); c.catchUp(0, "second", End) }, // later input does not move the goal
	} {
		if c.Reached(goal, c.inputs) {
			t.Fatalf("reached before step %d", i)
		}
		do()
	}
	if !c.Reached(goal, c.inputs) {
		t.Error("never reached")
	}
}

func TestEveryTaskMustHaveReadABroadcastInput(t *testing.T) {
	rules := Partition{"rules", 0}
	b, goal := NewBoard(nil, 2), &Goal{Ends: map[Partition]int64{rules: 5}}
	for task := range 2 {
		b.Post(task, Mark{Positions: []Position{{Partition: rules, Offset: 5}}})
		if got := b.Reached(goal, []Input{{Partition: rules, Source: &Source{Name: "rules", Broadcast: true}}}); got != (task == 1) {
			t.Errorf("after task %d, reached is %v", task, got)
		}
	}
}

func TestADrainEndsOneStepAfterAnother(t *testing.T) {
	c := newChain(1, Forever)
	c.Drain()
	c.expect(t, 0, "second", Start)
	c.catchUp(0, "first", End)
	if some, all := c.Drained(); !some || all {
		t.Errorf("some %v, all %v", some, all)
	}
	c.catchUp(0, "second", End)
	if _, all := c.Drained(); !all {
		t.Error("not drained")
	}
}

// Tasks read a backlog and fire timers at random speeds, with long freezes and silences.
func TestNoScheduleMakesABacklogOrATimerLate(t *testing.T) {
	const tasks, records = 3, 20
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, c := rand.New(rand.NewPCG(seed, 0)), newChain(tasks, time.Second)
			var timers [tasks]int64
			for task := range tasks {
				c.inputs[task].End, timers[task] = records, random.Int64N(100_000)
			}
			fire := func(task int) {
				if timers[task] <= c.frontiers()["first"].Watermark {
					timers[task] = End
				}
				c.catchUp(task, "first", timers[task])
			}
			first, second := Start, Start
			for range 300 {
				task := random.IntN(tasks)
				switch offset := c.marks[task].Positions[0].Offset; random.IntN(4) {
				case 0:
					c.now = c.now.Add(time.Duration(random.Int64N(int64(time.Minute))))
				case 1:
					fire(task)
				default:
					if at := offset*100 - random.Int64N(11); offset < records || random.IntN(40) == 0 {
						if c.read(task, at); offset < records && at <= first {
							t.Fatalf("a record of the backlog at %d is behind the watermark, %d", at, first)
						}
					}
				}
				f := c.frontiers()
				if f["first"].Watermark < first {
					t.Fatalf("the watermark fell from %d to %d", first, f["first"].Watermark)
				}
				first, second = f["first"].Watermark, max(second, f["second"].Watermark)
				if next := min(timers[0], timers[1], timers[2]); next <= second {
					t.Fatalf("the second step is at %d, and the first has a timer at %d", second, next)
				}
			}
			if second == Start {
				t.Error("time never reached the second step")
			}
		})
	}
}
