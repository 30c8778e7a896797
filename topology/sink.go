package topology

import (
	"reflect"
	"slices"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/wire"
)

// A Partitioner is a Kafka client's rule for placing a key.
type Partitioner = wire.Partitioner

// The default rules of the common clients. A record with no key follows its input partition.
const (
	Java       = wire.Java
	Librdkafka = wire.Librdkafka
	Sarama     = wire.Sarama
)

// A Sink is a step that writes to Kafka.
type Sink struct {
	node        *node
	partitioner Partitioner
	// sameFormat has the sources whose bytes it can write as they are.
	sameFormat []*node
}

// Named names the sink, for graphs, metrics and dead letters.
func (s *Sink) Named(name string) *Sink {
	s.node.name = name
	return s
}

// PartitionedLike places keys as that client does. The default is [Java].
func (s *Sink) PartitionedLike(p Partitioner) *Sink {
	s.partitioner = p
	return s
}

// Sink writes the stream to a topic. A value that no step changed, going out in the format that it
// came in, goes out as its original bytes.
func (s Stream[T]) Sink(topic string, codec codecs.Codec[T]) *Sink {
	sink := s.sink(codec, func(*Task, T) (string, error) { return topic, nil })
	if sink.node.topic = topic; topic == "" {
		s.port.node.graph.problemf("a sink has no topic")
	}
	return sink
}

// SinkTo writes each record to the topic that a function names. A record that is sent to one of the
// job's inputs or internal topics becomes a dead letter, and so does a tombstone, which has no
// value to go by: see [Stream.SinkByRecord].
func (s Stream[T]) SinkTo(topic func(Record, T) (string, error), codec codecs.Codec[T]) *Sink {
	return s.sink(codec, func(t *Task, v T) (string, error) {
		if t.current.tombstone {
			return "", Rejectf("a tombstone has no value to choose its topic by")
		}
		return topic(Record{t}, v)
	})
}

// SinkByRecord is [Stream.SinkTo] by key, headers or topic, so it routes tombstones too.
func (s Stream[T]) SinkByRecord(topic func(Record) (string, error), codec codecs.Codec[T]) *Sink {
	return s.sink(codec, func(t *Task, _ T) (string, error) { return topic(Record{t}) })
}

func (s Stream[T]) sink(codec codecs.Codec[T], topic func(*Task, T) (string, error)) *Sink {
	sink := &Sink{node: s.port.node.graph.add("sink", "")}
	sink.node.checks = append(sink.node.checks, func() error {
		sink.sameFormat = readingAs(sink.node.graph.plan, codec) // now, as a codec's caches change once tasks run
		return codecs.CheckWrite(codec)
	})
	s.port.feed(sink.node, func(in *inlet[T]) func(T) {
		w := &writer[T]{
			Sink: sink, in: in, coder: newCoder(codec, false), topicOf: topic, written: in.task.counterOf(sink.node, Written),
			buffer: []byte{},
		}
		return func(v T) {
			in.enter()
			for attempt := 1; ; attempt++ {
				if err := w.write(v); err == nil || !in.judge(v, err, Unwritable, attempt) {
					return
				}
			}
		}
	})
	return sink
}

// A writer is a sink in one task.
type writer[T any] struct {
	*Sink
	in *inlet[T]
	coder[T]
	topicOf func(*Task, T) (string, error)
	written *int64

	topic  string
	output Output
	record wire.Record
	buffer []byte
}

func (w *writer[T]) write(v T) error {
	t := w.in.task
	topic, err := w.topicOf(t, v)
	if err != nil {
		return err
	}
	if w.output == nil || topic != w.topic {
		if w.output, err = t.host.Output(topic); err != nil {
			w.output = nil
			return err
		}
		w.topic = topic
	}
	r := &w.record
	r.Set(&t.current.Record)
	if w.in.value = v; t.current.tombstone {
		r.Value = nil
	} else if !w.passesThrough() {
		r.Topic, r.Headers = topic, r.Headers.Without(valueSchemaHeader)
		if r.Value, err = w.encodeFor(t, r, w.buffer[:0], &w.in.value); err != nil {
			return blame("value", err)
		}
		w.buffer = r.Value
	}
	if err := w.output.Write(r, w.partitioner); err != nil {
		return err
	}
	*w.written++
	return nil
}

func (w *writer[T]) passesThrough() bool {
	source := w.in.source()
	return source != nil && slices.Contains(w.sameFormat, source.node) && w.in.original()
}

func readingAs[T any](p *Plan, codec codecs.Codec[T]) (sources []*node) {
	for _, origin := range p.Origins {
		if reflect.DeepEqual(origin.codec, codec) {
			sources = append(sources, origin.node)
		}
	}
	return sources
}
