package kafkaio

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/crew"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/state"
)

// A worker is the goroutine that runs one task: it feeds it records, and delivers what it makes.
type worker struct {
	*session
	index int
	// Ending running has the worker commit its work and stop. Ending calls interrupts it.
	running, calls context.Context
	stop           context.CancelFunc
	bell           cluster.Bell
	status         atomic.Pointer[TaskStatus]
	started        atomic.Bool // the follower has its first mark
	holding        atomic.Bool // it has work to deliver once the committer is free
	standing       atomic.Pointer[standing]

	task    *topology.Task
	outbox  *outbox
	shelves []*shelf
	feeds   []*feed
	merge   merge
	now     time.Time
	firing  bool // timers are due, and come before any record
	stride  int  // how many records to process between two looks at the clock

	outlook, awaited *outlook // the last that it took up, and one that waits for its shuffles

	place *crew.Member[delivery]      // nil while it works alone
	gate  map[cluster.Partition]int64 // how far to read its shuffles before its inbox

	schedule    schedule
	committed   <-chan struct{} // closes when all that it has delivered has committed
	counted     []int64         // the task's counts at the last delivery
	lightest    int             // the state's least weight since
	overflowing bool            // the state did not fit in memory at the last checkpoint
	mark        *progress.Mark
}

func newWorker(s *session, index int) *worker {
	w := &worker{session: s, index: index, bell: cluster.NewBell(), stride: 1, counted: make([]int64, len(s.plan.Counters))}
	w.running, w.stop = context.WithCancel(s.running)
	w.status.Store(&TaskStatus{Index: index, Phase: Restoring})
	return w
}

func (w *worker) run() error {
	// A function that is under way when the task is told to stop gets a moment to finish.
	var interrupt context.CancelFunc
	w.calls, interrupt = context.WithCancel(w.ctx)
	defer interrupt()
	defer context.AfterFunc(w.running, func() { time.AfterFunc(w.settings.SessionTimeout/5, interrupt) })()
	defer w.closeFeeds()
	defer w.releaseShelves()

	err := w.open()
	for err == nil && w.running.Err() == nil {
		err = w.turn()
		runtime.Gosched() // or each hop of a request would wait out every busy worker's time slice
	}
	if err == nil {
		if err = w.checkpoint(); !errors.Is(err, crew.ErrBroken) {
			return err
		}
	}
	// What it has delivered must be settled before another instance may start the task.
	interrupted := w.running.Err() != nil && (w.calls.Err() != nil || cluster.Is(err, context.Canceled, errStopped, errRelayout, crew.ErrBroken))
	if settling := w.settle(); interrupted {
		return settling
	}
	return err
}

// turn does a short stretch of work, or waits for some.
func (w *worker) turn() error {
	w.now = time.Now()
	w.enlist()
	w.followOutlook()
	more, behind, err := w.read()
	if err != nil {
		return err
	}
	if now := time.Now(); now.Sub(w.now) > w.pace.heartbeat {
		w.shunCrews(now)
	}
	w.lookForWork()
	if err := w.updateMark(false); err != nil {
		return err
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

func (w *worker) advance() error {
	done, err := w.task.Advance(w.now.UnixMilli())
	w.firing = !done
	return err
}

func (w *worker) sleep() {
	wake, timer := w.now.Add(time.Hour), w.task.NextWake()
	for _, d := range []deadline{
		w.deliveryDeadline(), w.markDeadline(), w.saveDeadline(), w.schedule.paused(w.now), {timer != state.Never, time.UnixMilli(timer)},
	} {
		if d.needed && d.at.Before(wake) {
			wake = d.at
		}
	}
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
		w.awaited, w.schedule.markStale, w.schedule.pausedUntil = nil, true, time.Time{}
		if latest != w.outlook {
			w.bell.Ring()
		}
	}
}

func (w *worker) caughtUpWith(o *outlook) bool {
	return o != nil && w.hasRead(o.shuffleEnds)
}

// hasRead reports whether the task has read its shuffles up to these offsets.
func (w *worker) hasRead(ends map[cluster.Partition]int64) bool {
	return !slices.ContainsFunc(w.feeds, func(f *feed) bool { return f.shuffle && f.position() < ends[f.Partition] })
}
