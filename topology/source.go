package topology

import (
	"errors"
	"reflect"
	"regexp"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

// Forever is the quiet bound at which a silent partition is always waited for.
const Forever = progress.Forever

// maxTimeAhead is how far an event time may lead the wall clock.
const maxTimeAhead = time.Hour

// A SourceStream is a stream straight from Kafka.
type SourceStream[T any] struct {
	Stream[T]
	reading *reading[T]
}

// A reading is how a source turns records into values.
type reading[T any] struct {
	coder[T]
	timeOf    func(Record, T) (time.Time, error)
	immutable bool
	newArena  func() Arena[T] // nil if each value has memory of its own
}

// Source reads a topic. A record that the codec cannot decode becomes a dead letter.
func Source[T any](g *Graph, topic string, codec codecs.Codec[T]) SourceStream[T] {
	return source(g, &Origin{Topic: topic}, topic, codec)
}

// SourceMatching reads every topic whose whole name matches a regular expression, also those that
// are created later. It never reads the job's own outputs or internal topics.
func SourceMatching[T any](g *Graph, pattern string, codec codecs.Codec[T]) SourceStream[T] {
	whole, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		g.problemf("topic pattern: %w", err)
	}
	return source(g, &Origin{Pattern: whole}, pattern, codec)
}

func source[T any](g *Graph, origin *Origin, topic string, codec codecs.Codec[T]) SourceStream[T] {
	n := g.add("source", "")
	n.source, n.topic = origin, topic
	origin.node, origin.codec = n, codec
	out, how := newPort[T](n, ""), &reading[T]{coder: newCoder(codec, false)}
	out.remade = false
	n.checks = append(n.checks, func() error { return codecs.Check(codec) })
	n.entrances = append(n.entrances, func(t *Task) entrance {
		return perTask(t, how, func() *reader[T] {
			r := &reader[T]{reading: how, task: t, node: n, out: out.open(t), flat: isFlat(reflect.TypeFor[T]())}
			if how.newArena != nil {
				r.arena = how.newArena()
			}
			return r
		})
	})
	return SourceStream[T]{Stream[T]{out}, how}
}

// Named names the source, for graphs, metrics and dead letters.
func (s SourceStream[T]) Named(name string) SourceStream[T] {
	s.Stream.Named(name)
	return s
}

// EventTime gives the source event time, from its Kafka timestamps. A record may come up to
// disorder after one with a later time. A partition that has had nothing new for the quiet bound is
// not waited for; when all are quiet, event time follows the wall clock from where it stood.
func (s SourceStream[T]) EventTime(disorder, quiet time.Duration) SourceStream[T] {
	origin := s.port.node.source
	if disorder < 0 || quiet <= 0 {
		s.port.node.graph.problemf("source %q: disorder must not be negative, and quiet must be positive", s.port.node.topic)
	}
	origin.Timed, origin.Disorder, origin.Quiet = true, disorder, quiet
	return s
}

// EventTimeFrom is [SourceStream.EventTime] with the time taken from the value.
func (s SourceStream[T]) EventTimeFrom(timeOf func(T) time.Time, disorder, quiet time.Duration) SourceStream[T] {
	return s.TryEventTimeFrom(func(_ Record, v T) (time.Time, error) { return timeOf(v), nil }, disorder, quiet)
}

// TryEventTimeFrom is [SourceStream.EventTimeFrom] for a function that may reject the record.
func (s SourceStream[T]) TryEventTimeFrom(timeOf func(Record, T) (time.Time, error), disorder, quiet time.Duration) SourceStream[T] {
	s.reading.timeOf, s.port.node.source.ownClock = timeOf, true
	return s.EventTime(disorder, quiet)
}

// LoadFirst says whether the sources that meet this one wait until it has been processed up to the
// end that it had at the job's first start. That is the default for a broadcast side only.
func (s SourceStream[T]) LoadFirst(first bool) SourceStream[T] {
	s.port.node.source.loadFirst = &first
	return s
}

// Immutable promises that no function changes the source's values in place. It saves decoding a
// record again to see whether it may go out as its original bytes.
func (s SourceStream[T]) Immutable() SourceStream[T] {
	s.reading.immutable = true
	return s
}

// An Arena holds values that are pointers, in memory that it uses again after a Reset.
type Arena[T any] interface {
	// New returns a pointer to a zero value, which the source's codec must decode into.
	New() T
	Copy(T) T
	Reset()
}

// Reusing has the source keep its values in arenas. A value then lasts only while its record is at hand,
// so a step must copy one that it keeps.
func (s SourceStream[T]) Reusing(newArena func() Arena[T]) SourceStream[T] {
	s.reading.newArena = newArena
	return s
}

// A decoder is a source in one task, whatever its type.
type decoder interface {
	entrance
	// read sends the record at hand into the graph, and reports whether its event time counts.
	read() bool
}

type reader[T any] struct {
	*reading[T]
	task  *Task
	node  *node
	out   *outlet[T]
	flat  bool
	value T // of the record at hand
	arena Arena[T]
}

func (r *reader[T]) enterWith(e *wire.Entry, _ wire.Encoding) {
	r.task.begin(&e.Record, e.Timestamp)
	r.read()
}

func (r *reader[T]) read() bool {
	r.task.at = r.node.id
	if !r.decode(r.node, false) {
		return false
	}
	timed := r.node.source.Timed && (r.timeOf == nil || !r.task.current.tombstone)
	if timed && !r.task.attempt(r.node, false, Untimely, r.setTime) {
		return false
	}
	r.out.emit(r.value)
	return timed
}

// decode reads the value of the record at hand, or else makes it a dead letter of the given input.
func (r *reader[T]) decode(at *node, right bool) bool {
	record := r.task.current
	record.origin = r
	return r.task.attempt(at, right, Undecodable, func() error {
		var zero T
		if r.value = zero; record.tombstone {
			return nil
		}
		if r.arena != nil {
			r.arena.Reset()
			r.value = r.arena.New()
		}
		return blame("value", r.decodeFrom(r.task, &record.Record, &r.value))
	})
}

func (r *reader[T]) setTime() error {
	record := r.task.current
	if r.timeOf != nil {
		at, err := r.timeOf(Record{r.task}, r.value)
		if err != nil {
			return err
		}
		if record.eventTime = at.UnixMilli(); at.Unix() > r.task.now {
			record.eventTime = progress.End // so far ahead that its milliseconds may have overflowed
		}
	}
	switch {
	case record.eventTime < 0:
		return Reject(errors.New("the record has no event time, or one before 1970"))
	case record.eventTime > r.task.now+maxTimeAhead.Milliseconds():
		return Reject(errors.New("the event time is more than an hour ahead of the clock; check its unit"))
	}
	return nil
}
