package kafkaio

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/state"
)

// A worker is the goroutine that runs one task: it feeds it records, and delivers what it makes.
type worker struct {
	*session
	index int
	// Ending running has the worker commit its work and stop.
	running  context.Context
	stop     context.CancelFunc
	bell     cluster.Bell
	status   atomic.Pointer[TaskStatus]
	started  atomic.Bool // the follower has its first mark
	holding  atomic.Bool // it has work to deliver once the committer is free
	standing atomic.Pointer[standing]

	task     *topology.Task
	outbox   *outbox
	shelves  []*shelf
	feeds    []*feed
	merge    merge
	now      time.Time
	yielding bool
	stride   int // how many records to process between two looks at the clock

	outlook, awaited *outlook // the last that it took up, and one that waits for its shuffles

	workingSince time.Time // zero when all has been delivered
	committed    <-chan struct{}
	counted      []int64
	weighed      int // the state's weight at the last delivery
	mark         *progress.Mark
	markedAt     time.Time
	markStale    bool
	savedAt      time.Time
	unsaved      bool
}

func newWorker(s *session, index int) *worker {
	w := &worker{session: s, index: index, bell: cluster.NewBell(), stride: 1, counted: make([]int64, len(s.plan.Counters))}
	w.running, w.stop = context.WithCancel(s.running)
	w.status.Store(&TaskStatus{Index: index, Phase: Restoring})
	return w
}

func (w *worker) run() error {
	// A function that is under way when the task is told to stop gets a moment to finish.
	calls, interrupt := context.WithCancel(w.ctx)
	defer interrupt()
	defer context.AfterFunc(w.running, func() { time.AfterFunc(w.settings.SessionTimeout/5, interrupt) })()
	defer w.closeFeeds()
	defer w.releaseShelves()

	err := w.open(calls)
	for err == nil && w.running.Err() == nil {
		err = w.turn()
		runtime.Gosched() // or each hop of a request would wait out every busy worker's time slice
	}
	if err == nil {
		return w.checkpoint()
	}
	// What it has delivered must be settled before another instance may start the task.
	interrupted := w.running.Err() != nil && (calls.Err() != nil || cluster.Is(err, context.Canceled, errStopped, errRelayout))
	if settling := w.settle(); interrupted {
		return settling
	}
	return err
}

// turn does a short stretch of work, or waits for some.
func (w *worker) turn() error {
	w.now, w.yielding = time.Now(), false
	w.followOutlook()
	settled, err := w.task.Advance(w.now.UnixMilli())
	if err != nil {
		return err
	}
	more, behind := !settled, false
	if settled {
		if more, behind, err = w.read(); err != nil {
			return err
		}
	}
	if err := w.updateMark(false); err != nil {
		return err
	}
	if w.workingSince.IsZero() && (w.gathered() > 0 || slices.ContainsFunc(w.feeds, (*feed).moved)) {
		w.workingSince, w.markStale, w.unsaved = w.now, true, true
	}
	switch {
	case w.checkpointDue():
		return w.checkpoint()
	case w.deliveryDue(more || behind):
		if err := w.deliver(); err != nil {
			return err
		}
	}
	if !more && !w.caughtUpWith(w.awaited) {
		w.sleep()
	}
	return nil
}

// deliveryDue lets a busy task gather much, so that a key that changes often is written once.
// One that has run out of input delivers in time for the next transaction.
func (w *worker) deliveryDue(busy bool) bool {
	w.holding.Store(!busy && !w.workingSince.IsZero())
	return !w.workingSince.IsZero() && (!busy && !w.committer.busy.Load() || w.swelling() ||
		w.now.Sub(w.workingSince) >= w.pace.heartbeat || w.gathered() >= w.share(int(w.transactionBytes.Load())))
}

// gathered estimates the bytes of the next delivery.
func (w *worker) gathered() int { return w.outbox.writer.Size() + w.task.Unflushed() }

// swelling reports that state is growing while records wait to be shuffled. It may be waiting for just
// those records, as in a join, so the task should not run far ahead of them.
func (w *worker) swelling() bool {
	return w.outbox.shuffles && w.task.Weight()-w.weighed > w.stateBudget()/8
}

func (w *worker) sleep() {
	wake := w.now.Add(time.Hour)
	soonest := func(needed bool, at time.Time) {
		if needed && at.Before(wake) {
			wake = at
		}
	}
	timer := w.task.NextWake()
	soonest(timer != state.Never, time.UnixMilli(timer))
	soonest(w.yielding, w.now.Add(2*shortStretch))
	soonest(w.markStale, w.markedAt.Add(w.pace.mark))
	soonest(!w.workingSince.IsZero(), w.workingSince.Add(w.pace.heartbeat))
	soonest(w.unsaved && len(w.shelves) > 0, w.savedAt.Add(w.pace.checkpoint))
	select {
	case <-w.bell:
	case <-w.running.Done():
	case <-time.After(time.Until(wake)):
	}
}

// followOutlook opens the sources that no longer wait, and moves event time on.
func (w *worker) followOutlook() {
	latest := w.follower.outlook.Load()
	if w.awaited == nil && latest != w.outlook { // a later one could stay ahead of a busy shuffle for ever
		w.outlook, w.awaited = latest, latest
		for _, f := range w.feeds {
			if f.cursor == nil && !slices.ContainsFunc(f.waitsFor, func(o *topology.Origin) bool { return !latest.loaded[o] }) {
				w.startFeed(f)
			}
		}
		if slices.ContainsFunc(w.feeds, func(f *feed) bool { _, listed := latest.shuffleEnds[f.Partition]; return f.shuffle && !listed }) {
			w.awaited = nil // it was made before this task started
		}
	}
	if w.caughtUpWith(w.awaited) {
		w.task.Apply(w.awaited.frontiers)
		w.awaited, w.markStale = nil, true
		if latest != w.outlook {
			w.bell.Ring()
		}
	}
}

func (w *worker) caughtUpWith(o *outlook) bool {
	return o != nil && !slices.ContainsFunc(w.feeds, func(f *feed) bool { return f.shuffle && f.position() < o.shuffleEnds[f.Partition] })
}
