// Package testbed runs jobs on an embedded broker, over an in-memory network that can fail.
// It is meant for a [testing/synctest] bubble. Its own requests meet no faults, so it panics if one fails.
package testbed

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// A Cluster is some brokers, and a client of theirs.
type Cluster struct {
	*kfake.Cluster
	Client  *kgo.Client
	writer  *kgo.Client
	network kfake.VirtualNetwork
}

// NewCluster starts brokers that speak version 1 or 2 of the transaction protocol.
func NewCluster(brokers, protocol int) *Cluster {
	c := new(Cluster)
	options := []kfake.Opt{
		kfake.Ports([]int{9001, 9002, 9003}[:brokers]...), kfake.ListenFn(c.listen), kfake.GroupMinSessionTimeout(time.Millisecond),
	}
	if protocol == 1 {
		options = append(options, kfake.MaxVersions(kversion.V3_7_0()))
	}
	c.Cluster = kfake.MustCluster(options...)
	c.Client, c.writer = c.NewClient(), c.newProducer()
	return c
}

// newProducer gets its id at once. franz-go would do so under a mutex, and waiting for one stops a virtual clock.
func (c *Cluster) newProducer(options ...kgo.Opt) *kgo.Client {
	client := c.NewClient(options...)
	_, _, err := client.ProducerID(context.Background())
	return Must(client, err)
}

// NewClient returns a further client, which the caller must close.
func (c *Cluster) NewClient(options ...kgo.Opt) *kgo.Client {
	return Must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.ListenAddrs()...), kgo.Dialer(c.network.DialContext), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond), kgo.DisableClientMetrics(),
		kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }),
	}, options...)...))
}

// Close stops the clients and the brokers. Their last goroutines end within [Linger].
func (c *Cluster) Close() {
	c.Client.Close()
	c.writer.Close()
	c.Cluster.Close()
}

// Check panics on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must panics on an error.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Write appends records to the partitions that they name, outside any transaction.
func (c *Cluster) Write(records ...*kgo.Record) {
	Check(c.writer.ProduceSync(context.Background(), records...).FirstErr())
}

// Begin appends records in a transaction, and returns what ends that.
func (c *Cluster) Begin(id string, records ...*kgo.Record) (end func(kgo.TransactionEndTry)) {
	client := c.newProducer(kgo.TransactionalID(id), kgo.TransactionTimeout(10*time.Minute))
	Check(client.BeginTransaction())
	Check(client.ProduceSync(context.Background(), records...).FirstErr())
	return func(commit kgo.TransactionEndTry) {
		defer client.Close()
		Check(client.EndTransaction(context.Background(), commit))
	}
}

// Read returns what a read_committed consumer would see of a topic now, partition by partition.
// It is franz-go that parses the batches, not Braid.
func (c *Cluster) Read(topic string) (records []*kgo.Record) {
	for _, p := range c.PartitionInfos(topic) {
		for offset := p.LogStartOffset; offset < p.LastStableOffset; {
			ask := kmsg.NewFetchRequestTopicPartition()
			ask.Partition, ask.FetchOffset, ask.PartitionMaxBytes = p.Partition, offset, 64<<20
			req := kmsg.NewPtrFetchRequest()
			req.IsolationLevel, req.SessionEpoch = 1, -1
			req.Topics = []kmsg.FetchRequestTopic{{Topic: topic, TopicID: c.TopicInfo(topic).TopicID, Partitions: []kmsg.FetchRequestTopicPartition{ask}}}
			resp := Must(req.RequestWith(context.Background(), c.Client.Broker(int(p.Leader))))
			fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
				Offset: offset, IsolationLevel: kgo.ReadCommitted(), Topic: topic, Partition: p.Partition,
			}, &resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
			if Check(fetched.Err); next <= offset {
				panic(fmt.Sprintf("topic %s, partition %d, has nothing at offset %d", topic, p.Partition, offset))
			}
			records, offset = append(records, fetched.Records...), next
		}
	}
	return records
}

// Evict removes an instance from its group, as its session's timing out would, but at once.
func (c *Cluster) Evict(group, instance string) {
	req := kmsg.NewPtrLeaveGroupRequest()
	req.Group, req.Members = group, []kmsg.LeaveGroupRequestMember{{InstanceID: &instance}}
	Must(req.RequestWith(context.Background(), c.Client))
}

// Grow gives a topic more partitions.
func (c *Cluster) Grow(topic string, partitions int32) {
	req := kmsg.NewPtrCreatePartitionsRequest()
	req.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: partitions}}
	Check(kerr.ErrorForCode(Must(req.RequestWith(context.Background(), c.Client)).Topics[0].ErrorCode))
	c.writer.Close() // it would refuse the new partitions until it next looked
	c.writer = c.newProducer()
}
