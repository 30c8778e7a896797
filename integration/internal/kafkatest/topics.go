package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Client returns a client that lasts as long as the test. Being new, it knows no stale topic.
func (c *Cluster) Client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	cl, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(-1),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }), kgo.FetchMaxWait(100 * time.Millisecond),
		// These are short so that a paused broker holds up the job under test, more than the test itself.
		kgo.RequestTimeoutOverhead(3 * time.Second), kgo.ProduceRequestTimeout(3 * time.Second),
	}, options...)...)
	Must(t, err)
	t.Cleanup(cl.Close)
	return cl
}

// Admin returns a new administrative client.
func (c *Cluster) Admin(t *testing.T) *kadm.Client {
	t.Helper()
	return kadm.NewClient(c.Client(t))
}

// Claim gives the test sole use of topics with fixed names, such as an example's. They do not exist
// when it returns. A test claims once.
func (c *Cluster) Claim(t *testing.T, topics ...string) {
	t.Helper()
	for _, topic := range slices.Sorted(slices.Values(topics)) {
		claim, _ := c.claims.LoadOrStore(topic, new(sync.Mutex))
		claim.(*sync.Mutex).Lock()
		t.Cleanup(claim.(*sync.Mutex).Unlock)
	}
	c.Delete(t, topics...)
}

// Create makes topics and waits until they can be used.
func (c *Cluster) Create(t *testing.T, partitions int32, topics ...string) {
	t.Helper()
	c.CreateWith(t, partitions, nil, topics...)
}

// CreateWith is Create with the topics' configuration.
func (c *Cluster) CreateWith(t *testing.T, partitions int32, config map[string]string, topics ...string) {
	t.Helper()
	values := map[string]*string{}
	for name, value := range config {
		values[name] = &value
	}
	created, err := c.Admin(t).CreateTopics(t.Context(), partitions, -1, values, topics...)
	Must(t, err, created.Error())
	for _, topic := range topics {
		c.Bounds(t, topic)
	}
}

// Delete removes those of the topics that exist, and waits until they are gone.
func (c *Cluster) Delete(t *testing.T, topics ...string) {
	t.Helper()
	deleted, err := c.Admin(t).DeleteTopics(t.Context(), topics...)
	Must(t, err)
	for _, d := range deleted {
		if !errors.Is(d.Err, kerr.UnknownTopicOrPartition) {
			Must(t, d.Err)
		}
	}
	Eventually(t, func() error {
		if slices.ContainsFunc(c.Topics(t), func(topic string) bool { return slices.Contains(topics, topic) }) {
			return fmt.Errorf("one of %v still exists", topics)
		}
		return nil
	})
}

// Topics lists the cluster's topics.
func (c *Cluster) Topics(t *testing.T) []string {
	t.Helper()
	topics, err := c.Admin(t).ListTopics(t.Context())
	Must(t, err)
	return topics.Names()
}

// Bounds returns the first offset and the high watermark of each partition of a topic.
func (c *Cluster) Bounds(t *testing.T, topic string) (starts, ends map[int32]kadm.ListedOffset) {
	t.Helper()
	adm := c.Admin(t)
	defer adm.Close()
	Eventually(t, func() error {
		first, err := adm.ListStartOffsets(t.Context(), topic)
		last, err2 := adm.ListEndOffsets(t.Context(), topic)
		if starts, ends = first[topic], last[topic]; len(ends) == 0 || errors.Join(err, err2, first.Error(), last.Error()) != nil {
			return errors.Join(fmt.Errorf("topic %s has no offsets", topic), err, err2, first.Error(), last.Error())
		}
		return nil
	})
	return starts, ends
}

// AwaitReplicas waits until every replica of every partition is in sync.
func (c *Cluster) AwaitReplicas(t *testing.T) {
	t.Helper()
	adm := c.Admin(t)
	Eventually(t, func() error {
		topics, err := adm.ListTopicsWithInternal(t.Context())
		topics.EachPartition(func(p kadm.PartitionDetail) {
			if len(p.ISR) < len(p.Replicas) {
				err = fmt.Errorf("partition %d of %s has a replica that is behind", p.Partition, p.Topic)
			}
		})
		return err
	})
}

// Write produces records and waits for the broker. They are placed as Java would place them.
func (c *Cluster) Write(t *testing.T, records ...*kgo.Record) {
	t.Helper()
	c.WriteWith(t, records)
}

// WriteWith is Write with the producer's options.
func (c *Cluster) WriteWith(t *testing.T, records []*kgo.Record, options ...kgo.Opt) {
	t.Helper()
	cl := c.Client(t, options...)
	defer cl.Close()
	Must(t, cl.ProduceSync(patient(t), records...).FirstErr())
}

// Read returns all that is committed in a topic. It waits for transactions that are open.
func (c *Cluster) Read(t *testing.T, topic string) (records []*kgo.Record) {
	t.Helper()
	c.Scan(t, topic, func(r *kgo.Record) { records = append(records, r) })
	return records
}

// Scan is Read for a large topic.
func (c *Cluster) Scan(t *testing.T, topic string, each func(*kgo.Record)) {
	t.Helper()
	starts, ends := c.Bounds(t, topic)
	for p, end := range ends {
		if end.Offset == starts[p].Offset {
			delete(ends, p)
		}
	}
	Must(t, c.consume(t, topic, func() bool { return len(ends) == 0 }, func(r *kgo.Record) {
		if !r.Attrs.IsControl() {
			each(r)
		}
		if r.Offset+1 >= ends[r.Partition].Offset {
			delete(ends, r.Partition)
		}
	}))
}

// Await returns the committed records of a topic once there are at least n.
func (c *Cluster) Await(t *testing.T, topic string, n int) (records []*kgo.Record) {
	t.Helper()
	c.Bounds(t, topic)
	err := c.consume(t, topic, func() bool { return len(records) >= n }, func(r *kgo.Record) {
		if !r.Attrs.IsControl() {
			records = append(records, r)
		}
	})
	if err != nil {
		t.Fatalf("got %d of %d records: %v", len(records), n, err)
	}
	return records
}

func (c *Cluster) consume(t *testing.T, topic string, done func() bool, each func(*kgo.Record)) error {
	t.Helper()
	cl := c.Client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer cl.Close()
	for ctx := patient(t); !done(); {
		fetches := cl.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading %s: %w", topic, err)
		}
		fetches.EachRecord(each)
	}
	return nil
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}
