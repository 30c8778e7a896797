// Package exact converts single values between a schema's types and ours. What would not fit is an error.
package exact

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unicode/utf8"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

var errRounds = errors.New("has more digits than a floating-point number holds; declare an integer or a decimal")

// A Conversion sets dst, which is addressable, from src.
type Conversion func(dst, src reflect.Value) error

type class int

const (
	other class = iota
	boolean
	integer
	float
	decimalNumber
	text
	binary
	textual // has a form as text, like a time or a UUID
)

func classOf(t reflect.Type) class {
	switch zero := reflect.Zero(t); {
	case t == fields.Decimal:
		return decimalNumber
	case t.Kind() == reflect.Bool:
		return boolean
	case zero.CanInt(), zero.CanUint():
		return integer
	case zero.CanFloat():
		return float
	case t.Kind() == reflect.String:
		return text
	case fields.IsBytes(t):
		return binary
	}
	if _, err := scalar.For(t, '.'); err == nil {
		return textual
	}
	return other
}

// Single reports whether t is one value, rather than a container of values.
func Single(t reflect.Type) bool { return classOf(t) != other }

// Between returns the conversion to one type from another, if there is one.
func Between(to, from reflect.Type) (Conversion, bool) {
	switch [2]class{classOf(to), classOf(from)} {
	case [2]class{boolean, boolean}:
		return func(dst, src reflect.Value) error { dst.SetBool(src.Bool()); return nil }, true
	case [2]class{integer, integer}:
		return integers, true
	case [2]class{float, float}:
		return floats, true
	case [2]class{float, integer}:
		return integerToFloat, true
	case [2]class{text, text}:
		return func(dst, src reflect.Value) error { return setText(dst, src.String()) }, true
	case [2]class{text, binary}:
		return func(dst, src reflect.Value) error { return setText(dst, string(src.Bytes())) }, true
	case [2]class{binary, text}:
		return func(dst, src reflect.Value) error { dst.SetBytes([]byte(src.String())); return nil }, true
	case [2]class{binary, binary}:
		return func(dst, src reflect.Value) error { dst.SetBytes(append([]byte{}, src.Bytes()...)); return nil }, true
	case [2]class{decimalNumber, decimalNumber}, [2]class{textual, textual}:
		return func(dst, src reflect.Value) error { dst.Set(src); return nil }, to == from
	case [2]class{integer, float}, [2]class{integer, decimalNumber}, [2]class{float, decimalNumber},
		[2]class{decimalNumber, integer}, [2]class{decimalNumber, float},
		[2]class{decimalNumber, text}, [2]class{text, decimalNumber}, [2]class{textual, text}, [2]class{text, textual}:
		return throughText(to, from), true
	}
	return nil, false
}

// Mismatch says that a schema's type and ours have no conversion.
func Mismatch(schemaType any, ours reflect.Type) error {
	declared := ours.String()
	if ours.Name() == "" && !fields.IsBytes(ours) {
		declared = "a " + ours.Kind().String()
	}
	return fmt.Errorf("is %v in the schema, but is declared as %s; change the declared type", schemaType, declared)
}

func setText(dst reflect.Value, s string) error {
	if !utf8.ValidString(s) {
		return scalar.ErrUTF8
	}
	dst.SetString(s)
	return nil
}

func integers(dst, src reflect.Value) error {
	var n int64
	if src.CanInt() {
		n = src.Int()
	} else if n = int64(src.Uint()); n < 0 && !dst.CanUint() {
		return scalar.ErrRange
	}
	switch {
	case dst.CanInt() && !dst.OverflowInt(n):
		dst.SetInt(n)
	case dst.CanUint() && (n >= 0 || src.CanUint()) && !dst.OverflowUint(uint64(n)):
		dst.SetUint(uint64(n))
	default:
		return scalar.ErrRange
	}
	return nil
}

func floats(dst, src reflect.Value) error {
	if dst.OverflowFloat(src.Float()) {
		return scalar.ErrRange
	}
	dst.SetFloat(src.Float())
	return nil
}

func integerToFloat(dst, src reflect.Value) error {
	dst.Set(src.Convert(dst.Type()))
	if math.Abs(dst.Float()) >= 1<<63 || !dst.Convert(src.Type()).Equal(src) {
		return errRounds
	}
	return nil
}

// throughText serves the rarer pairs, with the checks of text formats.
func throughText(to, from reflect.Type) Conversion {
	reader, _ := scalar.For(to, '.')
	writer, _ := scalar.For(from, '.')
	return func(dst, src reflect.Value) error {
		value := reflect.New(from)
		value.Elem().Set(src)
		written, err := writer.Append(nil, value.UnsafePointer())
		if err != nil {
			return err
		}
		return reader.Parse(written, dst.Addr().UnsafePointer())
	}
}
