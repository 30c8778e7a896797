package schema

import (
	"unsafe"

	"github.com/braid/braid/codecs"
)

// Unbox returns the pointer that a stream's value holds, or nil for no value.
func Unbox(value any) unsafe.Pointer { return codecs.Unbox(value) }

// Rest returns a function that finds the undeclared fields of an open record.
func (t *Type) Rest() func(record unsafe.Pointer) *codecs.Rest {
	offset := t.Go.Field(len(t.Fields)).Offset
	return func(record unsafe.Pointer) *codecs.Rest { return (*codecs.Rest)(unsafe.Add(record, offset)) }
}
