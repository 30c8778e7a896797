package schema

import (
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs"
)

// Unbox returns the pointer that a stream's value holds, or nil for no value.
func Unbox(value any) unsafe.Pointer { return codecs.Unbox(value) }

// At returns the value at p, settable.
func (t *Type) At(p unsafe.Pointer) reflect.Value { return reflect.ValueOf(t.Box(p)).Elem() }

// Rest returns a function that finds the undeclared fields of an open record.
func (t *Type) Rest() func(record unsafe.Pointer) *codecs.Rest {
	offset := t.Go.Field(len(t.Fields)).Offset
	return func(record unsafe.Pointer) *codecs.Rest { return (*codecs.Rest)(unsafe.Add(record, offset)) }
}
