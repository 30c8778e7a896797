package kafkaio

import (
	"slices"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
)

// deliveryDue lets a busy task gather much, so that a key that changes often is written once.
// One that has run out of input delivers in time for the next transaction, if its crew has too.
func (w *worker) deliveryDue(busy bool) bool {
	working := w.schedule.working()
	w.holding.Store(working && !busy)
	wasBusy := !w.schedule.busySince.IsZero()
	w.noteBacklog(busy)
	if w.place != nil {
		if busy = w.place.Work(busy); w.place.Called() {
			return true
		}
		if wasBusy && !busy && !working {
			w.wakeHolders()
		}
	}
	return working && (!busy && !w.committer.busy.Load() || w.swelling() || w.full() || w.deliveryDeadline().passed(w.now))
}

// gathered estimates the bytes of the next delivery.
func (w *worker) gathered() int { return w.outbox.writer.Size() + w.task.Unflushed() }

func (w *worker) full() bool { return w.gathered() >= w.share(int(w.transactionBytes.Load())) }

// swelling reports that state is growing which may only be waiting: for records that have yet to be
// shuffled, as in a join, or for event time. The task should not run far ahead of either.
func (w *worker) swelling() bool {
	w.lightest = min(w.lightest, w.task.Weight())
	return (w.outbox.viaKafka || w.timed) && w.task.Weight()-w.lightest > w.stateBudget()/16
}

// deliver hands the committer all that the task has done.
func (w *worker) deliver() error {
	if w.swelling() {
		if err := w.settle(); err != nil {
			return err
		}
	}
	if w.place != nil {
		return w.deliverWithCrew()
	}
	own, err := w.gather()
	if len(own) > 0 {
		w.committed, err = w.committer.submit(own)
	}
	return err
}

// gather returns the task's delivery, if it has done anything. That has the offsets of all its partitions:
// it is those by which the group fences the commit, and for which the task's next owner waits.
func (w *worker) gather() ([]delivery, error) {
	if w.lookForWork(); !w.schedule.working() {
		return nil, nil
	}
	awaitsTime := w.timed && w.swelling()
	if err := w.task.Flush(); err != nil {
		return nil, err
	}
	if w.lightest = w.task.Weight(); awaitsTime && !w.overflowing && w.lightest > w.stateBudget()/2 {
		w.schedule.pausedUntil = w.now.Add(w.markPace)
	}
	w.releaseShelves()
	// A broadcast position is kept in the mark alone, so it must commit with the state that it led to.
	if awaitsTime || slices.ContainsFunc(w.feeds, func(f *feed) bool { return f.broadcast && f.moved() }) {
		if err := w.updateMark(true); err != nil {
			return nil, err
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
	w.schedule.undelivered = time.Time{}
	w.holding.Store(false)
	return []delivery{d}, nil
}

// settle waits until all that was delivered has committed.
func (w *worker) settle() error {
	if w.committed == nil {
		return nil
	}
	return w.await(w.committed)
}
