// Package progress works out how far a whole job has come from the marks that its tasks publish.
// Event time, load first and running to the end all read it.
package progress

import (
	"maps"
	"math"
	"slices"
	"time"
)

// The ends of event time. A job that has been drained stands at End.
const (
	Start int64 = math.MinInt64
	End   int64 = math.MaxInt64
)

// Forever is the quiet bound of a source that is always waited for.
const Forever = time.Duration(math.MaxInt64)

// A Partition is one partition of a topic.
type Partition struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

// TopicName returns the topic, also of whatever embeds the partition.
func (p Partition) TopicName() string { return p.Topic }

// A Position is how far a task has read an input partition.
type Position struct {
	Partition
	// Offset is that of the next record.
	Offset int64 `json:"offset"`
	// Latest is the greatest event time so far, or Start.
	Latest int64 `json:"latest"`
}

// A Mark is what a task has done. It commits with the work that it describes.
type Mark struct {
	Positions []Position          `json:"positions"`
	Steps     map[string]StepMark `json:"steps,omitempty"`
}

// A StepMark is what a keyed step has done in one task.
type StepMark struct {
	// Watermark is the event time up to which its timers have fired.
	Watermark int64 `json:"watermark"`
	// NextTimer is the time of its earliest event-time timer, or its frontier's if that is earlier, or End.
	NextTimer int64 `json:"next_timer"`
	// Seen is that of the last frontier that it has dealt with in full.
	Seen map[string]int64 `json:"seen,omitempty"`
}

// Equal reports whether two marks say the same.
func (m Mark) Equal(other Mark) bool {
	return slices.Equal(m.Positions, other.Positions) && maps.EqualFunc(m.Steps, other.Steps, func(a, b StepMark) bool {
		return a.Watermark == b.Watermark && a.NextTimer == b.NextTimer && maps.Equal(a.Seen, b.Seen)
	})
}

// A Frontier is what a keyed step may assume once it has read its shuffle partition up to a
// high watermark that was listed after the marks were seen.
type Frontier struct {
	Watermark int64
	// Idle says that the watermark follows the wall clock, and so is no news worth a mark.
	Idle bool
	// NextTimer is the earliest timer of any step upstream whose output may be yet to arrive, or End.
	NextTimer int64
	// Seen has, for each source upstream, a sum of its offsets: all that lies before has arrived.
	Seen map[string]int64
}

// Frontiers has a frontier for each keyed step.
type Frontiers map[string]Frontier

// Equal reports whether two sets of frontiers say the same.
func (f Frontiers) Equal(other Frontiers) bool {
	return maps.EqualFunc(f, other, func(a, b Frontier) bool {
		return a.Watermark == b.Watermark && a.Idle == b.Idle && a.NextTimer == b.NextTimer && maps.Equal(a.Seen, b.Seen)
	})
}
