package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/txn"
	"github.com/braid/braid/topology"
)

// The bounds of what waits for one transaction. As much again may be in flight, and in the outboxes.
const minTransactionBytes, maxTransactionBytes = 256 << 10, 8 << 20

// A delivery is what a task did since its last one. It commits whole or not at all.
type delivery struct {
	load    batch.Load
	offsets []cluster.Commit
	counts  []int64
}

// A shipment is the deliveries of one transaction.
type shipment struct {
	deliveries []delivery
	size       int
	// These close when the committer takes the shipment, and when it has committed.
	taken, committed chan struct{}
}

func newShipment() *shipment {
	return &shipment{taken: make(chan struct{}), committed: make(chan struct{})}
}

// A committer puts all the tasks' deliveries into one transaction after another.
type committer struct {
	*session
	writer  *batch.Writer
	bell    cluster.Bell
	busy    atomic.Bool
	breadth int // the partitions of the last transaction
	// recent has the counts since each source's failure rate was last judged.
	recent []int64

	queueMu sync.Mutex
	next    *shipment
	latest  <-chan struct{} // closes when the last delivery so far has committed
	// spent has the offsets below which shuffled and replayed records are of no more use.
	spent kadm.Offsets
}

func newCommitter(s *session) *committer {
	return &committer{
		session: s, writer: batch.NewWriter(s.compressor), bell: cluster.NewBell(), next: newShipment(),
		recent: make([]int64, len(s.plan.Counters)),
	}
}

// submit puts deliveries into one transaction, and waits while the next is full.
// The channel closes when they have committed, and all before them.
func (c *committer) submit(deliveries []delivery) (<-chan struct{}, error) {
	for {
		c.queueMu.Lock()
		s := c.next
		fits := len(deliveries) == 0 || s.size < int(c.transactionBytes.Load())
		if fits {
			for _, d := range deliveries {
				s.deliveries, s.size, c.latest = append(s.deliveries, d), s.size+d.load.Size, s.committed
			}
		}
		committed := c.latest
		c.queueMu.Unlock()
		if fits {
			c.bell.Ring()
			return committed, nil
		}
		if err := c.await(s.taken); err != nil {
			return nil, err
		}
	}
}

func (s *session) await(event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

// run commits as soon as there is work and it has rested.
func (c *committer) run(ctx context.Context) error {
	for c.bell.Wait(ctx) {
		runtime.Gosched() // the fetch that woke one task has woken others, whose deliveries should not miss this transaction
		c.queueMu.Lock()
		s, empty := c.next, len(c.next.deliveries) == 0
		if !empty {
			c.next = newShipment()
		}
		c.queueMu.Unlock()
		if empty {
			continue
		}
		c.busy.Store(true)
		close(s.taken)
		began := time.Now()
		err := c.commit(ctx, s.deliveries)
		took := time.Since(began)
		c.resize(took)
		if err != nil {
			c.update(func(status *Status) { status.Aborts++ })
			return c.blame(err)
		}
		c.update(func(status *Status) {
			status.Commits, status.CommitTime = status.Commits+1, status.CommitTime+took
			for _, d := range s.deliveries {
				addCounts(status.Counts, d.counts)
			}
			c.troubleAt = time.Time{}
		})
		s.deliveries = nil
		close(s.committed)
		c.busy.Store(false)
		c.wakeHolders()
		cluster.Sleep(ctx, c.pace.afterCommit(took, c.breadth))
	}
	return context.Cause(ctx)
}

func addCounts(sums, counts []int64) {
	for i, n := range counts {
		sums[i] += n
	}
}

func (c *committer) commit(ctx context.Context, deliveries []delivery) error {
	offsets := map[cluster.Partition]cluster.Commit{}
	for _, d := range deliveries {
		if err := c.writer.Absorb(d.load); err != nil {
			return err
		}
		for _, commit := range d.offsets {
			offsets[commit.Partition] = commit
		}
		addCounts(c.recent, d.counts)
	}
	if err := c.judgeFailures(); err != nil {
		return err
	}
	batches, written := c.writer.Close(), map[cluster.Partition]bool{}
	for _, b := range batches {
		written[b.Partition] = true
	}
	c.breadth = len(written)
	if err := c.producer.Commit(ctx, batches, slices.Collect(maps.Values(offsets)), c.member.Membership); err != nil {
		return err
	}
	c.queueMu.Lock()
	defer c.queueMu.Unlock()
	for p, commit := range offsets {
		if c.names.internal(p.Topic) {
			c.spent.Add(kadm.Offset{Topic: p.Topic, Partition: p.Index, At: commit.Offset})
		}
	}
	return nil
}

func (c *committer) resize(took time.Duration) {
	switch size := c.transactionBytes.Load(); {
	case took > c.settings.SessionTimeout/3:
		c.transactionBytes.Store(max(size/4, minTransactionBytes))
	case took < c.settings.SessionTimeout/20:
		c.transactionBytes.Store(min(size+size/4, maxTransactionBytes))
	}
}

// judgeFailures stops a job that would otherwise drain a whole input into its dead letters.
func (c *committer) judgeFailures() error {
	const enough = 1000
	for i, counter := range c.plan.Counters {
		if counter.Kind != topology.Read || c.recent[i] < enough {
			continue
		}
		read, failed := &c.recent[i], &c.recent[i+int(topology.Failed-topology.Read)]
		if float64(*failed) > c.settings.MaxFailureRate*float64(*read) {
			return cluster.Fatalf("%d of the last %d records of source %q failed, as the warnings above tell. Is its format or type wrong? "+
				"To send them to the dead letters all the same, use --max-failure-rate 1", *failed, *read, counter.Step)
		}
		*read, *failed = 0, 0
	}
	return nil
}

// blame names the sink whose write the broker refused.
func (c *committer) blame(err error) error {
	if refusal, ok := errors.AsType[*txn.Refusal](err); ok && cluster.IsFatal(err) {
		if i := slices.IndexFunc(c.plan.Steps, func(s topology.Step) bool { return s.Topic == refusal.Topic }); i >= 0 {
			return fmt.Errorf("step %q: %w", c.plan.Steps[i].Name, err)
		}
	}
	return err
}

// purge deletes the shuffled and replayed records that have been committed past.
func (s *session) purge(ctx context.Context) {
	c := s.committer
	c.queueMu.Lock()
	spent := c.spent
	c.spent = nil
	c.queueMu.Unlock()
	results, err := s.cluster.Admin.DeleteRecords(ctx, spent)
	if err = errors.Join(err, results.Error()); err != nil && ctx.Err() == nil {
		s.troubleLog.Warn().Err(err).Msg("Could not delete shuffled records that have been processed")
	}
}
