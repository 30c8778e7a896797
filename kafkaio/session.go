package kafkaio

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/crew"
	"github.com/braid/braid/kafkaio/internal/disk"
	"github.com/braid/braid/kafkaio/internal/group"
	"github.com/braid/braid/kafkaio/internal/txn"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
)

// A session is one producer epoch and one membership of the group, over one layout.
type session struct {
	*link
	layout    *layout
	timed     bool // a keyed step goes by event time
	markPace  time.Duration
	store     *disk.Store // nil for a job without state
	producer  *txn.Producer
	member    *group.Member
	committer *committer
	follower  *follower

	// Ending ctx drops all uncommitted work. Ending running has the workers commit theirs and stop.
	ctx, running context.Context
	abort, halt  context.CancelCauseFunc

	// These bound the tasks that gather a large write for the store at once.
	saves, longRestores turns

	crew     atomic.Pointer[crew.Crew[delivery]]
	musterAt atomic.Int64 // in Unix nanoseconds, the earliest time for a new crew
	median   atomic.Pointer[standing]

	mu       sync.Mutex
	workers  map[int]*worker
	finished sync.WaitGroup
	count    atomic.Int64 // of workers
	assigned atomic.Bool
	closed   bool
}

// errStopped ends a session because the instance was told to stop, or the job reached its end.
var errStopped = errors.New("stopped")

// runSession returns nil after a clean stop.
func (s *Service) runSession(stop context.Context, instance string) error {
	l, err := s.link(stop)
	if err != nil {
		return err
	}
	defer l.close()
	ss := &session{link: l, workers: map[int]*worker{}, saves: make(turns, 2), longRestores: make(turns, 2)}
	ss.ctx, ss.abort = context.WithCancelCause(context.WithoutCancel(stop))
	ss.running, ss.halt = context.WithCancelCause(ss.ctx)
	defer ss.abort(nil)
	defer context.AfterFunc(stop, func() { ss.halt(errStopped) })()

	if err = ss.open(instance); err == nil {
		err = ss.run()
	}
	if ss.store != nil {
		if closing := ss.store.Close(); closing != nil && errors.Is(err, errStopped) {
			err = ss.diskError(closing)
		}
	}
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

func (s *session) open(instance string) (err error) {
	// First of all, since it ends the transaction that this instance left open if it crashed.
	if s.producer, err = s.link.producer(s.running, instance, s.settings.ID); err != nil {
		return err
	}
	if s.layout, err = s.prepare(s.running, s.producer); err != nil {
		return err
	}
	if slices.ContainsFunc(s.plan.Steps, func(step topology.Step) bool { return step.Stateful }) {
		job := s.cluster.Topic(s.names.meta()).ID
		if s.store, err = s.dir.Open(disk.Options{Job: job[:], Memory: s.settings.Memory / 2, Log: s.log}); err != nil {
			return s.diskError(err)
		}
	}
	s.timed = slices.ContainsFunc(s.plan.Keyed, func(step *progress.Step) bool { return step.Timed })
	s.committer, s.markPace = newCommitter(s), s.pace.markAmong(s.layout.tasks)
	s.member = group.New(s.cluster, group.Options{
		Group: s.settings.ID, Instance: instance, Tasks: s.layout.tasks, Timeout: s.settings.SessionTimeout, Heartbeat: s.pace.heartbeat,
		Partitions: s.committable(s.layout), Claim: s.claim, Assign: s.assign,
	})
	s.follower, err = newFollower(s)
	return err
}

// diskError marks a store's error as fatal, unless a rebuild would mend it.
func (s *session) diskError(err error) error {
	if err == nil || errors.Is(err, disk.ErrCorrupt) {
		return err
	}
	return cluster.Fatal{Err: err}
}

func (s *session) run() error {
	s.update(func(status *Status) { s.session, status.NotReady = s, "joining the group" })
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context) error{s.member.Run, s.committer.run, s.follower.run, s.keepHouse} {
		loops.Go(func() { s.abort(loop(s.ctx)) })
	}

	<-s.running.Done()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.update(func(status *Status) { status.NotReady = "stopping" })
	s.finished.Wait()
	orderly := s.ctx.Err() == nil
	s.abort(nil)
	loops.Wait()

	ctx, cancel := context.WithTimeout(context.Background(), s.settings.SessionTimeout/5)
	defer cancel()
	cause := context.Cause(s.running)
	last := errors.Is(cause, errStopped) || cluster.IsFatal(cause)
	var replaced, inDoubt bool
	if !orderly {
		replaced, inDoubt = s.member.Standing(ctx)
	}
	switch {
	case replaced || errors.Is(cause, group.ErrTwin):
		return cluster.Fatal{Err: group.ErrTwin}
	case inDoubt && cluster.IsFatal(cause):
		// To a zombie, its successor's progress looks like lost offsets or records. A true loss will be met again.
		return errors.New("the group may have gone on without this instance, which then found: " + cause.Error())
	case last && !orderly: // or its open transaction would hold readers back until it timed out
		_, _ = s.link.producer(ctx, s.member.Instance, s.settings.ID) // at worst, it does
	case last:
		s.purge(ctx)
	}
	if last && (s.settings.Instance == "" || s.follower.ended) {
		if err := s.member.Leave(ctx); err != nil {
			s.log.Warn().Err(err).Msg("Could not leave the group; its other members take over after the session timeout")
		}
	}
	return cause
}

// keepHouse does what is needed only now and then.
func (s *session) keepHouse(ctx context.Context) error {
	for purged := time.Now(); cluster.Sleep(ctx, s.pace.watch); {
		if err := s.watch(ctx, s.layout); errors.Is(err, errRelayout) {
			s.halt(err)
		} else if err != nil {
			return err
		}
		if s.store != nil {
			if err := errors.Join(s.store.Err(), s.store.Sync()); err != nil {
				return s.diskError(err)
			}
		}
		if time.Since(purged) > 3*s.pace.checkpoint {
			s.purge(ctx)
			purged = time.Now()
		}
	}
	return context.Cause(ctx)
}
