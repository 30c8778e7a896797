package codecs

import (
	"reflect"

	"github.com/braid/braid/codecs/internal/binfmt"
)

// Binary is the default codec of state and the shuffle: compact, and exact for every value.
// [Check] refuses a type that it cannot carry whole. Fields go by name, so stored data stays
// readable when they are reordered or optional ones are added.
//
// The codec has a method Readable() Codec[T], which returns the JSON codec of the same type.
func Binary[T any]() Codec[T] { return typedBinary[T]{typed[T]{binaryPlan(reflect.TypeFor[T]())}} }

// BinaryOf is [Binary] for values that are pointers to t.
func BinaryOf(t reflect.Type) Codec[any] { return boxedBinary{boxed{binaryPlan(t)}} }

type typedBinary[T any] struct{ typed[T] }

func (typedBinary[T]) Readable() Codec[T] { return JSON[T]() }

type boxedBinary struct{ boxed }

func (c boxedBinary) Readable() Codec[any] { return JSONOf(c.key.typ) }

// Takes reports whether a value points to the codec's type.
func (c boxedBinary) Takes(value any) bool { return c.boxer.Unbox(value) != nil }

func binaryPlan(t reflect.Type) *plan {
	return planFor(planKey{name: "binary", typ: t}, func() (format, Shape, error) {
		f, err := binfmt.New(t)
		return f, binaryLayout.shape(t), err
	})
}
