package fetch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology/wire"
)

// NoLimit lets a cursor read for ever.
const NoLimit = math.MaxInt64

// A Cursor reads the committed records of one partition, for one goroutine.
// It is that goroutine that decompresses and parses them.
type Cursor struct {
	cluster.Partition
	fetcher *Fetcher
	bell    cluster.Bell
	limit   int64
	reader  *batch.Reader
	head    *wire.Record

	// stable is the partition's last stable offset, or -1 before the first answer.
	stable atomic.Int64
	news   atomic.Bool // there are chunks, or an error

	// The fetcher's lock guards the rest.
	leader    cluster.Leader
	next      int64 // the offset to fetch
	lastEpoch int32 // of the last batch fetched, by which the broker notices a truncated log
	chunks    []chunk
	queued    int
	err       error
}

type chunk struct {
	data    []byte
	aborted []batch.Aborted
}

// Peek returns the next record, or nil if none has been fetched. It lasts until a Peek that follows a Pop.
func (c *Cursor) Peek() (*wire.Record, error) {
	for c.head == nil && c.reader.Offset < c.limit {
		found, err := c.reader.Next()
		switch {
		case err != nil && errors.Is(err, batch.ErrCorrupt): // fetching it again may mend it
			return nil, c.errorAt(err)
		case err != nil:
			return nil, cluster.Fatal{Err: c.errorAt(err)}
		case found && c.reader.Record.Offset < c.limit:
			c.head = &c.reader.Record
		case found:
		case !c.news.Load():
			return nil, nil
		default:
			if err := c.take(); err != nil {
				return nil, err
			}
		}
	}
	return c.head, nil
}

func (c *Cursor) errorAt(err error) error {
	return fmt.Errorf("topic %s, partition %d, offset %d: %w", c.Topic, c.Index, c.reader.Offset, err)
}

func (c *Cursor) take() error {
	f := c.fetcher
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(c.chunks) == 0 {
		return c.err
	}
	wasFull := !f.hungry(c)
	c.reader.Load(c.chunks[0].data, c.chunks[0].aborted)
	c.queued -= len(c.chunks[0].data)
	c.chunks[0] = chunk{}
	c.chunks = c.chunks[1:]
	c.news.Store(len(c.chunks) > 0 || c.err != nil)
	if wasFull {
		f.lineTo(c.leader.Broker).bell.Ring()
	}
	return nil
}

// Upcoming fills keys with those of some of the records after the one that Peek returned. They last as that does.
func (c *Cursor) Upcoming(keys []string) []string { return c.reader.Upcoming(keys) }

// Pop moves past the record that Peek returned.
func (c *Cursor) Pop() { c.head = nil }

// Position returns the offset from which a new cursor would go on.
func (c *Cursor) Position() int64 {
	if c.head != nil {
		return c.head.Offset
	}
	return min(c.reader.Offset, c.limit)
}

// Behind reports whether the partition has, or may have, committed records that have not been read.
func (c *Cursor) Behind() bool {
	stable := c.stable.Load()
	return c.Position() < c.limit && (stable < 0 || c.Position() < stable)
}

// Lag returns the offsets that were still to read at the last fetch.
func (c *Cursor) Lag() int64 { return max(0, c.stable.Load()-c.Position()) }

// Close stops the fetching.
func (c *Cursor) Close() { c.fetcher.remove(c) }

// Read visits the committed records from one offset up to another. It waits for any transaction
// that is open below the end.
func (f *Fetcher) Read(ctx context.Context, p cluster.Partition, from, end int64, visit func(*wire.Record) error) error {
	if from >= end {
		return nil
	}
	bell := cluster.NewBell()
	c := f.Open(p, from, end, bell)
	defer c.Close()
	for {
		r, err := c.Peek()
		switch {
		case err != nil:
			return err
		case r != nil:
			if err := visit(r); err != nil {
				return err
			}
			c.Pop()
		case c.Position() >= end:
			return nil
		case !bell.Wait(ctx):
			return context.Cause(ctx)
		}
	}
}
