package fields

import (
	"reflect"
	"unsafe"
)

// An Arena lays values of a Boxer's type side by side, in memory that it uses again after a Reset.
type Arena struct {
	boxer      *Boxer
	first      unsafe.Pointer
	zero       unsafe.Pointer
	used, room uintptr
}

// Arena returns an empty one.
func (b *Boxer) Arena() *Arena { return &Arena{boxer: b, zero: b.zero.Addr().UnsafePointer()} }

// New returns a zero value.
func (a *Arena) New() any { return a.add(a.zero) }

// Copy returns a shallow copy.
func (a *Arena) Copy(v any) any { return a.add(Pointer(v)) }

// Reset ends the life of all its values.
func (a *Arena) Reset() { a.used = 0 }

func (a *Arena) add(from unsafe.Pointer) any {
	if a.used == a.room { // the values so far keep the old memory alive
		a.used, a.room = 0, 2*a.room+1
		a.first = reflect.MakeSlice(reflect.SliceOf(a.boxer.zero.Type()), int(a.room), int(a.room)).UnsafePointer()
	}
	p := unsafe.Add(a.first, a.used*a.boxer.size)
	a.used++
	a.boxer.Copy(p, from)
	return a.boxer.Box(p)
}
