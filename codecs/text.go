package codecs

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// Numeric is the set of types that [Number] handles.
type Numeric interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Bytes takes a key or value as it is.
func Bytes() Codec[[]byte] { return typed[[]byte]{textPlan(reflect.TypeFor[[]byte]())} }

// Text takes a key or value as UTF-8, trimming nothing.
func Text() Codec[string] { return typed[string]{textPlan(reflect.TypeFor[string]())} }

// Number reads and writes a number as text, such as 42 or -7.5.
func Number[T Numeric]() Codec[T] { return typed[T]{textPlan(reflect.TypeFor[T]())} }

// TextOf is [Bytes], [Text] or [Number] for values that are pointers to t.
// It also takes a boolean, a time or a decimal.
func TextOf(t reflect.Type) Codec[any] { return boxed{textPlan(t)} }

func textPlan(t reflect.Type) *plan {
	return planFor(planKey{name: "text", typ: t}, func() (format, Shape, error) {
		shape := textLayout.shape(t)
		if fields.IsBytes(t) {
			return rawBytes{}, shape, nil
		}
		text, err := scalar.For(t, '.')
		return singleValue{text, t.Kind() == reflect.String}, shape, err
	})
}

type rawBytes struct{}

func (rawBytes) Decode(data []byte, p unsafe.Pointer) error {
	*(*[]byte)(p) = append([]byte{}, data...)
	return nil
}

func (rawBytes) Encode(dst []byte, p unsafe.Pointer) ([]byte, error) {
	return append(dst, *(*[]byte)(p)...), nil
}

type singleValue struct {
	text     scalar.Text
	verbatim bool
}

func (s singleValue) Decode(data []byte, p unsafe.Pointer) error {
	if !s.verbatim {
		data = bytes.TrimSpace(scalar.TrimBOM(data))
		if n := len(data); n >= 2 && data[0] == '"' && data[n-1] == '"' {
			data = data[1 : n-1]
		}
	}
	return s.text.Parse(data, p)
}

func (s singleValue) Encode(dst []byte, p unsafe.Pointer) ([]byte, error) {
	return s.text.Append(dst, p)
}
