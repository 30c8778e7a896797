// Package window has the operators that group and join records by event time. They follow Flink's
// rules, and are built on the same state and timers that any keyed step has.
//
//	window.Aggregate(tp.KeyBy(readings, id), "minutely", window.Tumbling(time.Minute), add, summarize)
//
// A record that comes after its window or join has closed goes to the step's late output. If nothing
// reads that, it becomes a dead letter.
package window

import (
	"errors"
	"fmt"
	"time"
)

// maxPanes is the most sliding windows that one record may fall into, as each is a write.
const maxPanes = 10_000

// Windows says which windows a record belongs to.
type Windows struct {
	size, slide, offset, lateness time.Duration
	sessions                      bool // size is then the gap
}

// Tumbling windows follow one another, and begin at multiples of their size since 1970.
func Tumbling(size time.Duration) Windows { return Sliding(size, size) }

// Sliding windows begin at multiples of slide since 1970, so they overlap.
func Sliding(size, slide time.Duration) Windows { return Windows{size: size, slide: slide} }

// Sessions end once a key has had no record for longer than the gap.
func Sessions(gap time.Duration) Windows { return Windows{size: gap, slide: gap, sessions: true} }

// Offset moves the starts of tumbling or sliding windows, as for days in another time zone.
func (w Windows) Offset(by time.Duration) Windows {
	w.offset = by
	return w
}

// AllowLateness keeps a window for that long after it has given its result. Each record that comes
// for it meanwhile gives the result again, brought up to date.
func (w Windows) AllowLateness(lateness time.Duration) Windows {
	w.lateness = lateness
	return w
}

// Check says what is wrong with the windows, if anything. Planning a graph calls it.
func (w Windows) Check() error {
	switch {
	case w.size <= 0 || w.slide <= 0:
		return errors.New("a window's size, slide or gap must be above zero")
	case w.lateness < 0:
		return errors.New("allowed lateness must not be negative")
	case w.slide > w.size:
		return fmt.Errorf("windows of %v that slide by %v would drop the records between them", w.size, w.slide)
	case w.size/w.slide > maxPanes:
		return fmt.Errorf("each record would fall into %d windows, and the limit is %d; slide further", w.size/w.slide, maxPanes)
	case w.sessions && w.offset != 0:
		return errors.New("sessions have no offset")
	case w.offset.Abs() >= w.slide:
		return fmt.Errorf("the offset must be less than %v", w.slide)
	}
	return wholeMilliseconds(w.size, w.slide, w.offset, w.lateness)
}

func wholeMilliseconds(durations ...time.Duration) error {
	for _, d := range durations {
		if d%time.Millisecond != 0 {
			return fmt.Errorf("event time is in milliseconds, and %v is not a whole number of them", d)
		}
	}
	return nil
}

// stateName makes an edit that would misread the stored windows look like the removal of a state,
// which a job refuses at its start.
func (w Windows) stateName() string {
	if w.sessions {
		return "sessions"
	}
	return fmt.Sprintf("windows of %v every %v from %v", w.size, w.slide, w.offset)
}

// A Span is a window's bounds. It includes Start and not End.
type Span struct{ Start, End time.Time }
