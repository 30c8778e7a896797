package kafkaio

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

// updateMark writes the task's mark if it has changed, a few times a second at most.
func (w *worker) updateMark(urgent bool) error {
	if !urgent && (!w.markStale && w.workingSince.IsZero() || w.now.Sub(w.markedAt) < w.pace.mark) {
		return nil
	}
	mark := progress.Mark{Steps: w.task.StepMarks()}
	for _, f := range w.feeds {
		if !f.shuffle {
			mark.Positions = append(mark.Positions, progress.Position{Partition: f.Partition, Offset: f.position(), Latest: f.latest()})
		}
	}
	w.report(Running, mark.Steps)
	if w.markStale = false; w.mark != nil && mark.Equal(*w.mark) {
		return nil
	}
	w.mark, w.markedAt = &mark, w.now
	value, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return w.outbox.internal(w.lane(w.outbox.writer, w.names.progress(), 0), &wire.Record{Key: []byte(strconv.Itoa(w.index)), Value: value})
}

// deliver hands the committer all that the task has done, with the offsets of all its partitions.
// It is those offsets by which the group fences the commit, and for which the task's next owner waits.
func (w *worker) deliver() (err error) {
	if w.swelling() {
		if err := w.settle(); err != nil {
			return err
		}
	}
	if err := w.task.Flush(); err != nil {
		return err
	}
	w.weighed = w.task.Weight()
	w.releaseShelves()
	// A broadcast position is kept in the mark alone, so it must commit with the state that it led to.
	if slices.ContainsFunc(w.feeds, func(f *feed) bool { return f.broadcast && f.moved() }) {
		if err := w.updateMark(true); err != nil {
			return err
		}
	}
	d := delivery{load: w.outbox.writer.Take(), counts: slices.Clone(w.task.Counts())}
	for _, f := range w.feeds {
		if f.delivered = f.position(); !f.broadcast {
			d.offsets = append(d.offsets, cluster.Commit{Partition: f.Partition, Offset: f.delivered, Metadata: offsetMetadata(f.latest())})
		}
	}
	for i, n := range d.counts {
		d.counts[i], w.counted[i] = n-w.counted[i], n
	}
	w.workingSince, w.markStale = time.Time{}, true
	w.holding.Store(false)
	w.committed, err = w.committer.submit(d)
	return err
}

// settle waits until all that was delivered has committed.
func (w *worker) settle() error {
	if w.committed == nil {
		return nil
	}
	return w.await(w.committed)
}
