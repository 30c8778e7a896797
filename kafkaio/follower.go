package kafkaio

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/fetch"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
)

// An outlook is what the marks allow this instance's tasks to do.
type outlook struct {
	frontiers progress.Frontiers
	// shuffleEnds is how far a task must have read its shuffles before it applies the frontiers.
	shuffleEnds map[cluster.Partition]int64
	loaded      map[*topology.Origin]bool
}

// A follower reads every task's marks, once for the whole instance.
type follower struct {
	*session
	bell    cluster.Bell
	cursor  *fetch.Cursor
	inputs  []progress.Input
	loading map[*topology.Origin]*progress.Goal
	end     *progress.Goal // nil unless the job runs to the end
	ended   bool
	// watched has the partitions that can go quiet.
	watched []cluster.Partition

	outlook     atomic.Pointer[outlook]
	done, total atomic.Int64

	boardMu  sync.Mutex
	board    *progress.Board
	position int64
	moved    chan struct{} // closes when the position does
}

func newFollower(s *session) (*follower, error) {
	f := &follower{session: s, bell: cluster.NewBell(), loading: map[*topology.Origin]*progress.Goal{}, moved: make(chan struct{})}
	for _, origin := range s.plan.Origins {
		for _, first := range origin.WaitsFor {
			f.loading[first] = &progress.Goal{Ends: map[cluster.Partition]int64{}}
		}
	}
	for _, in := range s.layout.inputs {
		ends := s.layout.meta.Topics[in.Name].End
		for i, p := range in.Partitions() {
			f.inputs = append(f.inputs, progress.Input{Partition: p, Source: &in.origin.Source})
			if goal := f.loading[in.origin]; goal != nil && i < len(ends) {
				goal.Ends[p] = ends[i]
			}
			if in.origin.Timed && in.origin.Quiet != progress.Forever {
				f.watched = append(f.watched, p)
			}
		}
	}
	steps := s.plan.Keyed
	if s.layout.replay != nil {
		replay := &progress.Source{Name: s.names.replay()}
		steps = progress.WithSource(steps, replay)
		for _, p := range s.layout.replay.Partitions() {
			f.inputs = append(f.inputs, progress.Input{Partition: p, Source: replay})
		}
	}
	f.board = progress.NewBoard(steps, s.layout.tasks)
	f.outlook.Store(new(outlook))
	if s.settings.UntilEnd {
		if err := f.fixEnds(); err != nil {
			return nil, err
		}
	}
	marks := cluster.Partition{Topic: s.names.progress()}
	starts, err := s.cluster.Offsets(s.running, cluster.Start, marks)
	f.position = starts[marks]
	f.cursor = s.fetcher.Open(marks, f.position, fetch.NoLimit, f.bell)
	return f, err
}

// fixEnds takes high watermarks, since a last stable offset can miss a commit that was just acknowledged.
func (f *follower) fixEnds() error {
	if f.ends == nil {
		partitions := make([]cluster.Partition, len(f.inputs))
		for i, in := range f.inputs {
			partitions[i] = in.Partition
		}
		ends, err := f.cluster.Offsets(f.running, cluster.End, partitions...)
		if err != nil {
			return err
		}
		f.ends = ends
	}
	f.end = &progress.Goal{Ends: f.ends}
	return nil
}

