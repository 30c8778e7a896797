package txn

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/cluster"
)

func (p *Producer) sendOffsets(ctx context.Context, offsets []cluster.Commit, membership func() Membership) error {
	if !p.cluster.ImplicitTransactions {
		if err := p.cluster.Retry(ctx, func() error { return p.addGroup(ctx) }); err != nil {
			return err
		}
	}
	// A rebalance can end between our reading the generation and the coordinator's checking it.
	// The member keeps its tasks through that, or else learns that it has not and ends the context.
	for attempt := 1; ; attempt++ {
		err := p.cluster.Retry(ctx, func() error { return p.commitOffsets(ctx, offsets, membership()) })
		if !cluster.Is(err, kerr.IllegalGeneration, kerr.RebalanceInProgress) || !p.cluster.Pause(ctx, attempt, err) {
			return err
		}
	}
}

func (p *Producer) addGroup(ctx context.Context) error {
	req := kmsg.NewPtrAddOffsetsToTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Group = p.ID, p.id, p.epoch, p.Group
	resp, err := req.RequestWith(ctx, p.cluster)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}

func (p *Producer) commitOffsets(ctx context.Context, offsets []cluster.Commit, m Membership) error {
	req := kmsg.NewPtrTxnOffsetCommitRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Group = p.ID, p.id, p.epoch, p.Group
	req.MemberID, req.InstanceID, req.Generation = m.Member, m.Instance, m.Generation
	for topic, own := range cluster.ByTopic(offsets) {
		t := kmsg.TxnOffsetCommitRequestTopic{Topic: topic, TopicID: p.cluster.Topic(topic).ID}
		for _, c := range own {
			t.Partitions = append(t.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{
				Partition: c.Index, Offset: c.Offset, LeaderEpoch: -1, Metadata: &c.Metadata,
			})
		}
		req.Topics = append(req.Topics, t)
	}
	resp, err := req.RequestWith(ctx, p.cluster)
	if err != nil {
		return err
	}
	for _, t := range resp.Topics {
		for _, answer := range t.Partitions {
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}
