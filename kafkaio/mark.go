package kafkaio

import (
	"encoding/json"
	"strconv"

	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

// updateMark writes the task's mark if it has changed, a few times a second at most.
func (w *worker) updateMark(urgent bool) error {
	if !urgent && !w.markDeadline().passed(w.now) {
		return nil
	}
	mark := progress.Mark{Steps: w.task.StepMarks()}
	for _, f := range w.feeds {
		if !f.shuffle {
			mark.Positions = append(mark.Positions, progress.Position{Partition: f.Partition, Offset: f.position(), Latest: f.latest()})
		}
	}
	w.report(Running, mark.Steps)
	if w.schedule.working() { // or each turn would look again
		w.schedule.markedAt = w.now
	}
	if w.schedule.markStale = false; w.mark != nil && mark.Equal(*w.mark) {
		return nil
	}
	w.mark, w.schedule.markedAt = &mark, w.now
	w.noteWork()
	value, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return w.outbox.internal(w.lane(w.outbox.writer, w.names.progress(), 0), &wire.Record{Key: []byte(strconv.Itoa(w.index)), Value: value})
}
