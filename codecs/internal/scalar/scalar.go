// Package scalar reads single values as people write them, and writes them plainly.
package scalar

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/braid/braid/codecs/internal/fields"
)

// Errors for text that is not of its declared type.
var (
	ErrTime   = errors.New("is not an RFC 3339 time with a zone; send it like 2006-01-02T15:04:05Z")
	ErrBase64 = errors.New("is not Base64; send bytes in standard, padded Base64")
	errBool   = errors.New("is not a boolean; send true or false")
)

// A Text converts between text and the value of one type at p.
type Text struct {
	Parse   func(text []byte, p unsafe.Pointer) error
	Append  func(dst []byte, p unsafe.Pointer) ([]byte, error)
	Numeric bool
}

// TrimBOM drops a leading byte-order mark.
func TrimBOM(data []byte) []byte {
	if len(data) >= 3 && string(data[:3]) == "\uFEFF" {
		return data[3:]
	}
	return data
}

// Refused says that a type's own method failed. The method's error may quote the payload, so it is dropped.
func Refused(t reflect.Type) error { return fmt.Errorf("is not a valid %v", t) }

// For returns the conversion of type t, with mark as the decimal mark.
func For(t reflect.Type, mark byte) (Text, error) {
	switch {
	case t == fields.Time:
		return of(parseTime, func(dst []byte, v time.Time) ([]byte, error) { return v.AppendText(dst) }), nil
	case t == fields.Decimal:
		return number(mark, ParseDecimal, func(dst []byte, d decimal.Decimal) ([]byte, error) { return AppendDecimal(dst, d), nil }), nil
	case fields.Implements[encoding.TextMarshaler](t) && fields.Implements[encoding.TextUnmarshaler](t):
		return byMethods(t), nil
	case fields.IsBytes(t):
		return of(parseBase64, func(dst, b []byte) ([]byte, error) { return base64.StdEncoding.AppendEncode(dst, b), nil }), nil
	case t.Kind() == reflect.String:
		return Text{Parse: parseString, Append: appendString}, nil
	case t.Kind() == reflect.Bool:
		return of(parseBool, func(dst []byte, b bool) ([]byte, error) { return strconv.AppendBool(dst, b), nil }), nil
	}
	if build, ok := numbers[t.Kind()]; ok {
		return build(mark), nil
	}
	return Text{}, fmt.Errorf("has type %v, which has no form as one piece of text; use JSON", t)
}

var numbers = map[reflect.Kind]func(mark byte) Text{
	reflect.Int: signed[int], reflect.Int8: signed[int8], reflect.Int16: signed[int16],
	reflect.Int32: signed[int32], reflect.Int64: signed[int64],
	reflect.Uint: unsigned[uint], reflect.Uint8: unsigned[uint8], reflect.Uint16: unsigned[uint16],
	reflect.Uint32: unsigned[uint32], reflect.Uint64: unsigned[uint64],
	reflect.Float32: float[float32], reflect.Float64: float[float64],
}

func of[T any](parse func([]byte) (T, error), write func([]byte, T) ([]byte, error)) Text {
	return Text{
		Parse: func(text []byte, p unsafe.Pointer) (err error) {
			*(*T)(p), err = parse(text)
			return err
		},
		Append: func(dst []byte, p unsafe.Pointer) ([]byte, error) { return write(dst, *(*T)(p)) },
	}
}

func number[T any](mark byte, parse func([]byte, byte) (T, error), write func([]byte, T) ([]byte, error)) Text {
	return Text{
		Numeric: true,
		Parse: func(text []byte, p unsafe.Pointer) (err error) {
			*(*T)(p), err = parse(text, mark)
			return err
		},
		Append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			out, err := write(dst, *(*T)(p))
			if mark != '.' {
				if i := bytes.IndexByte(out[len(dst):], '.'); i >= 0 {
					out[len(dst)+i] = mark
				}
			}
			return out, err
		},
	}
}

func signed[T int | int8 | int16 | int32 | int64](mark byte) Text {
	return number(mark, func(text []byte, mark byte) (T, error) {
		n, err := parseInt(text, mark)
		if int64(T(n)) != n {
			return 0, ErrRange
		}
		return T(n), err
	}, func(dst []byte, n T) ([]byte, error) { return strconv.AppendInt(dst, int64(n), 10), nil })
}

func unsigned[T uint | uint8 | uint16 | uint32 | uint64](mark byte) Text {
	return number(mark, func(text []byte, mark byte) (T, error) {
		n, err := parseUint(text, mark)
		if uint64(T(n)) != n {
			return 0, ErrRange
		}
		return T(n), err
	}, func(dst []byte, n T) ([]byte, error) { return strconv.AppendUint(dst, uint64(n), 10), nil })
}

func float[T float32 | float64](mark byte) Text {
	bits := reflect.TypeFor[T]().Bits()
	return number(mark, func(text []byte, mark byte) (T, error) {
		f, err := parseFloat(text, mark, bits)
		return T(f), err
	}, func(dst []byte, f T) ([]byte, error) { return appendFloat(dst, float64(f), bits) })
}

func parseString(text []byte, p unsafe.Pointer) error {
	if !utf8.Valid(text) {
		return ErrUTF8
	}
	*(*string)(p) = string(text)
	return nil
}

func appendString(dst []byte, p unsafe.Pointer) ([]byte, error) {
	if !utf8.ValidString(*(*string)(p)) {
		return dst, ErrUTF8
	}
	return append(dst, *(*string)(p)...), nil
}

func parseBool(text []byte) (bool, error) {
	b, err := strconv.ParseBool(string(bytes.TrimSpace(text)))
	if err != nil {
		return false, errBool
	}
	return b, nil
}

func parseTime(text []byte) (t time.Time, err error) {
	if t.UnmarshalText(bytes.TrimSpace(text)) != nil {
		return t, ErrTime
	}
	return t, nil
}

func parseBase64(text []byte) ([]byte, error) {
	b, err := base64.StdEncoding.AppendDecode([]byte{}, bytes.TrimSpace(text))
	if err != nil {
		return nil, ErrBase64
	}
	return b, nil
}

func byMethods(t reflect.Type) Text {
	return Text{
		Parse: func(text []byte, p unsafe.Pointer) error {
			if reflect.NewAt(t, p).Interface().(encoding.TextUnmarshaler).UnmarshalText(text) != nil {
				return Refused(t)
			}
			return nil
		},
		Append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			text, err := reflect.NewAt(t, p).Interface().(encoding.TextMarshaler).MarshalText()
			if err != nil {
				return dst, Refused(t)
			}
			return append(dst, text...), nil
		},
	}
}
