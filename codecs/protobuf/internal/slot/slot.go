// Package slot moves a schema's values into and out of the memory of our types. Package exact says
// what may be converted; the pairs that most records have are served here, without reflection.
package slot

import (
	"math"
	"reflect"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// A Slot shows the value of one of our types at p as a T. Strings are checked by Get, and must be
// valid UTF-8 for Set. Bytes are copied by Set, and not by Get.
type Slot[T any] struct {
	Set func(p unsafe.Pointer, v T) error
	Get func(p unsafe.Pointer) (T, error)
}

// Of returns the Slot of our type t, if t can stand for a T.
func Of[T any](t reflect.Type) (Slot[T], bool) {
	natural := reflect.TypeFor[T]()
	toOurs, reads := exact.Between(t, natural)
	toTheirs, writes := exact.Between(natural, t)
	if !reads || !writes {
		return Slot[T]{}, false
	}
	for _, candidate := range direct[plain(t)] {
		if s, ok := candidate.(Slot[T]); ok {
			return s, true
		}
	}
	return Slot[T]{
		Set: func(p unsafe.Pointer, v T) error { return toOurs(reflect.NewAt(t, p).Elem(), reflect.ValueOf(v)) },
		Get: func(p unsafe.Pointer) (v T, err error) {
			err = toTheirs(reflect.ValueOf(&v).Elem(), reflect.NewAt(t, p).Elem())
			return v, err
		},
	}, true
}

// plain returns the type with a direct slot that t is, or is another name for.
func plain(t reflect.Type) reflect.Type {
	for known := range direct {
		if t.Kind() == known.Kind() && t.Kind() != reflect.Struct && t.ConvertibleTo(known) {
			return known
		}
	}
	return t
}

var direct = map[reflect.Type][]any{
	reflect.TypeFor[int](): integers[int](), reflect.TypeFor[int32](): integers[int32](), reflect.TypeFor[int64](): integers[int64](),
	reflect.TypeFor[uint32](): integers[uint32](), reflect.TypeFor[uint64](): integers[uint64](),
	reflect.TypeFor[bool]():    {same[bool]()},
	reflect.TypeFor[float32](): {same[float32]()},
	reflect.TypeFor[float64](): {same[float64](), floatInDouble},
	reflect.TypeFor[string]():  {text},
	reflect.TypeFor[[]byte]():  {blob},
	fields.Time:                {same[time.Time]()},
	fields.Decimal:             {same[decimal.Decimal]()},
}

func same[T any]() Slot[T] {
	return Slot[T]{
		Set: func(p unsafe.Pointer, v T) error { *(*T)(p) = v; return nil },
		Get: func(p unsafe.Pointer) (T, error) { return *(*T)(p), nil },
	}
}

type integer interface {
	int | int32 | int64 | uint32 | uint64
}

func integers[Ours integer]() []any {
	return []any{resized[int32, Ours](), resized[int64, Ours](), resized[uint32, Ours](), resized[uint64, Ours]()}
}

func resized[T, Ours integer]() Slot[T] {
	return Slot[T]{
		Set: func(p unsafe.Pointer, v T) error {
			if *(*Ours)(p) = Ours(v); T(Ours(v)) != v || (Ours(v) < 0) != (v < 0) {
				return scalar.ErrRange
			}
			return nil
		},
		Get: func(p unsafe.Pointer) (T, error) {
			if v := *(*Ours)(p); Ours(T(v)) == v && (T(v) < 0) == (v < 0) {
				return T(v), nil
			}
			return 0, scalar.ErrRange
		},
	}
}

var floatInDouble = Slot[float32]{
	Set: func(p unsafe.Pointer, v float32) error { *(*float64)(p) = float64(v); return nil },
	Get: func(p unsafe.Pointer) (float32, error) {
		v := *(*float64)(p)
		if math.Abs(v) > math.MaxFloat32 && !math.IsInf(v, 0) {
			return 0, scalar.ErrRange
		}
		return float32(v), nil
	},
}

var text = Slot[string]{
	Set: same[string]().Set,
	Get: func(p unsafe.Pointer) (string, error) {
		if !utf8.ValidString(*(*string)(p)) {
			return "", scalar.ErrUTF8
		}
		return *(*string)(p), nil
	},
}

var blob = Slot[[]byte]{
	Set: func(p unsafe.Pointer, v []byte) error { *(*[]byte)(p) = append([]byte{}, v...); return nil },
	Get: same[[]byte]().Get,
}
