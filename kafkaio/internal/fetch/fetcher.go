// Package fetch reads partitions through plain fetch requests.
//
// franz-go's consumer would hide what a stream processor most needs to know: that a partition has
// no backlog, and the exact offset that it stands at. It would also decode each record on its own
// goroutine. Here fetched bytes wait, still compressed, for the task that reads them.
package fetch

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
)

const (
	// The bytes to ask of one partition: an equal share of the budget, within these bounds.
	budget, leastShare, mostShare = 16 << 20, 64 << 10, 1 << 20
	// responseBytes bounds an answer, all of which stays in memory until its last part is read.
	responseBytes = 8 << 20
)

// A Fetcher fills cursors, with one request in flight to each broker.
type Fetcher struct {
	ctx     context.Context
	cluster *cluster.Cluster
	// maxWait is how long a broker may hold a request when there is nothing new.
	maxWait time.Duration

	mu      sync.Mutex
	cursors []*Cursor
	lines   map[int32]*line
}

// New returns a fetcher that works until the context ends. The cluster's client must have
// [batch.ClientOptions].
func New(ctx context.Context, c *cluster.Cluster, maxWait time.Duration) *Fetcher {
	return &Fetcher{ctx: ctx, cluster: c, maxWait: maxWait, lines: map[int32]*line{}}
}

// Open returns a cursor from an offset up to a limit. It rings the bell when it has news.
// A partition may have several cursors, which share fetches while they are level.
func (f *Fetcher) Open(p cluster.Partition, offset, limit int64, bell cluster.Bell) *Cursor {
	decompressor := f.cluster.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	c := &Cursor{
		Partition: p, fetcher: f, bell: bell, limit: max(limit, offset), next: offset, lastEpoch: -1,
		reader: batch.NewReader(decompressor, p.Topic, p.Index, offset),
	}
	c.stable.Store(-1)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursors = append(f.cursors, c)
	f.place(c)
	return c
}

// place hands the cursor to the line of its partition's leader.
func (f *Fetcher) place(c *Cursor) {
	c.leader = f.cluster.Topic(c.Topic).Leaders[c.Index]
	l := f.lineTo(c.leader.Broker)
	l.wait = shortWait // more cursors tend to follow, and they cannot join a request that is being held
	l.bell.Ring()
}

func (f *Fetcher) lineTo(broker int32) *line {
	if f.lines[broker] == nil {
		f.lines[broker] = &line{Fetcher: f, broker: broker, bell: cluster.NewBell()}
		go f.lines[broker].run()
	}
	return f.lines[broker]
}

func (f *Fetcher) remove(c *Cursor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursors = slices.DeleteFunc(f.cursors, func(other *Cursor) bool { return other == c })
}

func (f *Fetcher) share() int { return min(max(budget/max(1, len(f.cursors)), leastShare), mostShare) }

func (f *Fetcher) hungry(c *Cursor) bool { return c.queued < f.share()/2 }

func (f *Fetcher) fail(err error, cursors ...*Cursor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range cursors {
		c.err = err
		c.news.Store(true)
		c.bell.Ring()
	}
}
