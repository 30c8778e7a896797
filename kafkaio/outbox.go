package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// An outbox is a task's [topology.Host]. It turns all that the task makes into batches.
type outbox struct {
	worker  *worker
	writer  *batch.Writer
	outputs map[string]*output
	// shuffles says that it has taken a parcel, and viaKafka that the crew could not.
	shuffles, viaKafka bool
}

func newOutbox(w *worker) *outbox {
	return &outbox{worker: w, writer: batch.NewWriter(w.compressor), outputs: map[string]*output{}}
}

// internal adds one of the job's own records. They carry the time of writing, since retention goes by it.
func (o *outbox) internal(lane *batch.Lane, r *wire.Record) error {
	r.Timestamp = o.worker.now.UnixMilli()
	if err := lane.Add(r); err != nil {
		return cluster.Fatal{Err: err}
	}
	return nil
}

func (o *outbox) Shuffle(p *topology.Parcel) error {
	w := o.worker
	if o.shuffles = true; w.place != nil && w.place.Hand(p, int(w.transactionBytes.Load())) {
		return nil
	}
	return o.post(p)
}

// post writes a parcel to its step's shuffle topic.
func (o *outbox) post(p *topology.Parcel) error {
	defer p.Release()
	o.viaKafka = true
	return o.internal(o.worker.lane(o.writer, o.worker.names.shuffle(p.Step), p.To), &wire.Record{Value: p.Data})
}

func (o *outbox) Changelog(step string) state.Put {
	lane := o.worker.lane(o.writer, o.worker.names.changelog(step), o.worker.index)
	return func(key, value []byte) error { return o.internal(lane, &wire.Record{Key: key, Value: value}) }
}

func (o *outbox) Store(step string) state.Store { return o.worker.shelf(step) }

func (o *outbox) DeadLetter(l *wire.Letter) error {
	w, topic := o.worker, o.worker.names.deadLetters()
	if err := w.lane(o.writer, topic, w.index%w.layout.sizes[topic]).Add(l.Pack(w.now.UnixMilli())); err != nil {
		return topology.Reject(err)
	}
	w.letterLog.Warn().Str("step", l.Step).Str("topic", l.Topic).Int32("partition", l.Partition).Int64("offset", l.Offset).
		Str("reason", l.Reason).Msg("A record goes to " + topic)
	return nil
}

func (o *outbox) Backoff(cause error, attempt int) error {
	w := o.worker
	w.report(Retrying, w.task.StepMarks())
	w.troubleLog.Warn().Err(cause).Int("attempt", attempt).Msg("Trying a record again")
	if !cluster.Sleep(w.running, cluster.Backoff(attempt+2)) {
		return context.Canceled
	}
	w.schedule.markStale = true
	return nil
}

// maxOutputs bounds the topics that a job may choose, and so create, from what its records say.
const maxOutputs = 10_000

func (o *outbox) Output(topic string) (topology.Output, error) {
	if known := o.outputs[topic]; known != nil {
		return known, nil
	}
	w := o.worker
	if err := topology.CheckTopicName(topic); err != nil {
		return nil, err
	}
	if w.names.internal(topic) {
		return nil, topology.Rejectf("the topic that was chosen is an internal one")
	}
	if err := w.plan.CheckNotInput(topic); err != nil {
		return nil, err
	}
	if len(o.outputs) >= maxOutputs {
		return nil, topology.Rejectf("the job has chosen %d topics already, which is the limit", maxOutputs)
	}
	if _, known := w.rulesOf(topic); !known {
		if err := w.ensure(w.running, w.layout.tasks, outputTopic(topic)); err != nil {
			return nil, err
		}
	}
	rules, _ := w.rulesOf(topic)
	o.outputs[topic] = &output{o, topic, rules, make([]*batch.Lane, rules.partitions)}
	return o.outputs[topic], nil
}

// An output rejects what its topic would refuse, as the broker's refusal could only stop the job.
type output struct {
	*outbox
	topic string
	rules topicRules
	lanes []*batch.Lane
}

var errNoKey = errors.New("the record has no key, and the topic is compacted")

func (o *output) Write(r *wire.Record, partitioner topology.Partitioner) error {
	if r.Key == nil && o.rules.compacts {
		return topology.Reject(errNoKey)
	}
	const noTimestamp = -1
	if lead := r.Timestamp - o.worker.now.UnixMilli(); r.Timestamp != noTimestamp && (lead > o.rules.ahead || -lead > o.rules.behind) {
		return topology.Reject(fmt.Errorf("topic %s refuses a timestamp so far from the clock as %v", o.topic, time.UnixMilli(r.Timestamp).UTC()))
	}
	partition := partitioner.PlaceRecord(r, len(o.lanes))
	if o.lanes[partition] == nil {
		o.lanes[partition] = o.worker.lane(o.writer, o.topic, partition)
	}
	return topology.Reject(o.lanes[partition].Add(r))
}
