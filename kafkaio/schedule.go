package kafkaio

import (
	"slices"
	"time"
)

// A schedule says when a worker must next deliver, mark and save.
type schedule struct {
	// Each is the time of the first work that has not been dealt with so, or zero if there is none.
	undelivered, unsaved time.Time
	// markStale says that the mark may have changed since it was last made.
	markStale bool
	markedAt  time.Time
	// pausedUntil keeps the task from its inputs until event time moves on. That may free state which would
	// otherwise go to disk, where it costs many times as much.
	pausedUntil time.Time
	// busySince is zero unless there is a backlog. eagerSince is when the task began, or a long backlog ended.
	busySince, eagerSince time.Time
}

func (s *schedule) working() bool { return !s.undelivered.IsZero() }

// noteWork notes that there is something to deliver, to mark and to save.
func (w *worker) noteWork() {
	s := &w.schedule
	if s.markStale = true; !s.working() {
		s.undelivered = w.now
	}
	if s.unsaved.IsZero() && len(w.shelves) > 0 {
		s.unsaved = w.now
	}
}

func (w *worker) lookForWork() {
	if w.schedule.working() || w.gathered() > 0 || slices.ContainsFunc(w.feeds, (*feed).moved) {
		w.noteWork()
	}
}

func (w *worker) noteBacklog(busy bool) {
	switch s := &w.schedule; {
	case busy && s.busySince.IsZero():
		s.busySince = w.now
	case !busy && !s.busySince.IsZero():
		if w.now.Sub(s.busySince) > 2*w.markPace {
			s.eagerSince = w.now
		}
		s.busySince = time.Time{}
	}
}

// eager shortens a wait for a while, so that a task's first results come soon, and so do those of a backlog's end.
func (w *worker) eager(wait time.Duration) time.Duration {
	return min(wait, max(wait/20, w.now.Sub(w.schedule.eagerSince)/4))
}

// A deadline is when something is due, if it is needed at all.
type deadline struct {
	needed bool
	at     time.Time
}

func (d deadline) passed(now time.Time) bool { return d.needed && !now.Before(d.at) }

func (s *schedule) paused(now time.Time) deadline {
	return deadline{now.Before(s.pausedUntil), s.pausedUntil}
}

func (w *worker) deliveryDeadline() deadline {
	return deadline{w.schedule.working(), w.schedule.undelivered.Add(w.eager(w.pace.heartbeat))}
}

func (w *worker) markDeadline() deadline {
	return deadline{w.schedule.markStale, w.schedule.markedAt.Add(w.eager(w.markPace))}
}

func (w *worker) saveDeadline() deadline {
	return deadline{!w.schedule.unsaved.IsZero(), w.schedule.unsaved.Add(w.pace.checkpoint)}
}
