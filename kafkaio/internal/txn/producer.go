// Package txn writes batches and offsets in transactions, on both versions of the protocol.
//
// It keeps to one rule. After an error that may pass, it sends the same bytes with the same sequence
// again, in order. After any other the producer is spent, and a new one finds out what was committed.
package txn

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
)

// Options are a producer's.
type Options struct {
	// ID is the transactional id.
	ID      string
	Group   string
	Timeout time.Duration
	// RequestBytes bounds a produce request.
	RequestBytes int
}

// A Producer commits one transaction at a time.
type Producer struct {
	Options
	cluster   *cluster.Cluster
	id        int64
	epoch     int16
	sequences map[cluster.Partition]int32

	mu   sync.Mutex
	ends map[cluster.Partition]int64
}

// A Membership is what the group's coordinator fences a commit by.
type Membership struct {
	Member     string
	Instance   *string
	Generation int32
}

// Nobody is the membership of a commit for a group that has no members.
func Nobody() Membership { return Membership{Generation: -1} }

// Open fences any earlier producer with the id, and ends the transaction that it left open.
func Open(ctx context.Context, c *cluster.Cluster, o Options) (*Producer, error) {
	p := &Producer{Options: o, cluster: c, sequences: map[cluster.Partition]int32{}, ends: map[cluster.Partition]int64{}}
	err := c.Retry(ctx, func() error {
		req := kmsg.NewPtrInitProducerIDRequest()
		req.TransactionalID, req.TransactionTimeoutMillis = &o.ID, int32(o.Timeout.Milliseconds())
		resp, err := req.RequestWith(ctx, c)
		if err != nil {
			return err
		}
		p.id, p.epoch = resp.ProducerID, resp.ProducerEpoch
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	if err != nil {
		return nil, fmt.Errorf("starting transactions as %s: %w", o.ID, err)
	}
	return p, nil
}

// Commit writes the batches and the offsets in one transaction.
//
// The offsets go only when every batch has been acknowledged. So whoever sees them, or waits for them,
// knows that the records lie below the high watermarks. membership is asked again if the group has
// moved on to a new generation.
func (p *Producer) Commit(ctx context.Context, batches []batch.Batch, offsets []cluster.Commit, membership func() Membership) error {
	if len(batches) == 0 && len(offsets) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("a transaction took more than %v", p.Timeout))
	defer cancel()
	queues := map[cluster.Partition]*queue{}
	for _, b := range batches {
		b.Stamp(p.id, p.epoch, p.sequences[b.Partition])
		p.sequences[b.Partition] = (p.sequences[b.Partition] + b.Records) & math.MaxInt32
		if queues[b.Partition] == nil {
			queues[b.Partition] = &queue{Partition: b.Partition}
		}
		queues[b.Partition].batches = append(queues[b.Partition].batches, b)
	}
	if err := p.produce(ctx, queues); err != nil {
		return err
	}
	if len(offsets) > 0 {
		if err := p.sendOffsets(ctx, offsets, membership); err != nil {
			return fmt.Errorf("committing the offsets of group %s: %w", p.Group, err)
		}
	}
	if err := p.cluster.Retry(ctx, func() error { return p.end(ctx) }); err != nil {
		return fmt.Errorf("ending a transaction: %w", err)
	}
	return nil
}

func (p *Producer) end(ctx context.Context) error {
	req := kmsg.NewPtrEndTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Commit = p.ID, p.id, p.epoch, true
	resp, err := req.RequestWith(ctx, p.cluster)
	if err != nil {
		return err
	}
	if resp.ErrorCode == 0 && p.cluster.ImplicitTransactions { // each transaction has an epoch of its own
		p.id, p.epoch = resp.ProducerID, resp.ProducerEpoch
		clear(p.sequences)
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}

// End returns the offset after the last record that this producer wrote to a partition, or 0.
func (p *Producer) End(partition cluster.Partition) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ends[partition]
}
