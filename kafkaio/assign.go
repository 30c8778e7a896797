package kafkaio

import (
	"errors"
	"maps"
	"slices"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/disk"
	"github.com/braid/braid/kafkaio/internal/group"
	"github.com/braid/braid/topology"
)

func (s *session) claim() group.Claim {
	s.mu.Lock()
	defer s.mu.Unlock()
	claim := group.Claim{Running: slices.Sorted(maps.Keys(s.workers))}
	if s.store != nil {
		claim.OnDisk, _ = s.store.Tasks() // only a hint, and a broken store shows when a task opens it
	}
	return claim
}

// assign starts the tasks that are new, and has those stop that are to move.
func (s *session) assign(share group.Share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.log.Info().Ints("tasks", share.Tasks).Int("of", s.layout.tasks).Msg("Running")
	s.update(func(status *Status) { status.NotReady = "" })
	releasing := false
	for index, w := range s.workers {
		if !slices.Contains(share.Tasks, index) {
			releasing = true
			w.stop()
		}
	}
	if share.Release && !releasing { // they stopped meanwhile, or an earlier process ran them
		s.member.Rejoin.Ring()
	}
	for _, index := range share.Tasks {
		if s.workers[index] == nil {
			w := newWorker(s, index)
			s.workers[index] = w
			s.finished.Go(func() { s.retire(w, w.run()) })
			if c := s.crew.Load(); c != nil {
				c.Call(true) // the next one will have the newcomer
			}
			s.musterAt.Store(0)
		}
	}
	s.count.Store(int64(len(s.workers)))
	s.assigned.Store(true)
	s.follower.bell.Ring()
}

func (s *session) retire(w *worker, err error) {
	if _, failed := errors.AsType[*topology.Failure](err); failed && !errors.Is(err, disk.ErrCorrupt) {
		s.halt(cluster.Fatal{Err: err}) // the other tasks' work is good
	} else if err != nil {
		s.abort(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if place := s.crew.Load().Member(w.index); place != nil {
		place.Break()
	}
	if s.running.Err() != nil {
		return // it stays claimed: nobody else may start it while our last commit could be under way
	}
	delete(s.workers, w.index)
	s.musterAt.Store(0)
	s.count.Store(int64(len(s.workers)))
	for _, other := range s.workers {
		if other.running.Err() != nil {
			return
		}
	}
	s.member.Rejoin.Ring()
}

func (s *session) eachWorker(f func(*worker)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		f(w)
	}
}

// wakeHolders wakes the workers that have run out of input and have yet to deliver.
func (s *session) wakeHolders() {
	s.eachWorker(func(w *worker) {
		if w.holding.Load() {
			w.bell.Ring()
		}
	})
}

// share returns one task's part of something that the instance has.
func (s *session) share(total int) int { return total / int(max(1, s.count.Load())) }
