// Package cluster is a connection to Kafka: its topics, their leaders and their offsets.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/braid/braid/topology/progress"
)

// A Partition is one partition of a topic.
type Partition = progress.Partition

// A Cluster is a franz-go client, and what it last learned of the topics.
type Cluster struct {
	*kgo.Client
	Admin *kadm.Client
	// ImplicitTransactions says that the second version of the transaction protocol is in use (KIP-890).
	ImplicitTransactions bool
	// Trouble is told of each error that is being retried.
	Trouble func(error)

	mu     sync.RWMutex
	topics map[string]*Topic
}

// firstProtocol has, for the requests that differ, their last versions in the first transaction protocol.
var firstProtocol = map[kmsg.Key]int16{kmsg.Produce: 11, kmsg.TxnOffsetCommit: 4, kmsg.EndTxn: 4}

// Connect reaches a broker once, and agrees on the transaction protocol.
func Connect(ctx context.Context, trouble func(error), options ...kgo.Opt) (*Cluster, error) {
	options = append([]kgo.Opt{
		kgo.ClientID("braid"), kgo.MetadataMinAge(20 * time.Millisecond), kgo.DialTimeout(5 * time.Second),
		kgo.RetryTimeout(5 * time.Second), kgo.RetryBackoffFn(Backoff),
	}, options...)
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, Fatal{err}
	}
	implicit, err := agreeOnProtocol(ctx, client)
	if err != nil {
		client.Close()
		return nil, err
	}
	if !implicit { // a request's version is what tells the broker which protocol we speak
		versions := cappedVersions(client)
		client.Close()
		if client, err = kgo.NewClient(append(options, kgo.MaxVersions(versions))...); err != nil {
			return nil, Fatal{err}
		}
	}
	return &Cluster{
		Client: client, Admin: kadm.NewClient(client), ImplicitTransactions: implicit, Trouble: trouble, topics: map[string]*Topic{},
	}, nil
}

func agreeOnProtocol(ctx context.Context, client *kgo.Client) (implicit bool, err error) {
	if err := client.Ping(ctx); err != nil {
		return false, err
	}
	resp, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, client)
	if err != nil {
		return false, err
	}
	offered := kversion.FromApiVersionsResponse(resp)
	if version, _ := offered.LookupMaxKeyVersion(kmsg.TxnOffsetCommit.Int16()); version < 3 {
		return false, Fatal{errors.New("the broker has no transactions that a consumer group can fence; Braid needs those of Kafka 2.5 or later")}
	}
	implicit = slices.ContainsFunc(resp.FinalizedFeatures, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool {
		return f.Name == "transaction.version" && f.MaxVersionLevel >= 2
	})
	for key, last := range firstProtocol {
		theirs, _ := offered.LookupMaxKeyVersion(key.Int16())
		ours, _ := maxVersions(client).LookupMaxKeyVersion(key.Int16())
		implicit = implicit && min(theirs, ours) > last
	}
	return implicit, nil
}

func maxVersions(client *kgo.Client) *kversion.Versions {
	if v, _ := client.OptValue(kgo.MaxVersions).(*kversion.Versions); v != nil {
		return v
	}
	return kversion.Stable()
}

func cappedVersions(client *kgo.Client) *kversion.Versions {
	capped := new(kversion.Versions)
	maxVersions(client).EachMaxKeyVersion(func(key, version int16) {
		if last, differs := firstProtocol[kmsg.Key(key)]; differs {
			version = min(version, last)
		}
		capped.SetMaxKeyVersion(key, version)
	})
	return capped
}

// The places in a partition that Offsets finds, besides a time in epoch milliseconds.
const (
	// End is the high watermark.
	End   = -1
	Start = -2
)

// Offsets lists the offset of a place in each partition. For a time with no record after it, that is -1.
func (c *Cluster) Offsets(ctx context.Context, place int64, partitions ...Partition) (map[Partition]int64, error) {
	offsets := make(map[Partition]int64, len(partitions))
	if len(partitions) == 0 {
		return offsets, nil
	}
	return offsets, c.Retry(ctx, func() error {
		req := kmsg.NewPtrListOffsetsRequest()
		for topic, indexes := range ByTopic(partitions) {
			t := kmsg.ListOffsetsRequestTopic{Topic: topic}
			for _, p := range indexes {
				t.Partitions = append(t.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Index, Timestamp: place, CurrentLeaderEpoch: -1})
			}
			req.Topics = append(req.Topics, t)
		}
		resp, err := req.RequestWith(ctx, c)
		if err != nil {
			return err
		}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return fmt.Errorf("listing the offsets of topic %s: %w", t.Topic, err)
				}
				offsets[Partition{Topic: t.Topic, Index: p.Partition}] = p.Offset
			}
		}
		if len(offsets) < len(partitions) {
			return errors.New("the broker did not list every partition's offset")
		}
		return nil
	})
}

// Bounds returns a partition's first offset and its high watermark.
func (c *Cluster) Bounds(ctx context.Context, p Partition) (start, end int64, err error) {
	starts, err := c.Offsets(ctx, Start, p)
	if err != nil {
		return 0, 0, err
	}
	ends, err := c.Offsets(ctx, End, p)
	return starts[p], ends[p], err
}

// ByTopic groups things by their topic, as every request does.
func ByTopic[T interface{ TopicName() string }](things []T) map[string][]T {
	groups := map[string][]T{}
	for _, thing := range things {
		topic := thing.TopicName()
		groups[topic] = append(groups[topic], thing)
	}
	return groups
}
