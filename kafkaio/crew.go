package kafkaio

import (
	"context"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/crew"
)

// enlist takes the worker's place in the instance's crew. The first to shuffle a record musters one.
func (w *worker) enlist() {
	if w.place != nil {
		return
	}
	if w.outbox.shuffles && w.now.UnixNano() >= w.musterAt.Load() {
		w.muster(w.now)
	}
	w.place, w.gate = w.crew.Load().Member(w.index), nil
}

// muster makes a crew of all the workers, once they are all under way. The next attempt then waits,
// or a task that is too slow for a crew would hold up the others again and again.
func (s *session) muster(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.UnixNano() < s.musterAt.Load() {
		return
	}
	s.musterAt.Store(now.Add(s.pace.commit).UnixNano())
	bells := map[int]cluster.Bell{}
	for index, w := range s.workers {
		phase := w.status.Load().Phase
		if phase == Restoring || phase == Retrying || w.running.Err() != nil || s.crew.Load().Member(index) != nil {
			return
		}
		bells[index] = w.bell
	}
	s.shunCrews(now)
	if len(bells) > 1 {
		s.crew.Store(crew.New(bells, s.committer.submit))
	}
}

// shunCrews puts off the next muster.
func (s *session) shunCrews(now time.Time) { s.musterAt.Store(now.Add(s.pace.checkpoint).UnixNano()) }

// readInbox processes a stretch of the parcels that the crew has handed over, and reports whether there were any.
// They wait until the task has read those that their senders wrote to Kafka before.
func (w *worker) readInbox() (found bool, err error) {
	if w.place == nil || w.place.Backlog() == 0 || !w.hasRead(w.gate) {
		return false, nil
	}
	w.noteWork()
	for began := time.Now(); err == nil && w.place.Backlog() > 0 && time.Since(began) < shortStretch; {
		parcel := w.place.Take()
		err = w.task.Receive(parcel)
		parcel.Release()
	}
	return true, err
}

// deliverWithCrew finishes the round, and delivers as part of it.
func (w *worker) deliverWithCrew() (err error) {
	defer w.bell.Ring() // the waits here may have taken a ring that told of input
	w.place.Call(w.running.Err() != nil)
	if err := w.emptyInbox(); err != nil {
		return err
	}
	own, err := w.gather()
	if err != nil {
		return err
	}
	committed, err := w.place.Deliver(w.ctx, own)
	if committed != nil {
		w.committed = committed
	}
	if w.crew.Load().Member(w.index) != w.place {
		w.place = nil
	} else if err == nil && w.gate == nil {
		err = w.setGate()
	}
	return err
}

// setGate follows the first round, which commits all that the members had shuffled through Kafka.
func (w *worker) setGate() (err error) {
	if err := w.settle(); err != nil {
		return err
	}
	w.outbox.viaKafka = false
	w.gate, err = w.cluster.Offsets(w.ctx, cluster.End, w.shufflesOf(w.index)...)
	return err
}

// emptyInbox deals with parcels until no member has any. A task that is stopping, or would keep the others
// waiting, writes the rest of its own to its shuffle, which ends the crew.
func (w *worker) emptyInbox() (err error) {
	var worked, rested time.Duration
	for spilling := false; err == nil; {
		began := time.Now()
		if w.place.Backlog() == 0 {
			if err := w.task.Post(); err != nil || w.place.Rest() {
				return err
			}
			if err = w.awaitBell(w.pace.heartbeat); w.place.Backlog() == 0 {
				rested += time.Since(began)
			}
			if rested >= w.pace.heartbeat {
				w.place.Disband()
			}
			continue
		}
		spilling = spilling || worked >= w.pace.heartbeat || w.running.Err() != nil || w.outbox.writer.Size() > int(w.transactionBytes.Load())
		if spilling {
			w.place.Call(true)
			err = w.outbox.post(w.place.Take())
		} else {
			err = w.approachInbox()
		}
		worked += time.Since(began)
	}
	return err
}

// approachInbox processes parcels, or else some of what must come before them.
func (w *worker) approachInbox() error {
	if w.firing {
		return w.advance()
	}
	found, err := w.readInbox()
	if !found {
		found, _, err = w.readShuffles()
	}
	if !found && err == nil {
		return w.awaitBell(w.pace.commit)
	}
	return err
}

func (w *worker) awaitBell(most time.Duration) error {
	select {
	case <-w.bell:
	case <-time.After(most):
	case <-w.calls.Done():
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		return crew.ErrBroken
	}
	return nil
}
