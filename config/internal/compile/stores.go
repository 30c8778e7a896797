package compile

import (
	"iter"
	"reflect"
	"slices"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	tp "github.com/braid/braid/topology"
)

// A store is one state in one task. Only the field for its kind is set.
type store struct {
	value   valueStore
	list    *tp.ListState[any]
	entries mapStore
	// keep copies a value that is to outlast the record. A number needs none.
	keep func(any) any
	// read is the value, as it was read in one of the runner's runs.
	read   expr.Ref
	readIn int64
}

type valueStore interface {
	Get() (any, bool)
	Set(any)
	Clear()
}

type mapStore interface {
	Get(key string) (any, bool)
	Put(key string, v any)
	Delete(key string)
	All() iter.Seq2[string, any]
}

// broadcastValue keeps a single value in broadcast state, which is a map.
type broadcastValue struct{ entries mapStore }

func (b broadcastValue) Get() (any, bool) { return b.entries.Get("") }
func (b broadcastValue) Set(v any)        { b.entries.Put("", v) }
func (b broadcastValue) Clear()           { b.entries.Delete("") }

// numberValue keeps a number in the state's own cell, which spares a pointer for each key.
type numberValue[T int64 | float64] struct {
	*tp.ValueState[T]
	number T // what Get last returned
}

func (n *numberValue[T]) Get() (_ any, found bool) {
	if n.number, found = n.ValueState.Get(); !found {
		return nil, false
	}
	return &n.number, true
}

func (n *numberValue[T]) Set(v any) { n.ValueState.Set(*v.(*T)) }

func (s *store) apply(e *effect) {
	if e.value != nil && s.keep != nil {
		e.value = s.keep(e.value)
	}
	switch {
	case e.kind == setState:
		s.value.Set(e.value)
	case e.kind == appendItem:
		s.list.Append(e.value)
	case e.kind == putEntry:
		s.entries.Put(e.key, e.value)
	case e.kind == deleteEntry:
		s.entries.Delete(e.key)
	case s.value != nil:
		s.value.Clear()
	case s.list != nil:
		s.list.Clear()
	default:
		for key := range s.entries.All() {
			s.entries.Delete(key)
		}
	}
}

// The reads below see the effects that the record's earlier actions have noted.

func (e *effect) writes(state int32) bool { return e.kind >= setState && e.target == state }

// readValue returns a state's value, or the entry of a map under key. It returns nil for none.
func (r *runner) readValue(state int32, key string) expr.Ref {
	for i := len(r.effects) - 1; i >= 0; i-- {
		if e := &r.effects[i]; e.writes(state) && (e.kind == clearState || e.key == key) {
			return codecs.Unbox(e.value)
		}
	}
	s := &r.stores[state]
	if s.value == nil {
		value, _ := s.entries.Get(key)
		return codecs.Unbox(value)
	}
	if s.readIn != r.runs {
		value, _ := s.value.Get()
		s.read, s.readIn = codecs.Unbox(value), r.runs
	}
	return s.read
}

func (r *runner) readList(state int32, t *schema.Type) expr.Ref {
	items := slices.Collect(r.stores[state].list.All())
	for _, e := range r.effects {
		if e.writes(state) && e.kind == clearState {
			items = nil
		} else if e.writes(state) {
			items = append(items, e.value)
		}
	}
	p, list := t.New(), reflect.MakeSlice(t.Go, len(items), len(items))
	for i, item := range items {
		list.Index(i).Set(reflect.ValueOf(item).Elem())
	}
	t.At(p).Set(list)
	return p
}

func (r *runner) readMap(state int32, t *schema.Type) expr.Ref {
	p, entries := t.New(), reflect.MakeMap(t.Go)
	for key, value := range r.stores[state].entries.All() {
		entries.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(value).Elem())
	}
	for _, e := range r.effects {
		switch {
		case !e.writes(state):
		case e.kind == clearState:
			entries.Clear()
		case e.kind == deleteEntry:
			entries.SetMapIndex(reflect.ValueOf(e.key), reflect.Value{})
		default:
			entries.SetMapIndex(reflect.ValueOf(e.key), reflect.ValueOf(e.value).Elem())
		}
	}
	t.At(p).Set(entries)
	return p
}
