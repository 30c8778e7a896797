package topology

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// An entrance takes records that were put into bytes on their way to a step.
type entrance interface {
	enterWith(e *wire.Entry, encoding wire.Encoding)
}

// An inlet is one input of a step in one task. It knows the input's type, so it is where a value
// is put into bytes for the shuffle or a dead letter, and where it comes back.
type inlet[T any] struct {
	task   *Task
	node   *node
	from   *port[T]
	right  bool
	scope  *scope
	push   func(T)
	value  T // a value's place while a codec needs a pointer to it
	buffer []byte

	// These are for a keyed step: what takes a value whose key is known, and whether no other step has a hold on its values.
	keyed     func(key string, v T)
	exclusive bool
	ahead     *prefetch.Values[T]
	nextKeys  []string
}

// enter notes that the step is running, for the message if it panics.
func (in *inlet[T]) enter() { in.task.at = in.node.id }

// source returns the source of the record at hand, if that has the inlet's type.
func (in *inlet[T]) source() *reader[T] {
	source, _ := in.task.current.origin.(*reader[T])
	return source
}

// original reports whether the source's bytes still stand for in.value.
func (in *inlet[T]) original() bool {
	source := in.source()
	return source != nil && in.task.current.Value != nil && (!in.from.remade || source.holds(&in.value))
}

// pack fills in an entry for the record at hand.
func (in *inlet[T]) pack(v T, e *wire.Entry) (err error) {
	record := in.task.current
	e.Set(&record.Record)
	e.EventTime, e.Right = record.eventTime, in.right
	in.value = v
	switch e.Original = record.tombstone || in.original(); {
	case record.tombstone:
		e.Value = nil
	case !e.Original:
		if in.buffer == nil {
			in.buffer = []byte{} // an empty value is not a tombstone
		}
		if e.Value, err = in.from.carrier().Encode(in.buffer[:0], &in.value); err == nil {
			in.buffer = e.Value
		}
	}
	return err
}

// readable returns a codec whose bytes people can read, for the carrier's type.
func (in *inlet[T]) readable() codecs.Codec[T] {
	if c, ok := in.from.carrier().(interface{ Readable() codecs.Codec[T] }); ok {
		return c.Readable()
	}
	return codecs.JSON[T]()
}

// letter returns the dead letter of the record at hand, in the plainest encoding that holds it whole.
func (in *inlet[T]) letter(v T) *wire.Letter {
	l := &wire.Letter{Encoding: wire.AsOriginal}
	err := in.pack(v, &l.Entry)
	if l.Original {
		return l
	}
	if l.Encoding = wire.AsCarried; err != nil || codecs.Check(in.from.carrier()) != nil {
		l.Encoding, l.Value = wire.Omitted, nil
	}
	if plain := in.readable(); codecs.Check(plain) == nil {
		var back T
		if text, err := plain.Encode(nil, &in.value); err == nil && plain.Decode(text, &back) == nil && reflect.DeepEqual(v, back) {
			l.Encoding, l.Value = wire.AsJSON, text
		}
	}
	return l
}

// judge deals with a step's error, and reports whether to try again.
func (in *inlet[T]) judge(v T, err error, cause Count, attempt int) bool {
	if in.task.retries(err, attempt) {
		return true
	}
	in.task.deadLetter(in.node, in.letter(v), cause, err)
	return false
}

var errChanged = errors.New("the record was stored for a step whose input has since changed its type")

// takes reports whether a value has the input's type, where that was made at run time and T does not tell.
func (in *inlet[T]) takes(v T) bool {
	c, madeAtRunTime := in.from.carrier().(interface{ Takes(T) bool })
	return !madeAtRunTime || c.Takes(v)
}

func (in *inlet[T]) enterWith(e *wire.Entry, encoding wire.Encoding) {
	t := in.task
	t.begin(&e.Record, e.EventTime)
	in.enter()
	var v T
	switch {
	case e.Value == nil:
	case encoding == wire.AsOriginal:
		source, ok := t.decoderOf(e.Topic).(*reader[T])
		if ok && !source.decode(in.node, in.right) {
			return
		}
		if !ok || !in.takes(source.value) {
			t.deadLetter(in.node, t.rawLetter(in.right, encoding), Undecodable, errChanged)
			return
		}
		v = source.value
	default:
		codec := in.from.carrier()
		if encoding == wire.AsJSON {
			codec = in.readable()
		}
		in.value = v
		if err := codec.Decode(e.Value, &in.value); err != nil {
			t.deadLetter(in.node, t.rawLetter(in.right, encoding), Undecodable, fmt.Errorf("%w: %w", errChanged, err))
			return
		}
		v = in.value
	}
	in.push(v)
}
