package kafkaio

import (
	"errors"
	"fmt"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/fetch"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/prefetch"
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
	keys               [prefetch.Batch]string
	foreseen           int   // the records ahead that the task has been told of
	delivered          int64 // its position at the last delivery
}

func (f *feed) position() int64 {
	if f.cursor == nil {
		return f.delivered
	}
	return f.cursor.Position()
}

func (f *feed) moved() bool { return f.position() != f.delivered }

// foresee tells the task of the keys to come, where that helps.
func (f *feed) foresee() {
	if f.foreseen--; f.foreseen <= 0 && f.intake.Foresees() {
		f.foreseen = len(f.keys)
		f.intake.Foresee(f.cursor.Upcoming(f.keys[:]))
		clear(f.keys[:]) // or they would pin a fetch
	}
}

func (f *feed) latest() int64 {
	if f.intake == nil {
		return progress.Start
	}
	return f.intake.Latest
}

// shufflesOf returns the shuffle partitions that a task reads.
func (s *session) shufflesOf(task int) (partitions []cluster.Partition) {
	for _, step := range s.plan.Keyed {
		partitions = append(partitions, cluster.Partition{Topic: s.names.shuffle(step.Name), Index: int32(task)})
	}
	return partitions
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
			process: func(r *wire.Record) error {
				return w.task.Receive(&topology.Parcel{Step: step.Name, To: w.index, Parcel: wire.Parcel{Data: r.Value}})
			},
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
