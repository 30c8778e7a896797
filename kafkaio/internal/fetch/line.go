package fetch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
)

const (
	shortWait = time.Millisecond
	// A trickle of records is fetched from all brokers on one beat, as each request costs more than they do.
	// A small transaction and its rest fit in one beat, so what the next brings can commit at once.
	trickleBeat  = 6 * time.Millisecond
	trickleBytes = 64 << 10
)

// ErrGone is the error for offsets that the partition no longer has.
var ErrGone = errors.New("the records are gone")

// A line fetches from one broker.
type line struct {
	*Fetcher
	broker int32
	bell   cluster.Bell
	// wait is what the next request allows the broker. It is short while a cursor is left out
	// that may soon want more.
	wait time.Duration
	// quietSince is when records last came. A line that stays quiet waits longer, as each request wakes the process.
	quietSince time.Time
}

// An order is the cursors that one request is for. The first of each partition has the least offset.
type order struct {
	cursors map[cluster.Partition][]*Cursor
	names   map[[16]byte]string
	partial bool
}

func (l *line) run() {
	l.quietSince = time.Now()
	for failures := 0; l.ctx.Err() == nil; {
		req, o := l.request()
		if req == nil {
			l.bell.Wait(l.ctx)
			continue
		}
		began := time.Now()
		resp, err := req.RequestWith(l.ctx, l.cluster.Broker(int(l.broker)))
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		size := 0
		if err == nil {
			size, err = l.deliver(resp, o)
		}
		if size > 0 {
			l.quietSince = began
		}
		if err != nil {
			failures++
			l.recover(o, failures, size > 0, err)
			continue
		}
		if failures = 0; size > 0 && size < trickleBytes && !o.partial {
			cluster.Sleep(l.ctx, trickleBeat-time.Duration(began.UnixNano())%trickleBeat-time.Since(began))
		}
	}
}

func (l *line) request() (*kmsg.FetchRequest, *order) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o := &order{cursors: map[cluster.Partition][]*Cursor{}, names: map[[16]byte]string{}}
	for _, c := range l.cursors {
		switch same := o.cursors[c.Partition]; {
		case c.leader.Broker != l.broker || c.err != nil || c.next >= c.limit:
		case !l.hungry(c):
			o.partial = true
		case len(same) > 0 && c.next < same[0].next:
			o.cursors[c.Partition] = slices.Insert(same, 0, c)
		default:
			o.cursors[c.Partition] = append(same, c)
		}
	}
	if len(o.cursors) == 0 {
		return nil, nil
	}
	req := kmsg.NewPtrFetchRequest()
	req.IsolationLevel, req.MinBytes, req.MaxBytes, req.SessionEpoch = 1, 1, responseBytes, -1
	l.wait = min(2*max(l.wait, shortWait), l.maxWait+min(time.Since(l.quietSince)/20, 4*l.maxWait))
	req.MaxWaitMillis = int32(l.wait.Milliseconds())
	// The maps' random order is what gives each partition its turn at a full answer.
	for topic, partitions := range cluster.ByTopic(slices.Collect(maps.Keys(o.cursors))) {
		t := kmsg.FetchRequestTopic{Topic: topic, TopicID: l.cluster.Topic(topic).ID}
		for _, p := range partitions {
			c, ask := o.cursors[p][0], kmsg.NewFetchRequestTopicPartition()
			ask.Partition, ask.FetchOffset, ask.PartitionMaxBytes = p.Index, c.next, int32(l.share())
			ask.CurrentLeaderEpoch, ask.LastFetchedEpoch = c.leader.Epoch, c.lastEpoch
			t.Partitions = append(t.Partitions, ask)
		}
		req.Topics, o.names[t.TopicID] = append(req.Topics, t), topic
	}
	return req, o
}

// deliver returns the bytes that came, and the last error of any partition that is worth another try.
func (l *line) deliver(resp *kmsg.FetchResponse, o *order) (size int, passing error) {
	for _, t := range resp.Topics {
		topic := cluster.NameOf(t.Topic, t.TopicID, o.names)
		for i := range t.Partitions {
			p := &t.Partitions[i]
			cursors := o.cursors[cluster.Partition{Topic: topic, Index: p.Partition}]
			if len(cursors) == 0 {
				continue
			}
			err := kerr.ErrorForCode(p.ErrorCode)
			switch {
			case err == nil && p.DivergingEpoch.EndOffset >= 0:
				l.fail(l.gone(cursors[0], fmt.Sprintf("its log was truncated to offset %d", p.DivergingEpoch.EndOffset)), cursors[0])
			case err == nil:
				size += len(p.RecordBatches)
				l.fill(cursors, p, o.partial)
			case errors.Is(err, kerr.OffsetOutOfRange):
				l.checkRange(cursors[0])
				passing = err
			case cluster.IsPassing(err) || errors.Is(err, kerr.FencedLeaderEpoch):
				passing = fmt.Errorf("reading topic %s: %w", topic, err)
			default:
				l.fail(fmt.Errorf("reading topic %s: %w", topic, err), cursors...)
			}
		}
	}
	return size, passing
}

func (l *line) fill(cursors []*Cursor, p *kmsg.FetchResponseTopicPartition, partial bool) {
	next, epoch := batch.Span(p.RecordBatches)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range cursors {
		if next > c.next {
			c.chunks = append(c.chunks, chunk{p.RecordBatches, p.AbortedTransactions})
			c.next, c.lastEpoch, c.queued = next, epoch, c.queued+len(p.RecordBatches)
			c.news.Store(true)
			if partial || !l.hungry(c) {
				l.wait = shortWait
			}
		}
		if c.stable.Swap(p.LastStableOffset) != p.LastStableOffset || c.news.Load() {
			c.bell.Ring()
		}
	}
}

// checkRange makes sure that an offset is out of range, as a new leader can say so in error.
func (l *line) checkRange(c *Cursor) {
	start, end, err := l.cluster.Bounds(l.ctx, c.Partition)
	if err == nil && (c.next < start || c.next > end) {
		err = l.gone(c, fmt.Sprintf("it now holds offsets %d to %d", start, end))
	}
	if err != nil {
		l.fail(err, c)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	c.lastEpoch = -1
}

func (l *line) gone(c *Cursor, why string) error {
	return cluster.Fatalf("topic %s, partition %d, is to be read from offset %d, but %w: %s", c.Topic, c.Index, c.next, ErrGone, why)
}

// recover looks for the leaders again. It does not pause while other partitions have records to give.
func (l *line) recover(o *order, failures int, busy bool, cause error) {
	if !busy {
		l.cluster.Pause(l.ctx, failures, cause)
	}
	byTopic := cluster.ByTopic(slices.Concat(slices.Collect(maps.Values(o.cursors))...))
	err := l.cluster.Relocate(l.ctx, slices.Collect(maps.Keys(byTopic))...)
	for _, cursors := range byTopic {
		if err != nil {
			l.fail(err, cursors...)
		}
		l.mu.Lock()
		for _, c := range cursors {
			l.place(c)
		}
		l.mu.Unlock()
	}
}
