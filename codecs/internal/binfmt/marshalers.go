package binfmt

import (
	"encoding"
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// A Marshaler carries the types that have a binary form of their own. Values are given as pointers.
type Marshaler struct {
	Handles   func(t reflect.Type) bool
	Marshal   func(value any) ([]byte, error)
	Unmarshal func(data []byte, into any) error
}

var marshalers = []*Marshaler{{
	Handles: func(t reflect.Type) bool {
		return fields.Implements[encoding.BinaryMarshaler](t) && fields.Implements[encoding.BinaryUnmarshaler](t)
	},
	Marshal:   func(value any) ([]byte, error) { return value.(encoding.BinaryMarshaler).MarshalBinary() },
	Unmarshal: func(data []byte, into any) error { return into.(encoding.BinaryUnmarshaler).UnmarshalBinary(data) },
}}

// Register lets a package that links a heavy library teach its types to this one, from init.
func Register(m *Marshaler) { marshalers = append(marshalers, m) }

// Opaque reports whether the type is stored in a form of its own.
func Opaque(t reflect.Type) bool { return marshalerOf(t) != nil }

func marshalerOf(t reflect.Type) *Marshaler {
	for _, m := range marshalers {
		if m.Handles(t) && !inherits(t, m) {
			return m
		}
	}
	return nil
}

// inherits reports whether t's methods may be an embedded field's, which would lose its other fields.
func inherits(t reflect.Type, m *Marshaler) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for sf := range t.Fields() {
		if sf.Anonymous && (sf.Type.Kind() == reflect.Interface || m.Handles(fields.Deref(sf.Type))) {
			return true
		}
	}
	return false
}

func marshaled(t reflect.Type, m *Marshaler) coder {
	boxer := fields.BoxerOf(t)
	return coder{
		write: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			data, err := m.Marshal(boxer.Box(p))
			if err != nil {
				return dst, scalar.Refused(t)
			}
			return appendSized(dst, data), nil
		},
		read: func(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			data, rest, err := cutSized(src)
			if err == nil && m.Unmarshal(data, boxer.Box(p)) != nil {
				return nil, scalar.Refused(t)
			}
			return rest, err
		},
	}
}
