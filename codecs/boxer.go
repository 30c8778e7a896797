package codecs

import (
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
)

// A Boxer makes the values of codecs such as [JSONOf]: pointers to a type made at run time, in an interface.
// New allocates one, and Box puts it in the interface, both faster than package reflect would.
type Boxer = fields.Boxer

// BoxerOf returns the Boxer of pointers to t.
func BoxerOf(t reflect.Type) Boxer { return fields.BoxerOf(t) }

// Unbox returns the pointer in such a value, or nil for no value.
func Unbox(value any) unsafe.Pointer { return fields.Pointer(value) }
