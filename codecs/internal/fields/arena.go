package fields

import (
	"reflect"
	"unsafe"
)

// An Arena lays values of a Boxer's type side by side, in memory that it uses again after a Reset.
type Arena struct {
	boxer      *Boxer
	first      unsafe.Pointer
	size       uintptr
	used, room uintptr
}

// Arena returns an empty one.
func (b *Boxer) Arena() *Arena { return &Arena{boxer: b, size: b.zero.Type().Size()} }

// New returns a zero value.
func (a *Arena) New() any {
	v := a.next()
	reflect.ValueOf(v).Elem().SetZero()
	return v
}

// Copy returns a shallow copy.
func (a *Arena) Copy(v any) any { return assign(a.next(), v) }

// Reset ends the life of all its values.
func (a *Arena) Reset() { a.used = 0 }

func (a *Arena) next() any {
	if a.used == a.room { // the values so far keep the old memory alive
		a.used, a.room = 0, 2*a.room+1
		a.first = reflect.MakeSlice(reflect.SliceOf(a.boxer.zero.Type()), int(a.room), int(a.room)).UnsafePointer()
	}
	a.used++
	return a.boxer.Box(unsafe.Add(a.first, (a.used-1)*a.size))
}
