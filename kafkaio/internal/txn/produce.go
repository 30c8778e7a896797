package txn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
)

// A queue is the batches of one partition that have not been acknowledged.
type queue struct {
	cluster.Partition
	batches []batch.Batch
}

// A Refusal is a broker's answer to a batch that it will never take.
type Refusal struct {
	cluster.Partition
	Err error
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("writing to topic %s, partition %d: %v", r.Topic, r.Index, r.Err)
}

func (r *Refusal) Unwrap() error { return r.Err }

// produce empties the queues, to all their leaders at once.
func (p *Producer) produce(ctx context.Context, byPartition map[cluster.Partition]*queue) error {
	queues := slices.Collect(maps.Values(byPartition))
	if len(queues) > 0 && !p.cluster.ImplicitTransactions {
		if err := p.cluster.Retry(ctx, func() error { return p.addPartitions(ctx, queues) }); err != nil {
			return err
		}
	}
	return p.cluster.Retry(ctx, func() error {
		byLeader := map[int32][]*queue{}
		for _, q := range queues {
			leader := p.cluster.Topic(q.Topic).Leaders[q.Index].Broker
			byLeader[leader] = append(byLeader[leader], q)
		}
		var senders sync.WaitGroup
		failures := make(chan error, len(byLeader))
		for leader, own := range byLeader {
			senders.Go(func() { failures <- p.drain(ctx, leader, own) })
		}
		senders.Wait()
		close(failures)
		var passing error
		for err := range failures {
			if err != nil && !cluster.IsPassing(err) {
				return err
			} else if err != nil {
				passing = err
			}
		}
		if passing != nil {
			if err := p.cluster.Relocate(ctx, slices.Collect(maps.Keys(cluster.ByTopic(queues)))...); err != nil {
				return err
			}
		}
		return passing
	})
}

// drain sends requests of one batch for each partition. A broker serves a connection's requests
// one at a time, so having more in flight would save only the time on the wire.
func (p *Producer) drain(ctx context.Context, leader int32, queues []*queue) error {
	for {
		if queues = slices.DeleteFunc(queues, func(q *queue) bool { return len(q.batches) == 0 }); len(queues) == 0 {
			return nil
		}
		n, size := 1, len(queues[0].batches[0].Data)
		for ; n < len(queues) && size+len(queues[n].batches[0].Data) <= p.RequestBytes; n++ {
			size += len(queues[n].batches[0].Data)
		}
		if err := p.send(ctx, leader, queues[:n]); err != nil {
			return err
		}
	}
}

func (p *Producer) send(ctx context.Context, leader int32, queues []*queue) error {
	req := kmsg.NewPtrProduceRequest()
	req.TransactionID, req.Acks, req.TimeoutMillis = &p.ID, -1, int32(p.Timeout.Milliseconds())
	names, sent := map[[16]byte]string{}, make(map[cluster.Partition]*queue, len(queues))
	for topic, own := range cluster.ByTopic(queues) {
		t := kmsg.ProduceRequestTopic{Topic: topic, TopicID: p.cluster.Topic(topic).ID}
		for _, q := range own {
			t.Partitions = append(t.Partitions, kmsg.ProduceRequestTopicPartition{Partition: q.Index, Records: q.batches[0].Data})
			sent[q.Partition] = q
		}
		req.Topics, names[t.TopicID] = append(req.Topics, t), topic
	}
	resp, err := req.RequestWith(ctx, p.cluster.Broker(int(leader)))
	if err != nil {
		return fmt.Errorf("writing to broker %d: %w", leader, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var failure error
	for _, t := range resp.Topics {
		for _, answer := range t.Partitions {
			partition := cluster.Partition{Topic: cluster.NameOf(t.Topic, t.TopicID, names), Index: answer.Partition}
			q, err := sent[partition], kerr.ErrorForCode(answer.ErrorCode)
			switch {
			case q == nil:
			case err == nil || errors.Is(err, kerr.DuplicateSequenceNumber):
				if answer.BaseOffset >= 0 {
					p.ends[partition] = answer.BaseOffset + int64(q.batches[0].Records)
				}
				q.batches = q.batches[1:]
				delete(sent, partition)
			case failure == nil || !cluster.IsPassing(err):
				if answer.ErrorMessage != nil {
					err = fmt.Errorf("%w (%s)", err, *answer.ErrorMessage)
				}
				failure = &Refusal{partition, err}
			}
		}
	}
	if failure == nil && len(sent) > 0 {
		return fmt.Errorf("broker %d did not answer for every partition", leader)
	}
	return failure
}

func (p *Producer) addPartitions(ctx context.Context, queues []*queue) error {
	req := kmsg.NewPtrAddPartitionsToTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch = p.ID, p.id, p.epoch
	for topic, own := range cluster.ByTopic(queues) {
		t := kmsg.AddPartitionsToTxnRequestTopic{Topic: topic}
		for _, q := range own {
			t.Partitions = append(t.Partitions, q.Index)
		}
		req.Topics = append(req.Topics, t)
	}
	resp, err := req.RequestWith(ctx, p.cluster)
	if err != nil {
		return err
	}
	failure := kerr.ErrorForCode(resp.ErrorCode)
	for _, t := range resp.Topics {
		for _, answer := range t.Partitions {
			// The others say that they were not attempted; the one at fault says why.
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil && (failure == nil || !errors.Is(err, kerr.OperationNotAttempted)) {
				failure = &Refusal{cluster.Partition{Topic: t.Topic, Index: answer.Partition}, err}
			}
		}
	}
	return failure
}
