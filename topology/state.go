package topology

import (
	"iter"
	"math"
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// ValueState holds one value for each key.
type ValueState[V any] struct{ entries *entries[V] }

// Value declares a value for each key. Call it in the setup function.
func Value[V any](op KeyedScope, name string, options ...StateOption) *ValueState[V] {
	values := declareState(op.own(), "value", name, options, state.NewTable[V])
	values.step.warmers = append(values.step.warmers, values.table.Warm)
	return &ValueState[V]{values}
}

// Get returns the current key's value, and whether it has one. If you change what it returns,
// as a slice or map allows, always Set it: otherwise the change may or may not survive a restart.
func (s *ValueState[V]) Get() (V, bool) { return s.entries.get(s.entries.step.currentKey()) }

// Set sets the current key's value.
func (s *ValueState[V]) Set(v V) { s.entries.put(s.entries.step.currentKey(), v) }

// Clear removes the current key's value.
func (s *ValueState[V]) Clear() { s.entries.remove(s.entries.step.currentKey()) }

// MapState holds a sorted map for each key. Each element is stored by itself.
type MapState[K Key, V any] struct {
	entries *entries[V]
	scratch []byte
	// named says that scratch is the table key of the element last, in the map of owner.
	named bool
	owner string
	last  K

	repeats int // how often an element was read that was the last one too, since the last warm
	guesses []string
	guessed []byte
}

// MapOf declares a map for each key. Call it in the setup function.
func MapOf[K Key, V any](op KeyedScope, name string, options ...StateOption) *MapState[K, V] {
	m := &MapState[K, V]{entries: declareState(op.own(), "map", name, options, state.NewSortedTable[V])}
	m.entries.step.record(name+mapKeySuffix, "map key", keyShape[K]())
	m.entries.step.warmers = append(m.entries.step.warmers, m.warm)
	return m
}

func (m *MapState[K, V]) prefix() []byte {
	m.scratch, m.named = wire.AppendText(m.scratch[:0], m.entries.step.currentKey()), false
	return m.scratch
}

// element returns a table key that lasts until the next call.
func (m *MapState[K, V]) element(key K) string {
	if owner := m.entries.step.currentKey(); !m.named || key != m.last || owner != m.owner {
		m.scratch = appendSortKey(m.prefix(), key)
		m.named, m.owner, m.last = true, owner, key
	}
	return unsafe.String(&m.scratch[0], len(m.scratch))
}

// Get returns an element of the current key's map, and whether there is one.
func (m *MapState[K, V]) Get(key K) (V, bool) {
	if key == m.last {
		m.repeats++
	}
	return m.entries.get(m.element(key))
}

// Put sets an element.
func (m *MapState[K, V]) Put(key K, v V) { m.entries.put(m.element(key), v) }

// Delete removes an element.
func (m *MapState[K, V]) Delete(key K) { m.entries.remove(m.element(key)) }

// All visits the elements in order. The loop may change the map.
func (m *MapState[K, V]) All() iter.Seq2[K, V] { return m.from(string(m.prefix())) }

// From is All, starting at the first element that is not below key.
func (m *MapState[K, V]) From(key K) iter.Seq2[K, V] {
	return m.from(string(appendSortKey(m.prefix(), key)))
}

func (m *MapState[K, V]) from(first string) iter.Seq2[K, V] {
	prefix := first[:len(m.prefix())]
	return func(yield func(K, V) bool) {
		for c := range m.entries.table.Range(first, state.After(prefix)) {
			if m.entries.live(c) != nil && !yield(parseSortKey[K](c.Key[len(prefix):]), c.Value) {
				return
			}
		}
	}
}

// Clear removes all elements.
func (m *MapState[K, V]) Clear() {
	prefix := string(m.prefix())
	for c := range m.entries.table.Range(prefix, state.After(prefix)) {
		m.entries.remove(c.Key)
	}
}

// ListState holds a list for each key. Each element is stored by itself.
type ListState[V any] struct {
	elements MapState[int64, V]
	appended *entries[int64]
}

// List declares a list for each key. Call it in the setup function.
func List[V any](op KeyedScope, name string, options ...StateOption) *ListState[V] {
	elements := declareState(op.own(), "list", name, options, state.NewSortedTable[V])
	step, name, clock := elements.step, name+lengthSuffix, EventTime
	if elements.expiry != nil {
		clock = elements.expiry.clock
	}
	appended := newEntries(step, name, state.NewTable(step.space, name, codecs.Binary[int64]()), elements.life, clock)
	return &ListState[V]{MapState[int64, V]{entries: elements}, appended}
}

// Append adds an element at the end of the current key's list.
func (l *ListState[V]) Append(v V) {
	key := l.appended.step.currentKey()
	next, _ := valueOf(l.appended.table.Get(key)) // also if it has expired, as its elements may linger
	l.elements.Put(next, v)
	l.appended.put(key, next+1)
}

// All visits the elements in order.
func (l *ListState[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, v := range l.elements.All() {
			if !yield(v) {
				return
			}
		}
	}
}

// Clear removes all elements.
func (l *ListState[V]) Clear() {
	l.elements.Clear()
	l.appended.remove(l.appended.step.currentKey())
}

// appendSortKey appends bytes that sort as the key does.
func appendSortKey[K Key](dst []byte, key K) []byte {
	switch v := reflect.ValueOf(key); {
	case v.CanInt():
		return state.AppendSortableInt(dst, v.Int())
	case v.CanUint():
		return state.AppendSortableInt(dst, int64(v.Uint())^math.MinInt64)
	default:
		return append(dst, v.String()...)
	}
}

func sortKey[K Key](key K) string {
	if text, ok := any(key).(string); ok {
		return text
	}
	return string(appendSortKey(nil, key))
}

func parseSortKey[K Key](text string) (key K) {
	switch v := reflect.ValueOf(&key).Elem(); {
	case v.CanInt():
		v.SetInt(state.SortableInt(text))
	case v.CanUint():
		v.SetUint(uint64(state.SortableInt(text) ^ math.MinInt64))
	default:
		v.SetString(text)
	}
	return key
}
