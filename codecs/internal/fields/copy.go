package fields

import (
	"reflect"
	"unsafe"
)

const wordSize = unsafe.Sizeof(uintptr(0))

// Copy makes a shallow copy, without the checks that package reflect makes on each call.
func (b *Boxer) Copy(into, from unsafe.Pointer) {
	if b.isPointer == nil {
		copy(unsafe.Slice((*byte)(into), b.size), unsafe.Slice((*byte)(from), b.size))
	}
	for i, isPointer := range b.isPointer {
		if offset := uintptr(i) * wordSize; isPointer { // the collector must see it written
			*(*unsafe.Pointer)(unsafe.Add(into, offset)) = *(*unsafe.Pointer)(unsafe.Add(from, offset))
		} else {
			*(*uintptr)(unsafe.Add(into, offset)) = *(*uintptr)(unsafe.Add(from, offset))
		}
	}
}

// Clone returns a shallow copy in memory of its own.
func (b *Boxer) Clone(v any) any {
	p := b.New()
	b.Copy(p, Pointer(v))
	return b.Box(p)
}

// pointerWords says which words of a value are pointers. It returns nil for a type that is not laid out in words.
func pointerWords(t reflect.Type) []bool {
	if uintptr(t.Align()) < wordSize {
		return nil
	}
	words := make([]bool, t.Size()/wordSize)
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			copy(words[field.Offset/wordSize:], pointerWords(field.Type))
		}
	case reflect.Array:
		for rest, one := words, pointerWords(t.Elem()); len(rest) > 0; {
			rest = rest[copy(rest, one):]
		}
	case reflect.Interface:
		words[0], words[1] = true, true
	case reflect.String, reflect.Slice, reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		words[0] = true
	default:
	}
	return words
}
