package kafkaio

import (
	"context"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/disk"
	"github.com/braid/braid/topology/wire"
)

// A shelf is the copy on disk of one step's changelog partition.
type shelf struct {
	*disk.Shelf
	step       string
	changelog  cluster.Partition
	checkpoint disk.Checkpoint
}

func (w *worker) shelf(step string) *shelf {
	for _, s := range w.shelves {
		if s.step == step {
			return s
		}
	}
	return nil
}

func (w *worker) releaseShelves() {
	for _, s := range w.shelves {
		s.Release()
	}
}

// turns is a semaphore.
type turns chan struct{}

func (t turns) take(ctx context.Context) bool {
	select {
	case t <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t turns) release() { <-t }

// longRestore is in changelog offsets.
const longRestore = 500_000

// restore brings the shelves up to their changelogs' high watermarks. The last stable offset would
// not do: a committed change can lie beyond it, behind a transaction that a zombie left open.
func (w *worker) restore() error {
	status, began := TaskStatus{Index: w.index, Phase: Restoring}, time.Now()
	var ends []int64
	for _, step := range w.plan.Steps {
		if !step.Stateful {
			continue
		}
		s := &shelf{
			Shelf: w.store.Shelf(w.index, step.Name), step: step.Name,
			changelog: cluster.Partition{Topic: w.names.changelog(step.Name), Index: int32(w.index)},
		}
		end, err := w.examine(s)
		if err != nil {
			return err
		}
		w.shelves, ends = append(w.shelves, s), append(ends, end)
		status.ToRestore += end - s.checkpoint.Offset
	}
	w.status.Store(new(status))
	chunk := w.stateBudget() / 3
	if status.ToRestore > longRestore { // few large writes leave the store far less to compact than many small ones
		if !w.longRestores.take(w.running) {
			return context.Cause(w.running)
		}
		defer w.longRestores.release()
		chunk = w.settings.Memory / 8
	}
	for i, s := range w.shelves {
		write := func(offset int64) error {
			status.Restored += offset - s.checkpoint.Offset
			w.status.Store(new(status))
			s.checkpoint.Offset = offset
			return w.diskError(s.Write(s.checkpoint))
		}
		err := w.fetcher.Read(w.running, s.changelog, s.checkpoint.Offset, ends[i], func(r *wire.Record) error {
			if err := s.Put(r.Key, r.Value); err != nil || s.Pending() < chunk {
				return err
			}
			return write(r.Offset + 1)
		})
		if err == nil {
			err = write(ends[i])
		}
		if err != nil {
			return err
		}
		if rules, _ := w.rulesOf(s.changelog.Topic); status.ToRestore > 0 && time.Since(s.checkpoint.Time).Milliseconds() > rules.tombstones {
			return cluster.Fatalf("restoring topic %s took longer than its delete.retention.ms, so deletes may have been missed; raise that", s.changelog.Topic)
		}
	}
	if status.ToRestore > 0 {
		w.log.Info().Int("task", w.index).Int64("offsets", status.ToRestore).Stringer("took", time.Since(began).Round(time.Millisecond)).Msg("Restored")
	}
	return nil
}

// examine keeps a shelf only if the rest of the changelog is sure to make it right. It returns that one's end.
func (w *worker) examine(s *shelf) (end int64, err error) {
	start, end, err := w.cluster.Bounds(w.running, s.changelog)
	if err != nil {
		return 0, err
	}
	s.checkpoint = disk.Checkpoint{Topic: w.cluster.Topic(s.changelog.Topic).ID, Offset: start, Time: time.Now()}
	stored, err := s.Checkpoint()
	if stored == nil {
		return end, w.diskError(err)
	}
	// Compaction removes old tombstones, and a shelf that missed one would bring its key back.
	rules, _ := w.rulesOf(s.changelog.Topic)
	fresh := time.Since(stored.Time).Milliseconds() < rules.tombstones/2
	switch {
	case stored.Topic == s.checkpoint.Topic && stored.Offset == end:
		s.checkpoint.Offset = end
	case stored.Topic == s.checkpoint.Topic && start <= stored.Offset && stored.Offset < end && fresh:
		s.checkpoint = *stored
	default:
		w.log.Info().Int("task", w.index).Str("step", s.step).Msg("The state on disk is stale; restoring it whole")
		err = w.diskError(s.Clear())
	}
	return end, err
}
