package fields

import (
	"reflect"
	"unsafe"
)

// SliceAt returns the first element and the length of the slice, of any type, at p. A nil slice has no first element.
func SliceAt(p unsafe.Pointer) (first unsafe.Pointer, n int) {
	s := *(*[]struct{})(p)
	return unsafe.Pointer(unsafe.SliceData(s)), len(s)
}

// A Boxer puts pointers to one type in interfaces. It does what [reflect.NewAt] does without
// looking up the pointer type each time, which for a type made at run time is a map access.
type Boxer struct {
	nilPointer any
	zero       reflect.Value
	size       uintptr
	isPointer  []bool // for each word
}

// BoxerOf returns the Boxer of pointers to t.
func BoxerOf(t reflect.Type) Boxer {
	return Boxer{reflect.Zero(reflect.PointerTo(t)).Interface(), reflect.New(t).Elem(), t.Size(), pointerWords(t)}
}

// New allocates a zero value. An interface gets its own copy of a variable that is larger than a pointer.
func (b *Boxer) New() unsafe.Pointer {
	if t := b.zero.Type(); b.size <= wordSize || t.Kind() == reflect.Interface {
		return reflect.New(t).UnsafePointer()
	}
	return Pointer(b.zero.Interface())
}

// Target returns the pointer in a variable, which gets a new zero value if it has none of the type.
func (b *Boxer) Target(variable *any) unsafe.Pointer {
	p := b.Unbox(*variable)
	if p == nil {
		p = b.New()
		*variable = b.Box(p)
	}
	return p
}

// Pointer returns the pointer in an interface, whatever its type, or nil for no value.
func Pointer(v any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] }

// Box returns p as a typed pointer.
func (b *Boxer) Box(p unsafe.Pointer) any {
	boxed := b.nilPointer
	(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1] = p
	return boxed
}

// At returns the value at p, settable.
func (b *Boxer) At(p unsafe.Pointer) reflect.Value { return reflect.ValueOf(b.Box(p)).Elem() }

// Unbox returns the pointer in v, or nil if v holds anything else.
func (b *Boxer) Unbox(v any) unsafe.Pointer {
	if reflect.TypeOf(v) != reflect.TypeOf(b.nilPointer) {
		return nil
	}
	return Pointer(v)
}
