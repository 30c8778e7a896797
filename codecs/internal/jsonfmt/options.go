package jsonfmt

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonv1 "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"
	"github.com/shopspring/decimal"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// optionsFor returns only the options that the types need, since each one costs time.
func optionsFor(types compiler) (read, write []json.Options) {
	var readers []*json.Unmarshalers
	sorted := false
	for t, n := range types {
		sorted = sorted || n.kind == reflect.Map || n.kind == reflect.Interface
		switch t {
		case fields.Decimal:
			readers = append(readers, json.UnmarshalFunc(readDecimal))
			write = append(write, json.WithMarshalers(json.MarshalFunc(writeDecimal)))
		case reflect.TypeFor[any]():
			readers = append(readers, json.UnmarshalFromFunc(readLargeInteger))
		case reflect.TypeFor[time.Duration]():
			read = append(read, jsonv1.FormatDurationAsNano(true))
			write = append(write, jsonv1.FormatDurationAsNano(true))
		}
	}
	if sorted {
		write = append(write, json.Deterministic(true))
	}
	if readers != nil {
		read = append(read, json.WithUnmarshalers(json.JoinUnmarshalers(readers...)))
	}
	return read, write
}

func readDecimal(text []byte, into *decimal.Decimal) (err error) {
	if !bytes.Equal(text, null) {
		*into, err = scalar.ParseDecimal(bytes.Trim(text, `"`), '.')
	}
	return err
}

func writeDecimal(d decimal.Decimal) ([]byte, error) { return scalar.AppendDecimal(nil, d), nil }

// readLargeInteger keeps exact an integer in an interface that float64, the usual type, would round.
func readLargeInteger(in *jsontext.Decoder, into *any) error {
	if in.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := in.ReadValue()
	if err != nil {
		return err
	}
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil && (n > 1<<53 || n < -1<<53) {
		*into = n
	} else if n, err := strconv.ParseUint(string(text), 10, 64); err == nil && n > 1<<53 {
		*into = n
	} else if *into, err = strconv.ParseFloat(string(text), 64); err != nil {
		return scalar.ErrRange
	}
	return nil
}

// keepZeros returns a type laid out like t in which an optional decimal or time is omitted only
// when it is nil: omitzero would ask its IsZero method, and so drop an amount of 0. Only unnamed
// types, as job files make, can be rebuilt.
func keepZeros(t reflect.Type) reflect.Type {
	switch kind := t.Kind(); {
	case t.Name() != "":
	case kind == reflect.Pointer:
		return reflect.PointerTo(keepZeros(t.Elem()))
	case kind == reflect.Slice:
		return reflect.SliceOf(keepZeros(t.Elem()))
	case kind == reflect.Map:
		return reflect.MapOf(t.Key(), keepZeros(t.Elem()))
	case kind == reflect.Struct:
		list := slices.Collect(t.Fields())
		for i, sf := range list {
			if sf.Anonymous || !sf.IsExported() {
				return t
			}
			list[i].Type = keepZeros(sf.Type)
			if target := fields.Deref(sf.Type); target != sf.Type && (target == fields.Decimal || target == fields.Time) {
				tag := strings.ReplaceAll(string(sf.Tag), ",omitempty", ",omitzero")
				list[i].Tag = reflect.StructTag(strings.ReplaceAll(strings.Replace(tag, ",omitzero", ",omitempty", 1), ",omitzero", ""))
			}
		}
		return reflect.StructOf(list)
	}
	return t
}
