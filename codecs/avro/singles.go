package avro

import (
	"encoding/binary"
	"math"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/confluent/slot"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

var stringType, bytesType = reflect.TypeFor[string](), reflect.TypeFor[[]byte]()

var primitives = map[string]reflect.Type{
	"boolean": reflect.TypeFor[bool](),
	"int":     reflect.TypeFor[int32](), "long": reflect.TypeFor[int64](),
	"float": reflect.TypeFor[float32](), "double": reflect.TypeFor[float64](),
	"string": stringType, "enum": stringType,
	"bytes": bytesType, "fixed": bytesType,
}

// naturalType returns the type that holds n's values with their logical meaning, or nil if n is no single value.
func naturalType(n *avro.SchemaNode) reflect.Type {
	switch plain := primitives[n.Type]; {
	case n.LogicalType == "decimal" && plain == bytesType && n.Precision > 0:
		return fields.Decimal
	case n.LogicalType == "date" && n.Type == "int", strings.Contains(n.LogicalType, "timestamp-") && n.Type == "long":
		return fields.Time
	case n.LogicalType == "uuid" && n.Size == 16:
		return stringType
	default:
		return plain
	}
}

// A single joins one value of a schema to one of ours, both ways.
type single struct {
	read  readFunc
	write writeFunc
}

// A form is how the values of one of Avro's types are laid out.
type form[T any] struct {
	cut    func(src []byte) (T, []byte, error)
	append func(dst []byte, value T) ([]byte, error)
}

func (f form[T]) link(t reflect.Type) (single, bool) {
	ours, ok := slot.Of[T](t)
	return single{
		read: func(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			value, rest, err := f.cut(src)
			if err != nil {
				return nil, err
			}
			return rest, ours.Set(p, value)
		},
		write: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			value, err := ours.Get(p)
			if err != nil {
				return dst, err
			}
			return f.append(dst, value)
		},
	}, ok
}

func (f form[T]) skip() readFunc {
	return func(src []byte, _ unsafe.Pointer, _ int) ([]byte, error) {
		_, rest, err := f.cut(src)
		return rest, err
	}
}

// as gives the values of a form another meaning.
func as[From, T any](f form[From], read func(From) (T, error), write func(T) (From, error)) form[T] {
	return form[T]{
		func(src []byte) (value T, rest []byte, err error) {
			raw, rest, err := f.cut(src)
			if err == nil {
				value, err = read(raw)
			}
			return value, rest, err
		},
		func(dst []byte, value T) ([]byte, error) {
			raw, err := write(value)
			if err != nil {
				return dst, err
			}
			return f.append(dst, raw)
		},
	}
}

type anyForm interface {
	link(t reflect.Type) (single, bool)
	skip() readFunc
}

func linkSingle(n *avro.SchemaNode, t reflect.Type) (single, error) {
	if f := formOf(n, t); f != nil {
		if s, ok := f.link(t); ok {
			return s, nil
		}
	}
	return single{}, mismatch(n, t)
}

// formOf takes our type into account where it may be either the raw value or what that means.
func formOf(n *avro.SchemaNode, t reflect.Type) anyForm {
	switch natural := naturalType(n); {
	case natural == fields.Decimal:
		return decimalForm(n)
	case natural == fields.Time && !reflect.Zero(t).CanInt() && unitOf(n) != 0:
		return timeForm(n)
	case t == reflect.TypeFor[time.Duration]() && strings.HasPrefix(n.LogicalType, "time-") && unitOf(n) != 0:
		return durationForm(n)
	case n.Type == "fixed" && natural == stringType:
		return uuidForm(n)
	case n.Type == "enum":
		return enumForm(n)
	case n.Type == "string" && fields.IsBytes(t):
		return looseTextForm
	case n.Type == "string":
		return textForm
	}
	return rawForm(n)
}

func rawForm(n *avro.SchemaNode) anyForm {
	switch n.Type {
	case "boolean":
		return booleanForm
	case "int", "enum":
		return intForm
	case "long":
		return longForm
	case "float":
		return floatForm
	case "double":
		return doubleForm
	case "string", "bytes", "fixed":
		return bytesForm(n)
	}
	return nil
}

var (
	longForm = form[int64]{cutLong, func(dst []byte, n int64) ([]byte, error) { return binary.AppendVarint(dst, n), nil }}
	intForm  = form[int32]{
		func(src []byte) (int32, []byte, error) {
			n, size := binary.Varint(src)
			if size <= 0 || size > binary.MaxVarintLen32 || int64(int32(n)) != n {
				return 0, nil, errCorrupt
			}
			return int32(n), src[size:], nil
		},
		func(dst []byte, n int32) ([]byte, error) { return binary.AppendVarint(dst, int64(n)), nil },
	}
	booleanForm = form[bool]{
		func(src []byte) (bool, []byte, error) {
			data, rest, err := cutFixed(src, 1)
			return err == nil && data[0] == 1, rest, err
		},
		func(dst []byte, b bool) ([]byte, error) {
			if b {
				return append(dst, 1), nil
			}
			return append(dst, 0), nil
		},
	}
	floatForm = form[float32]{
		func(src []byte) (float32, []byte, error) {
			if len(src) < 4 {
				return 0, nil, errCorrupt
			}
			return math.Float32frombits(binary.LittleEndian.Uint32(src)), src[4:], nil
		},
		func(dst []byte, f float32) ([]byte, error) {
			return binary.LittleEndian.AppendUint32(dst, math.Float32bits(f)), nil
		},
	}
	doubleForm = form[float64]{
		func(src []byte) (float64, []byte, error) {
			if len(src) < 8 {
				return 0, nil, errCorrupt
			}
			return math.Float64frombits(binary.LittleEndian.Uint64(src)), src[8:], nil
		},
		func(dst []byte, f float64) ([]byte, error) {
			return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), nil
		},
	}
	textForm = form[string]{
		func(src []byte) (string, []byte, error) {
			data, rest, err := cutBytes(src)
			if !slot.IsUTF8(data) {
				return "", nil, scalar.ErrUTF8
			}
			return string(data), rest, err
		},
		func(dst []byte, s string) ([]byte, error) { return appendBytes(dst, s), nil },
	}
	// looseTextForm lets a string that is not UTF-8 be read as bytes.
	looseTextForm = form[string]{
		func(src []byte) (string, []byte, error) {
			data, rest, err := cutBytes(src)
			return string(data), rest, err
		},
		textForm.append,
	}
)

func bytesForm(n *avro.SchemaNode) form[[]byte] {
	if n.Type != "fixed" {
		return form[[]byte]{cutBytes, func(dst, data []byte) ([]byte, error) { return appendBytes(dst, data), nil }}
	}
	return form[[]byte]{
		func(src []byte) ([]byte, []byte, error) { return cutFixed(src, int64(n.Size)) },
		func(dst, data []byte) ([]byte, error) {
			if len(data) != n.Size {
				return dst, errNoFit
			}
			return append(dst, data...), nil
		},
	}
}
