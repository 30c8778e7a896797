package kafkaio

import "time"

// The stride doubles while a stretch of work is short, so that a slow function gets few input records at a time.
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
	if w.schedule.paused(w.now).needed {
		return false, true, nil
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
