package progress

import (
	"maps"
	"slices"
	"time"
)

// A Source is what the board needs to know about a job's source.
type Source struct {
	Name      string
	Broadcast bool
	// Timed says that the source has event time, within the two bounds.
	Timed           bool
	Disorder, Quiet time.Duration
}

// A Step is a keyed step, with the sources and keyed steps that feed it through no other shuffle.
type Step struct {
	Name     string
	Sources  []*Source
	Upstream []*Step
	// Reads names every source upstream, however far. Timed says that one of them has event time.
	Reads map[string]bool
	Timed bool
}

// An Input is a partition that a source reads.
type Input struct {
	Partition
	Source *Source
	// End is its high watermark, listed after the marks were posted. Only a source that can
	// go quiet needs it.
	End int64
	// Delay is how long End took to arrive. It was true at some time from now until that much later.
	Delay time.Duration
}

// A Board holds each task's latest mark. Reading it costs time in proportion to their size.
type Board struct {
	steps     []*Step // upstream first
	marks     []Mark
	positions []map[Partition]Position
	waits     map[Partition]wait
	clocks    map[*Step]*clock
	draining  bool
}

// A wait is a partition that stands at its high watermark.
type wait struct {
	offset int64
	since  time.Time
}

// NewBoard returns the board of a job whose tasks have done nothing. Steps come upstream first.
func NewBoard(steps []*Step, tasks int) *Board {
	b := &Board{
		steps: steps, marks: make([]Mark, tasks), positions: make([]map[Partition]Position, tasks),
		waits: map[Partition]wait{}, clocks: map[*Step]*clock{},
	}
	for _, step := range steps {
		b.clocks[step] = &clock{watermark: Start, given: Start}
	}
	return b
}

// Post replaces a task's mark.
func (b *Board) Post(task int, mark Mark) {
	b.marks[task] = mark
	b.positions[task] = make(map[Partition]Position, len(mark.Positions))
	for _, p := range mark.Positions {
		b.positions[task][p.Partition] = p
	}
}

// Position returns what a task's mark says of a partition.
func (b *Board) Position(task int, p Partition) (Position, bool) {
	position, found := b.positions[task][p]
	if !found {
		position = Position{Partition: p, Latest: Start}
	}
	return position, found
}

// HasStep reports whether a task's mark speaks of a step.
func (b *Board) HasStep(task int, step string) bool {
	_, found := b.marks[task].Steps[step]
	return found
}

// position is how far the job has read an input. Every task reads a broadcast one.
func (b *Board) position(in Input) Position {
	least, _ := b.Position(int(in.Index)%len(b.marks), in.Partition)
	if in.Source.Broadcast {
		for task := range b.marks {
			if p, _ := b.Position(task, in.Partition); p.Offset < least.Offset {
				least = p
			}
		}
	}
	return least
}

// slowest merges a step's marks into the least that every task has done.
func (b *Board) slowest(step *Step) StepMark {
	least := StepMark{Watermark: End, NextTimer: End, Seen: map[string]int64{}}
	for _, mark := range b.marks {
		m, found := mark.Steps[step.Name]
		if !found || m.Seen == nil {
			return StepMark{Watermark: Start, NextTimer: Start}
		}
		least.Watermark, least.NextTimer = min(least.Watermark, m.Watermark), min(least.NextTimer, m.NextTimer)
		for source := range step.Reads {
			lower(least.Seen, source, m.Seen[source])
		}
	}
	return least
}

func lower(sums map[string]int64, source string, sum int64) {
	if old, found := sums[source]; !found || sum < old {
		sums[source] = sum
	}
}

// Drain ends event time. Call it once the inputs have been read to their ends.
func (b *Board) Drain() { b.draining = true }

// Drained reports whether any task, and whether every task, has reached the end of event time.
func (b *Board) Drained() (some, all bool) {
	all = true
	for _, step := range b.steps {
		for _, mark := range b.marks {
			ended := mark.Steps[step.Name].Watermark == End
			some, all = some || ended, all && ended
		}
	}
	return some, all
}

// WithSource returns a copy of the steps in which each also reads a further source.
func WithSource(steps []*Step, source *Source) []*Step {
	copies, copyOf := make([]*Step, len(steps)), map[*Step]*Step{}
	for i, step := range steps {
		c := &Step{Name: step.Name, Sources: append(slices.Clone(step.Sources), source), Reads: maps.Clone(step.Reads), Timed: step.Timed}
		c.Reads[source.Name] = true
		for _, upstream := range step.Upstream {
			c.Upstream = append(c.Upstream, copyOf[upstream])
		}
		copies[i], copyOf[step] = c, c
	}
	return copies
}
