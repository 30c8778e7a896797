package topology

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/prefetch"
)

// A Key is what records are grouped by. Keys are compared, placed and stored as text.
type Key interface {
	~string | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Keyed is a stream whose records are grouped by a key. That key is for state and timers:
// the records' own Kafka keys stay as they are.
type Keyed[K Key, T any] struct {
	port       *port[T]
	key        func(*Task, T) (K, error)
	needsValue bool
}

// KeyBy groups records by a key from their value.
func KeyBy[K Key, T any](in Input[T], key func(T) K) Keyed[K, T] {
	return Keyed[K, T]{in.stream().port, func(_ *Task, v T) (K, error) { return key(v), nil }, true}
}

// TryKeyBy is [KeyBy] for a function that may reject the record.
func TryKeyBy[K Key, T any](in Input[T], key func(Record, T) (K, error)) Keyed[K, T] {
	return Keyed[K, T]{in.stream().port, func(t *Task, v T) (K, error) { return key(Record{t}, v) }, true}
}

// KeyByRecord groups records by their Kafka key, headers or topic, so tombstones have a key too.
func KeyByRecord[K Key, T any](in Input[T], key func(Record) (K, error)) Keyed[K, T] {
	return Keyed[K, T]{in.stream().port, func(t *Task, _ T) (K, error) { return key(Record{t}) }, false}
}

// KeyByKafkaKey groups records by their Kafka key, decoded.
func KeyByKafkaKey[K Key, T any](in Input[T], codec codecs.Codec[K]) Keyed[K, T] {
	return KeyByRecord(in, func(r Record) (K, error) { return DecodeKey(r, codec) })
}

// Global gives every record the same key, so a step has one state for the whole job.
// One task then does all of that step's work.
func Global[T any](in Input[T]) Keyed[string, T] {
	return KeyByRecord(in, func(Record) (string, error) { return "", nil })
}

// KeyedProcess is [Process] with state and timers for each key. The name is that of its stored
// state, so keep it when you edit the job.
func KeyedProcess[K Key, T, U any](in Keyed[K, T], name string, setup func(*KeyedOp[K, U]) func(T) error) Outputs[U] {
	step := newKeyedProcess(in.port.node.graph.add("process", name), oneSided(setup))
	in.feed(step.node, step.left)
	return step.outputs()
}

// A KeyedOp is the [Op] of a keyed step.
type KeyedOp[K Key, U any] struct{ *Op[U] }

// A KeyedScope is any [KeyedOp], whatever its types.
type KeyedScope interface {
	Scope
	keyed()
}

func (*KeyedOp[K, U]) keyed() {}

// Key returns the key of the record or timer at hand.
func (op *KeyedOp[K, U]) Key() K { return parseKey[K](op.store.currentKey()) }

// KeyText returns that key as text.
func (op *KeyedOp[K, U]) KeyText() string { return op.store.currentKey() }

func newKeyedProcess[K Key, A, B, U any](n *node, setup func(*KeyedOp[K, U]) (func(A) error, func(B) error)) *process[A, B, U] {
	n.keyed = true
	return newProcess(n, func(op *Op[U]) (func(A) error, func(B) error) {
		op.store.record(keyState, "key", keyShape[K]())
		return setup(&KeyedOp[K, U]{op})
	})
}

// feed makes the stream an input of a keyed step. A record that is at its key's owner is processed
// in place, and any other goes there through the shuffle. The key is judged again on arrival, so one
// that an edit of the job has changed meanwhile still reaches its owner.
func (k Keyed[K, T]) feed(n *node, bind func(*inlet[T]) func(T)) {
	n.checks = append(n.checks, func() error {
		if err := codecs.Check(k.port.carrier()); err != nil && k.port.remade {
			return fmt.Errorf("its input cannot go through a shuffle; mend the type or use CarriedBy: %w", err)
		}
		return nil
	})
	k.port.feed(n, func(in *inlet[T]) func(T) {
		t, call := in.task, bind(in)
		step := in.scope.store
		in.exclusive, in.ahead = k.port.exclusive(), new(prefetch.Values[T])
		in.keyed = func(key string, v T) {
			step.key = key
			call(v)
		}
		return func(v T) {
			key, ok := k.keyOf(in, v)
			if !ok {
				return
			}
			if owner := t.owner(key); owner != t.index || t.alwaysShuffle && t.arrivedAt != n {
				ship(in, v, key, owner)
				return
			}
			if key == string(t.record.Key) {
				t.home = step
			}
			step.key = key
			call(v)
		}
	})
}

func (k Keyed[K, T]) keyOf(in *inlet[T], v T) (string, bool) {
	if in.enter(); k.needsValue && in.task.current.tombstone {
		*in.task.counterOf(in.node, Skipped)++
		return "", false
	}
	for attempt := 1; ; attempt++ {
		key, err := k.key(in.task, v)
		if err == nil {
			text := keyText(key)
			if len(text) <= maxKey {
				return text, true
			}
			err = Rejectf("the key has %d bytes, and the limit is %d", len(text), maxKey)
		}
		if !in.judge(v, err, Rejected, attempt) {
			return "", false
		}
	}
}

// maxKey keeps one outsized key from making an entry that the changelog would refuse.
const maxKey = 64 << 10

func keyText[K Key](key K) string {
	if text, ok := any(key).(string); ok {
		return text
	}
	switch v := reflect.ValueOf(key); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	default:
		return v.String()
	}
}

// parseKey undoes keyText, so it meets no bad input.
func parseKey[K Key](text string) K {
	if key, ok := any(text).(K); ok {
		return key
	}
	var key K
	switch v := reflect.ValueOf(&key).Elem(); {
	case v.CanInt():
		n, _ := strconv.ParseInt(text, 10, 64)
		v.SetInt(n)
	case v.CanUint():
		n, _ := strconv.ParseUint(text, 10, 64)
		v.SetUint(n)
	default:
		v.SetString(text)
	}
	return key
}

func keyShape[K Key]() codecs.Shape { return codecs.ShapeOf(codecs.Binary[K]()) }
