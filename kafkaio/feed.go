package kafkaio

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/fetch"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

// A feed is one partition that a task reads.
type feed struct {
	cluster.Partition
	name               string // of its source or step
	shuffle, broadcast bool
	waitsFor           []*topology.Origin
	cursor             *fetch.Cursor    // nil while it waits
	intake             *topology.Intake // nil unless a source reads it
	process            func(*wire.Record) error
	delivered          int64 // its position at the last delivery
}

func (f *feed) position() int64 {
	if f.cursor == nil {
		return f.delivered
	}
	return f.cursor.Position()
}

func (f *feed) moved() bool { return f.position() != f.delivered }

func (f *feed) latest() int64 {
	if f.intake == nil {
		return progress.Start
	}
	return f.intake.Latest
}

func (w *worker) listFeeds() {
	add := func(topic *cluster.Topic, like feed) {
		for _, p := range topic.Partitions() {
			if like.broadcast || int(p.Index)%w.layout.tasks == w.index {
				like.Partition = p
				w.feeds = append(w.feeds, new(like))
			}
		}
	}
	for _, step := range w.plan.Keyed {
		w.feeds = append(w.feeds, &feed{
			Partition: cluster.Partition{Topic: w.names.shuffle(step.Name), Index: int32(w.index)}, name: step.Name, shuffle: true,
			process: func(r *wire.Record) error { return w.task.Receive(step.Name, r.Value) },
		})
	}
	if w.layout.replay != nil {
		add(w.layout.replay, feed{name: "replay", process: w.replay})
	}
	for _, in := range w.layout.inputs {
		add(in.Topic, feed{name: in.origin.Name, broadcast: in.origin.Broadcast, waitsFor: in.origin.WaitsFor})
	}
}

func (w *worker) replay(r *wire.Record) error {
	letter, err := wire.OpenLetter(r)
	if err != nil {
		return cluster.Fatalf("topic %s, partition %d, offset %d: %w", r.Topic, r.Partition, r.Offset, err)
	}
	return w.task.Replay(letter)
}

func (w *worker) startFeed(f *feed) {
	limit := int64(fetch.NoLimit)
	if w.settings.UntilEnd && !f.shuffle {
		limit = w.ends[f.Partition]
	}
	f.cursor = w.fetcher.Open(f.Partition, f.delivered, limit, w.bell)
}

func (w *worker) closeFeeds() {
	for _, f := range w.feeds {
		if f.cursor != nil {
			f.cursor.Close()
		}
	}
}

func (f *feed) peek() (*wire.Record, error) {
	r, err := f.cursor.Peek()
	if err != nil && errors.Is(err, fetch.ErrGone) {
		err = fmt.Errorf("%w. %s", err, f.gapAdvice())
	}
	return r, err
}

func (f *feed) gapAdvice() string {
	if f.broadcast { // its position is not the group's
		return resetAdvice
	}
	return "To go on without those records, move the group's offsets with kafka-consumer-groups. " + resetAdvice
}

// The stride doubles while a stretch of work is short, so a slow function never delays a commit for long.
const maxStride, shortStretch = 2048, 2 * time.Millisecond

// read processes a stretch of records. It reports whether more are at hand, and whether more are on their way.
func (w *worker) read() (more, behind bool, err error) {
	// Shuffled records come first: they are further along, and event time waits for them.
	for _, f := range w.feeds {
		if f.intake != nil {
			break
		}
		r, err := f.peek()
		if err != nil {
			return false, false, err
		}
		if r != nil {
			defer f.cursor.Pop()
			return true, false, f.process(r)
		}
		if f.cursor.Behind() {
			return false, true, nil
		}
	}
	more, behind, err = w.readInputs()
	if time.Since(w.now) > shortStretch {
		w.stride = max(1, w.stride/4)
	} else if more {
		w.stride = min(2*w.stride, maxStride)
	}
	return more, behind, err
}

// readInputs merges the input partitions by timestamp. It waits for one that has a backlog, but not
// for one that is empty.
func (w *worker) readInputs() (more, behind bool, err error) {
	w.merge = w.merge[:0]
	for _, f := range w.feeds {
		if f.intake == nil || f.cursor == nil {
			continue
		}
		if r, err := f.peek(); r != nil {
			w.merge = append(w.merge, head{f, r})
		} else if err != nil || f.cursor.Behind() {
			return false, true, err
		}
	}
	if w.merge.order(); w.givesWay() {
		return false, true, nil
	}
	for n, limit := 0, w.share(int(w.transactionBytes.Load())); len(w.merge) > 0; n++ {
		if n == w.stride || n%16 == 1 && w.gathered() >= limit {
			return true, false, nil
		}
		first := &w.merge[0]
		if err := first.intake.Process(first.record); err != nil {
			return false, false, err
		}
		first.cursor.Pop()
		if first.record, err = first.peek(); first.record == nil {
			return len(w.merge) > 1, first.cursor.Behind(), err
		}
		w.merge.sink(0)
	}
	return false, false, nil
}

// givesWay reports whether to leave the cores to tasks that are further back in time. A task that runs
// ahead piles up state that waits for what those have yet to shuffle to it.
func (w *worker) givesWay() bool {
	if len(w.merge) == 0 || !w.outbox.shuffles {
		return false
	}
	place := standing{w.merge[0].record.Timestamp, w.now}
	w.standing.Store(&place)
	if w.task.Weight() < w.stateBudget()/8 {
		return false
	}
	behind := 0
	w.eachWorker(func(other *worker) {
		if s := other.standing.Load(); s != nil && s.timestamp < place.timestamp && w.now.Sub(s.seen) < w.pace.fetch {
			behind++
		}
	})
	w.yielding = behind >= 2*runtime.GOMAXPROCS(0)
	return w.yielding
}

// A standing is where in its inputs a task was when it last had a record at hand.
type standing struct {
	timestamp int64
	seen      time.Time
}

// A merge is a heap of the feeds that have a record at hand, earliest first.
// container/heap would cost an interface call for each comparison.
type merge []head

type head struct {
	*feed
	record *wire.Record
}

func (m merge) order() {
	for i := len(m)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
}

func (m merge) sink(i int) {
	for child := 2*i + 1; child < len(m); i, child = child, 2*child+1 {
		if child+1 < len(m) && m[child+1].record.Timestamp < m[child].record.Timestamp {
			child++
		}
		if m[i].record.Timestamp <= m[child].record.Timestamp {
			return
		}
		m[i], m[child] = m[child], m[i]
	}
}
