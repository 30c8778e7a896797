package topology

import (
	"errors"
	"iter"

	"github.com/braid/braid/topology/state"
)

// Broadcasted is a stream that every task reads in full.
type Broadcasted[B any] struct{ port *port[B] }

// Broadcast sends a stream to every task. It must come from sources through steps without state,
// and go nowhere else. Its sources are loaded first, unless they say otherwise.
func Broadcast[B any](in Input[B]) Broadcasted[B] { return Broadcasted[B]{in.stream().port} }

// BroadcastProcess connects a stream with a broadcast one. The second function writes a
// [BroadcastMap], which the first reads. It cannot emit, as each task would repeat the output.
func BroadcastProcess[A, B, U any](
	in Input[A], rules Broadcasted[B], name string, setup func(*Op[U]) (func(A) error, func(B) error),
) Outputs[U] {
	out := CoProcess(Connected[A, B]{in.stream().port, rules.port}, name, setup)
	out.port.node.kind, out.port.node.broadcast = "broadcast", true
	return out
}

// KeyedBroadcastProcess is [BroadcastProcess] for a keyed stream. Only its first function has a key.
func KeyedBroadcastProcess[K Key, A, B, U any](
	in Keyed[K, A], rules Broadcasted[B], name string, setup func(*KeyedOp[K, U]) (func(A) error, func(B) error),
) Outputs[U] {
	step := newKeyedProcess(in.port.node.graph.add("broadcast", name), setup)
	step.node.broadcast = true
	in.feed(step.node, step.left)
	rules.port.feed(step.node, step.right)
	return step.outputs()
}

// BroadcastState is a map of which every task has a copy.
type BroadcastState[K Key, V any] struct {
	scope *scope
	table *state.Table[V]
}

// BroadcastMap declares broadcast state. Call it in the setup function of a broadcast step.
func BroadcastMap[K Key, V any](op Scope, name string, options ...StateOption) *BroadcastState[K, V] {
	s := op.own()
	if !s.node.broadcast {
		s.task.fail(errors.New("only a step with a broadcast side has broadcast state"))
	}
	kept := declareState(s, "broadcast", name, options, state.NewSortedTable[V])
	s.store.record(name+mapKeySuffix, "broadcast key", keyShape[K]())
	if kept.expiry != nil {
		s.task.fail(errors.New("broadcast state cannot expire, as its copies would differ"))
	}
	return &BroadcastState[K, V]{s, kept.table}
}

// Get returns the key's value, and whether it has one.
func (b *BroadcastState[K, V]) Get(key K) (V, bool) { return valueOf(b.table.Get(sortKey(key))) }

// All visits the entries in key order.
func (b *BroadcastState[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for c := range b.table.Range("", "") {
			if !yield(parseSortKey[K](c.Key), c.Value) {
				return
			}
		}
	}
}

// Put sets the key's value. Only the broadcast side may call it.
func (b *BroadcastState[K, V]) Put(key K, v V) {
	b.write()
	b.table.Put(sortKey(key)).Value = v
}

// Delete removes the key. Only the broadcast side may call it.
func (b *BroadcastState[K, V]) Delete(key K) {
	b.write()
	b.table.Delete(sortKey(key))
}

func (b *BroadcastState[K, V]) write() {
	if !b.scope.onBroadcast {
		b.scope.task.fail(errors.New("only the broadcast side may write broadcast state, or its copies would differ"))
	}
	b.scope.acted = true
}
