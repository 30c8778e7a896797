package schema

import (
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs"
)

// words is the layout of an `any`. Package reflect does the same conversions as Box and Unbox,
// but looks up the pointer's type in a shared map each time.
type words struct{ typ, data unsafe.Pointer }

// Box returns the value at p as streams carry it: an `any` that holds a pointer to t.Go.
func (t *Type) Box(p unsafe.Pointer) any {
	boxed := t.pointer
	(*words)(unsafe.Pointer(&boxed)).data = p
	return boxed
}

// Unbox returns the pointer that a stream's value holds, or nil for no value.
func Unbox(value any) unsafe.Pointer { return (*words)(unsafe.Pointer(&value)).data }

// New allocates a zero value.
func (t *Type) New() unsafe.Pointer { return reflect.New(t.Go).UnsafePointer() }

// At returns the value at p, settable.
func (t *Type) At(p unsafe.Pointer) reflect.Value { return reflect.ValueOf(t.Box(p)).Elem() }

// Rest returns a function that finds the undeclared fields of an open record.
func (t *Type) Rest() func(record unsafe.Pointer) *codecs.Rest {
	offset := t.Go.Field(len(t.Fields)).Offset
	return func(record unsafe.Pointer) *codecs.Rest { return (*codecs.Rest)(unsafe.Add(record, offset)) }
}
