package kafkaio

import (
	"context"
	"fmt"
	"time"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/txn"
	"github.com/braid/braid/topology/wire"
)

// DeadLetters visits the job's dead letters. A letter's bytes last until the call returns.
func (s *Service) DeadLetters(ctx context.Context, each func(l *wire.Letter, replayed bool)) error {
	l, err := s.link(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	return l.readLetters(ctx, func(_ *wire.Record, letter *wire.Letter, replayed bool) error {
		each(letter, replayed)
		return nil
	})
}

// readLetters tells which letters have been replayed by the offsets of a group that only replays use.
func (l *link) readLetters(ctx context.Context, visit func(r *wire.Record, l *wire.Letter, replayed bool) error) error {
	topic := l.names.deadLetters()
	found, err := l.describe(ctx, topic)
	if err != nil {
		return l.explain(err)
	} else if found[topic] == nil {
		return fmt.Errorf("there is no topic %s: no job with the id %s has run on this cluster", topic, l.settings.ID)
	}
	replayed, err := l.cluster.Committed(ctx, l.names.replay(), found[topic].Partitions()...)
	if err != nil {
		return l.explain(err)
	}
	for _, p := range found[topic].Partitions() {
		err := l.readAll(ctx, p, func(r *wire.Record) error {
			letter, err := wire.OpenLetter(r)
			if err != nil {
				return fmt.Errorf("topic %s, partition %d, offset %d: %w", topic, p.Index, r.Offset, err)
			}
			return visit(r, letter, r.Offset < replayed[p].Offset)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Replay hands the dead letters that have not been replayed yet back to the job, once, through a topic
// of its own. Letters that hold only a position are passed over. A running job notices within seconds.
func (s *Service) Replay(ctx context.Context) (replayed int, err error) {
	l, err := s.link(ctx)
	if err != nil {
		return 0, err
	}
	defer l.close()
	// Opening the producer fences any other replay, so the offsets that are read next stay true.
	producer, err := l.producer(ctx, "replay", s.names.replay())
	if err != nil {
		return 0, s.explain(err)
	}
	r := &replayer{link: l, producer: producer, writer: batch.NewWriter(s.compressor), offsets: map[int32]int64{}}
	if err = l.readLetters(ctx, func(record *wire.Record, letter *wire.Letter, done bool) error {
		if done || letter.Encoding == wire.Omitted {
			return nil
		}
		return r.add(ctx, record, letter)
	}); err == nil {
		err = r.commit(ctx)
	}
	return r.committed, err
}

type replayer struct {
	*link
	producer           *txn.Producer
	writer             *batch.Writer
	tasks              int
	offsets            map[int32]int64
	pending, committed int
}

func (r *replayer) add(ctx context.Context, record *wire.Record, letter *wire.Letter) error {
	if r.tasks == 0 {
		if err := r.open(ctx); err != nil {
			return r.explain(err)
		}
	}
	for task := range r.tasks {
		if letter.Broadcast || task == int(letter.Partition)%r.tasks {
			if err := r.lane(r.writer, r.names.replay(), task).Add(letter.Pack(time.Now().UnixMilli())); err != nil {
				return err
			}
		}
	}
	r.offsets[record.Partition] = record.Offset + 1
	if r.pending++; r.writer.Size() < maxTransactionBytes/4 {
		return nil
	}
	return r.commit(ctx)
}

func (r *replayer) open(ctx context.Context) error {
	found, err := r.describe(ctx, r.names.meta())
	if err != nil {
		return err
	} else if len(found) == 0 {
		return fmt.Errorf("there is no topic %s: start the job first", r.names.meta())
	}
	m, err := r.readMeta(ctx)
	if err != nil {
		return err
	}
	r.tasks = max(1, m.Tasks)
	return r.ensure(ctx, r.tasks, r.names.replayTopic())
}

func (r *replayer) commit(ctx context.Context) error {
	var offsets []cluster.Commit
	for partition, offset := range r.offsets {
		offsets = append(offsets, cluster.Commit{Partition: cluster.Partition{Topic: r.names.deadLetters(), Index: partition}, Offset: offset})
	}
	err := r.producer.Commit(ctx, r.writer.Close(), offsets, txn.Nobody)
	if err == nil {
		r.committed, r.pending = r.committed+r.pending, 0
	}
	return err
}
