package kafkaio

import (
	"slices"
	"time"
)

// leads reports whether to leave the cores mostly to tasks that are further back in time. A task that runs
// ahead piles up state that waits for their records, or for their event time.
func (w *worker) leads() bool {
	if len(w.merge) == 0 || !w.outbox.shuffles && !w.timed {
		return false
	}
	own := standing{w.merge[0].record.Timestamp, w.now}
	w.standing.Store(&own)
	return own.timestamp > w.middle(own).timestamp
}

// middle returns the median of the busy tasks' standings. It is worked out once in a stretch for all of them.
func (s *session) middle(own standing) standing {
	if known := s.median.Load(); known != nil && own.seen.Sub(known.seen) < shortStretch {
		return *known
	}
	timestamps := []int64{own.timestamp}
	s.eachWorker(func(w *worker) {
		if at := w.standing.Load(); at != nil && own.seen.Sub(at.seen) < s.pace.fetch {
			timestamps = append(timestamps, at.timestamp)
		}
	})
	slices.Sort(timestamps)
	own.timestamp = timestamps[len(timestamps)/2]
	s.median.Store(&own)
	return own
}

// A standing is where in its inputs a task was when it last had a record at hand.
type standing struct {
	timestamp int64
	seen      time.Time
}
