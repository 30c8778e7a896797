package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Topic is a snapshot of a topic's metadata.
type Topic struct {
	Name string
	// ID is zero on brokers before Kafka 2.8.
	ID      [16]byte
	Leaders []Leader // by partition
}

// A Leader is the broker that serves a partition.
type Leader struct{ Broker, Epoch int32 }

// Partitions lists the topic's partitions.
func (t *Topic) Partitions() []Partition {
	partitions := make([]Partition, len(t.Leaders))
	for i := range partitions {
		partitions[i] = Partition{Topic: t.Name, Index: int32(i)}
	}
	return partitions
}

// Topic returns what Describe last found of a topic.
func (c *Cluster) Topic(name string) *Topic {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.topics[name]
}

// Describe returns those of the topics that exist, or with no names all but Kafka's own.
// It fails if one has been recreated since it was first described.
func (c *Cluster) Describe(ctx context.Context, names ...string) (map[string]*Topic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = false
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, err := req.RequestWith(ctx, c)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	found := map[string]*Topic{}
	for _, t := range resp.Topics {
		err := kerr.ErrorForCode(t.ErrorCode)
		if t.Topic == nil || t.IsInternal || errors.Is(err, kerr.UnknownTopicOrPartition) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("topic %s: %w", *t.Topic, err)
		}
		topic := &Topic{Name: *t.Topic, ID: t.TopicID, Leaders: make([]Leader, len(t.Partitions))}
		for _, p := range t.Partitions {
			if int(p.Partition) < len(topic.Leaders) {
				topic.Leaders[p.Partition] = Leader{p.Leader, p.LeaderEpoch}
			}
		}
		switch known := c.topics[topic.Name]; {
		case known != nil && known.ID != topic.ID:
			return nil, fmt.Errorf("topic %s %w", topic.Name, errChanged)
		case known != nil && len(known.Leaders) > len(topic.Leaders):
			topic = known // this broker's view is stale
		}
		c.topics[topic.Name], found[topic.Name] = topic, topic
	}
	return found, nil
}

// Relocate finds the leaders again after a request has failed. It returns only errors that will not pass.
func (c *Cluster) Relocate(ctx context.Context, topics ...string) error {
	if _, err := c.Describe(ctx, topics...); err != nil && !IsPassing(err) {
		return err
	}
	return nil
}