// catchUp waits until the board has every mark that has been committed.
func (f *follower) catchUp(ctx context.Context) error {
	ends, err := f.cluster.Offsets(ctx, cluster.End, f.cursor.Partition)
	for err == nil {
		f.boardMu.Lock()
		position, moved := f.position, f.moved
		drained, _ := f.board.Drained()
		f.boardMu.Unlock()
		if drained && !f.settings.Drain {
			return cluster.Fatalf("the job was drained, which ended its event time for good. %s", resetAdvice)
		}
		if position >= ends[f.cursor.Partition] {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

// marked returns what a task's last mark says of a partition.
func (f *follower) marked(task int, p cluster.Partition) (progress.Position, bool) {
	f.boardMu.Lock()
	defer f.boardMu.Unlock()
	return f.board.Position(task, p)
}

// hasRun reports whether a task's last mark knows of a keyed step.
func (f *follower) hasRun(task int, step string) bool {
	f.boardMu.Lock()
	defer f.boardMu.Unlock()
	return f.board.HasStep(task, step)
}

func (f *follower) run(ctx context.Context) error {
	var tick <-chan time.Time
	if len(f.watched) > 0 { // going quiet is news that no mark brings
		tick = time.Tick(f.markPace)
	}
	// Marks that later ones replace say nothing of the present.
	ends, err := f.cluster.Offsets(ctx, cluster.End, f.cursor.Partition)
	for err == nil {
		if err = f.read(); err == nil && f.position >= ends[f.cursor.Partition] {
			err = f.look(ctx)
			cluster.Sleep(ctx, f.markPace/10)
		}
		if err == nil {
			select {
			case <-f.bell:
			case <-tick:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
	}
	return err
}

// read posts the latest marks that have been fetched.
func (f *follower) read() error {
	latest := map[string][]byte{}
	for {
		r, err := f.cursor.Peek()
		if err != nil {
			return err
		} else if r == nil {
			break
		}
		latest[string(r.Key)] = append(latest[string(r.Key)][:0], r.Value...)
		f.cursor.Pop()
	}
	f.boardMu.Lock()
	defer f.boardMu.Unlock()
	for key, value := range latest {
		var mark progress.Mark
		task, err := strconv.Atoi(key)
		if err != nil || task < 0 || json.Unmarshal(value, &mark) != nil {
			return cluster.Fatalf("topic %s has a record that Braid did not write", f.cursor.Topic)
		}
		if task < f.layout.tasks { // a job without state may have had more
			f.board.Post(task, mark)
		}
	}
	f.position = f.cursor.Position()
	close(f.moved)
	f.moved = make(chan struct{})
	return nil
}

// look works out the outlook. The high watermarks are listed after the marks were read, so they lie
// beyond all that those marks' tasks had shuffled.
func (f *follower) look(ctx context.Context) error {
	asked := time.Now() // the answer says nothing of any later time, however late it is read
	highs, err := f.cluster.Offsets(ctx, cluster.End, f.watched...)
	if err != nil {
		return err
	}
	var shuffles []cluster.Partition
	var own []int
	// The run cannot end before our tasks have checked their offsets and marked where they stand.
	started := f.assigned.Load()
	f.eachWorker(func(w *worker) {
		own, started = append(own, w.index), started && w.started.Load()
		shuffles = append(shuffles, f.shufflesOf(w.index)...)
	})
	last, next := f.outlook.Load(), f.assess(highs, asked, own, started)
	unlisted := func(p cluster.Partition) bool { _, listed := last.shuffleEnds[p]; return !listed }
	if next.frontiers.Equal(last.frontiers) && maps.Equal(next.loaded, last.loaded) && !slices.ContainsFunc(shuffles, unlisted) {
		return nil
	}
	if next.shuffleEnds, err = f.cluster.Offsets(ctx, cluster.End, shuffles...); err != nil {
		return err
	}
	f.outlook.Store(next)
	f.eachWorker(func(w *worker) { w.bell.Ring() })
	return nil
}

func (f *follower) assess(highs map[cluster.Partition]int64, asked time.Time, own []int, started bool) *outlook {
	f.boardMu.Lock()
	defer f.boardMu.Unlock()
	delay := time.Since(asked)
	for i := range f.inputs {
		f.inputs[i].End, f.inputs[i].Delay = highs[f.inputs[i].Partition], delay
	}
	next := &outlook{loaded: map[*topology.Origin]bool{}}
	for origin, goal := range f.loading {
		next.loaded[origin] = f.outlook.Load().loaded[origin] || f.board.Reached(goal, f.inputs)
	}
	if f.end != nil {
		done, total := f.board.Toward(f.end, f.inputs)
		f.done.Store(done)
		f.total.Store(total)
		goal := f.end
		if some, _ := f.board.Drained(); some { // an instance that started earlier stopped at its own ends, and will never reach ours
			goal = &progress.Goal{Ends: maps.Clone(f.ends)}
			maps.DeleteFunc(goal.Ends, func(p cluster.Partition, _ int64) bool {
				origin := f.plan.OriginOf(p.Topic)
				return !slices.Contains(own, int(p.Index)%f.layout.tasks) || origin != nil && origin.Broadcast
			})
		}
		reached := started && f.board.Reached(goal, f.inputs)
		if reached && f.settings.Drain {
			f.board.Drain()
			_, reached = f.board.Drained()
		}
		if reached {
			f.ended = true
			f.halt(errStopped)
		}
	}
	next.frontiers = f.board.Frontiers(f.inputs, asked)
	return next
}
