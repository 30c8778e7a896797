package kafkaio

import (
	"context"
	"time"

	"github.com/braid/braid/topology/state"
)

// stateBudget is the task's bytes for decoded state. The store has the other half of the memory.
func (w *worker) stateBudget() int { return w.share(w.settings.Memory / 2) }

func (w *worker) checkpointDue() bool {
	save := w.saveDeadline()
	return save.passed(w.now) || save.needed && w.task.Weight() > w.stateBudget()
}

// checkpoint commits all the task's work, and only then writes its state to disk, which so never leads
// the changelog. The task waits meanwhile.
func (w *worker) checkpoint() error {
	if err := w.updateMark(true); err != nil {
		return err
	}
	if err := w.deliver(); err != nil {
		return err
	}
	if err := w.settle(); err != nil {
		return err
	}
	if !w.saves.take(w.ctx) {
		return context.Cause(w.ctx)
	}
	defer w.saves.release()
	if err := w.task.Save(func(step string) state.Put { return w.shelf(step).Put }); err != nil {
		return err
	}
	w.schedule.unsaved = time.Time{}
	for _, s := range w.shelves {
		s.checkpoint.Offset, s.checkpoint.Time = max(s.checkpoint.Offset, w.producer.End(s.changelog)), time.Now()
		if err := s.Write(s.checkpoint); err != nil {
			return w.diskError(err)
		}
	}
	if w.running.Err() != nil {
		return nil
	}
	w.overflowing = w.task.Weight() > w.stateBudget()*3/4
	return w.task.Fit(w.stateBudget())
}
