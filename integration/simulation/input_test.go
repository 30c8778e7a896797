package simulation

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/simulation/testbed"
)

// An input is a topic that the history writes to, and tells the model of.
type input struct {
	*step
	partitions int32
	place      kgo.TopicPartitioner
}

func (h *history) createInputs() {
	for _, s := range h.program.steps {
		if s.kind != kindSource && !s.hasTable() {
			continue
		}
		hasher := pick(h.feeding, nil, nil, kgo.SaramaHasher(crc32.ChecksumIEEE)) // Java's needs no shuffle
		in := &input{s, 1 + h.feeding.Int32N(4), kgo.StickyKeyPartitioner(hasher).ForTopic(s.name)}
		testbed.Check(h.cluster.CreateTopic(s.name, in.partitions, nil))
		if s.kind == kindSource {
			h.sources = append(h.sources, in)
		} else {
			h.write(in, h.feeding.IntN(20))
		}
	}
}

// write appends some events, and among them records that do not decode or are aborted.
func (h *history) write(in *input, n int) {
	r := h.feeding
	var records []*kgo.Record
	var tell []func()
	for range n {
		h.clock += 2 * r.Int64N(20)
		e := event{Key: fmt.Sprint("k", r.IntN(8)), Sum: r.Uint32(), Time: h.clock - 2*r.Int64N(disorder.Milliseconds()/2+1)}
		record := &kgo.Record{Topic: in.name, Key: []byte(e.Key), Timestamp: time.UnixMilli(e.Time)}
		record.Partition = int32(in.place.Partition(record, int(in.partitions)))
		e.Lane = fmt.Sprint(in.name, "/", record.Partition)
		records, record.Value = append(records, record), testbed.Must(json.Marshal(e))
		switch name := in.name; {
		case r.IntN(30) == 0:
			if record.Value = fmt.Append(nil, "garbage ", e.Sum); in.hasTable() {
				name += "-rows"
			}
			tell = append(tell, func() { h.model.letters[name+string(record.Value)]++ })
		case in.hasTable():
			tell = append(tell, func() { h.model.load(in.step, e) })
		default:
			tell = append(tell, func() { h.model.emit(in.out[0], e) })
		}
	}
	switch r.IntN(25) {
	case 0:
		h.cluster.Begin("feeder", records...)(kgo.TryAbort)
		return
	case 1:
		h.cluster.Begin("feeder", records...)(kgo.TryCommit)
	default:
		h.cluster.Write(records...)
	}
	for _, f := range tell {
		f()
	}
}

// feed writes the sources' events in bursts, with pauses between them.
func (h *history) feed(pause time.Duration) {
	for range 4 + h.feeding.IntN(10) {
		in := pick(h.feeding, h.sources...)
		if !h.program.timed && h.feeding.IntN(30) == 0 { // the first events of a new partition could be late
			in.partitions++
			h.cluster.Grow(in.name, in.partitions)
		}
		h.write(in, 1+h.feeding.IntN(pick(h.feeding, 5, 40)))
		time.Sleep(between(h.feeding, pause))
	}
}

// observe reads what the job has committed.
func (h *history) observe() outcome {
	got := newOutcome()
	for _, topic := range h.plan.Outputs {
		for _, r := range h.cluster.Read(topic) {
			var e event
			testbed.Check(json.Unmarshal(r.Value, &e))
			got.lanes[string(r.Key)] = append(got.lanes[string(r.Key)], e)
		}
	}
	for _, r := range h.cluster.Read(jobID + "-dead-letters") {
		step, e := "", event{}
		for _, header := range r.Headers {
			if header.Key == "braid.step" {
				step = string(header.Value)
			}
		}
		if json.Unmarshal(r.Value, &e) == nil {
			got.letters[fmt.Sprint(step, e)]++
		} else {
			got.letters[step+string(r.Value)]++
		}
	}
	return got
}
