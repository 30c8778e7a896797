package kafkaio

import (
	"slices"
	"time"
)

// The stride doubles while a stretch of work is short, so a slow function never delays a commit for long.
const maxStride, shortStretch = 2048, 2 * time.Millisecond

// read fires timers or processes a stretch of records. It reports whether more are at hand, and whether more
// are on their way. Shuffled records come first: they are further along, and event time waits for them.
func (w *worker) read() (more, behind bool, err error) {
	if err := w.advance(); err != nil || w.firing {
		return true, false, err
	}
	if more, err = w.readInbox(); more {
		return true, false, err
	}
	if more, behind, err = w.readShuffles(); more || behind || err != nil {
		return more, behind, err
	}
	more, behind, err = w.readInputs()
	if time.Since(w.now) > shortStretch {
		w.stride = max(1, w.stride/4)
	} else if more {
		w.stride = min(2*w.stride, maxStride)
	}
	return more, behind, err
}

// readShuffles processes one record of a shuffle or of the replayed letters, if there is one.
func (w *worker) readShuffles() (found, behind bool, err error) {
	for _, f := range w.feeds {
		if f.intake != nil {
			break
		}
		r, err := f.peek()
		if r != nil {
			defer f.cursor.Pop()
			return true, false, f.process(r)
		}
		if err != nil || f.cursor.Behind() {
			return false, true, err
		}
	}
	return false, false, nil
}

// readInputs merges the input partitions by timestamp. It waits for one that has a backlog, but not
// for one that is empty.
func (w *worker) readInputs() (more, behind bool, err error) {
	w.merge = w.merge[:0]
	for _, f := range w.feeds {
		if f.intake == nil || f.cursor == nil {
			continue
		}
		if r, err := f.peek(); r != nil {
			w.merge = append(w.merge, head{f, r})
		} else if err != nil || f.cursor.Behind() {
			return false, true, err
		}
	}
	stride := w.stride
	if w.merge.order(); w.leads() {
		stride = max(1, stride/8)
	}
	for n := 0; len(w.merge) > 0; n++ {
		if n == stride || n%16 == 1 && (w.full() || w.place != nil && w.place.Called()) {
			return true, false, nil
		}
		first := &w.merge[0]
		if err := first.intake.Process(first.record); err != nil {
			return false, false, err
		}
		first.foresee()
		first.cursor.Pop()
		if first.record, err = first.peek(); first.record == nil {
			return len(w.merge) > 1, first.cursor.Behind(), err
		}
		w.merge.sink(0)
	}
	return false, false, nil
}

// leads reports whether to leave the cores mostly to tasks that are further back in time. A task that runs
// ahead piles up state that waits for what those have yet to shuffle to it.
func (w *worker) leads() bool {
	if len(w.merge) == 0 || !w.outbox.shuffles {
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
