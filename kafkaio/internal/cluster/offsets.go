package cluster

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Commit is a group's place in a partition.
type Commit struct {
	Partition
	Offset   int64
	Metadata string
}

// Committed returns the group's commits for those of the partitions that have one.
// It waits for any transaction that has sent offsets for them to end.
func (c *Cluster) Committed(ctx context.Context, group string, partitions ...Partition) (map[Partition]Commit, error) {
	commits := map[Partition]Commit{}
	if len(partitions) == 0 {
		return commits, nil
	}
	return commits, c.Retry(ctx, func() error {
		ask := kmsg.NewOffsetFetchRequestGroup()
		ask.Group = group
		names := map[[16]byte]string{}
		for topic, indexes := range ByTopic(partitions) {
			t := kmsg.OffsetFetchRequestGroupTopic{Topic: topic, TopicID: c.Topic(topic).ID}
			for _, p := range indexes {
				t.Partitions = append(t.Partitions, p.Index)
			}
			ask.Topics, names[t.TopicID] = append(ask.Topics, t), topic
		}
		req := kmsg.NewPtrOffsetFetchRequest()
		req.Groups, req.RequireStable = []kmsg.OffsetFetchRequestGroup{ask}, true
		resp, err := req.RequestWith(ctx, c)
		if err != nil {
			return err
		}
		clear(commits)
		for _, g := range resp.Groups {
			if err := kerr.ErrorForCode(g.ErrorCode); err != nil && !Is(err, kerr.GroupIDNotFound) {
				return fmt.Errorf("reading the offsets of group %s: %w", group, err)
			}
			for _, t := range g.Topics {
				topic := NameOf(t.Topic, t.TopicID, names)
				for _, p := range t.Partitions {
					if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
						return fmt.Errorf("reading the committed offsets of topic %s: %w", topic, err)
					}
					commit := Commit{Partition: Partition{Topic: topic, Index: p.Partition}, Offset: p.Offset}
					if p.Metadata != nil {
						commit.Metadata = *p.Metadata
					}
					if p.Offset >= 0 {
						commits[commit.Partition] = commit
					}
				}
			}
		}
		return nil
	})
}

// NameOf returns the topic that a response speaks of. Newer versions give only its id.
func NameOf(name string, id [16]byte, asked map[[16]byte]string) string {
	if name == "" {
		return asked[id]
	}
	return name
}
