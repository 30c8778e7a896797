package slot

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// Fill points the pointer at p to a new value of type t, and returns it.
func Fill(p unsafe.Pointer, t reflect.Type) unsafe.Pointer {
	value := reflect.New(t).UnsafePointer()
	*(*unsafe.Pointer)(p) = value
	return value
}

type sliceHeader struct {
	first    unsafe.Pointer
	len, cap int
}

// A List builds and walks slices of one type.
type List struct {
	boxer fields.Boxer
	size  uintptr
}

func ListOf(t reflect.Type) List { return List{fields.BoxerOf(t), t.Elem().Size()} }

// Reserve makes room for n more elements in the slice at p, which is not nil afterwards.
func (l List) Reserve(p unsafe.Pointer, n int) {
	if n > 0 {
		l.boxer.At(p).Grow(n)
	} else if *(*[]struct{})(p) == nil {
		*(*[]struct{})(p) = []struct{}{}
	}
}

// Add appends a zero element to the slice at p, and returns it.
func (l List) Add(p unsafe.Pointer) unsafe.Pointer {
	s := (*sliceHeader)(p)
	if s.len == s.cap {
		l.Reserve(p, 1)
	}
	s.len++
	return l.At(p, s.len-1)
}

func (l List) Len(p unsafe.Pointer) int { return (*sliceHeader)(p).len }

func (l List) At(p unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add((*sliceHeader)(p).first, uintptr(i)*l.size)
}

// A Map builds and walks maps of one type by way of their [Entries].
type Map struct {
	// Entry is a struct of a key and a value.
	Entry   reflect.Type
	list    List
	pool    sync.Pool
	load    func(p unsafe.Pointer, e *Entries)
	store   func(p unsafe.Pointer, e *Entries)
	compare func(a, b unsafe.Pointer) int
}

// Entries are borrowed from their Map until Release.
type Entries struct {
	// Sorted points to each entry of a loaded map.
	Sorted []unsafe.Pointer
	of     *Map
	all    sliceHeader
}

func MapOf(t reflect.Type) *Map {
	m := &Map{Entry: reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})}
	m.list, m.compare = ListOf(reflect.SliceOf(m.Entry)), byText(t.Key())
	m.pool.New = func() any { return &Entries{of: m} }
	if !native[string](m, t) && !native[int64](m, t) && !native[float64](m, t) && !native[bool](m, t) {
		reflective(m, t)
	}
	return m
}

func byText(key reflect.Type) func(a, b unsafe.Pointer) int {
	if key.Kind() == reflect.String {
		return func(a, b unsafe.Pointer) int { return strings.Compare(*(*string)(a), *(*string)(b)) }
	}
	text, _ := scalar.For(key, '.')
	return func(a, b unsafe.Pointer) int {
		x, _ := text.Append(nil, a)
		y, _ := text.Append(nil, b)
		return bytes.Compare(x, y)
	}
}

func native[V any](m *Map, t reflect.Type) bool {
	type entry struct {
		key   string
		value V
	}
	m.load = func(p unsafe.Pointer, e *Entries) {
		for k, v := range *(*map[string]V)(p) {
			*(*entry)(e.Add()) = entry{k, v}
		}
	}
	m.store = func(p unsafe.Pointer, e *Entries) {
		made := make(map[string]V, e.all.len)
		for _, each := range unsafe.Slice((*entry)(e.all.first), e.all.len) {
			made[each.key] = each.value
		}
		*(*map[string]V)(p) = made
	}
	return t.ConvertibleTo(reflect.TypeFor[map[string]V]())
}

func reflective(m *Map, t reflect.Type) {
	maps, entries := fields.BoxerOf(t), fields.BoxerOf(m.Entry)
	m.load = func(p unsafe.Pointer, e *Entries) {
		for it := maps.At(p).MapRange(); it.Next(); {
			entry := entries.At(e.Add())
			entry.Field(0).SetIterKey(it)
			entry.Field(1).SetIterValue(it)
		}
	}
	m.store = func(p unsafe.Pointer, e *Entries) {
		made := reflect.MakeMapWithSize(t, e.all.len)
		for i := range e.all.len {
			entry := entries.At(m.list.At(e.slice(), i))
			made.SetMapIndex(entry.Field(0), entry.Field(1))
		}
		*(*unsafe.Pointer)(p) = made.UnsafePointer()
	}
}

// Borrow returns no entries, to add to.
func (m *Map) Borrow() *Entries { return m.pool.Get().(*Entries) }

// Load returns the entries of the map at p by the text of their keys, so that equal maps are written alike.
func (m *Map) Load(p unsafe.Pointer) *Entries {
	e := m.Borrow()
	m.load(p, e)
	for i := range e.all.len {
		e.Sorted = append(e.Sorted, m.list.At(e.slice(), i))
	}
	slices.SortFunc(e.Sorted, m.compare)
	return e
}

func (e *Entries) slice() unsafe.Pointer { return unsafe.Pointer(&e.all) }

// Add returns a zero entry to fill in.
func (e *Entries) Add() unsafe.Pointer { return e.of.list.Add(e.slice()) }

// Store makes the map at p. Of entries with one key, the last counts.
func (e *Entries) Store(p unsafe.Pointer) { e.of.store(p, e) }

func (e *Entries) Release() {
	e.of.list.boxer.At(e.slice()).Clear()
	e.all.len, e.Sorted = 0, e.Sorted[:0]
	e.of.pool.Put(e)
}
