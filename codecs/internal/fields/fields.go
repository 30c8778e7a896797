// Package fields names the fields of a struct the same way for every format.
package fields

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json/jsontext"
	"github.com/shopspring/decimal"
)

// The types that formats treat as single values.
var (
	Time    = reflect.TypeFor[time.Time]()
	Decimal = reflect.TypeFor[decimal.Decimal]()
)

// A Field is a struct's field as a record shows it.
type Field struct {
	Name     string
	Type     reflect.Type
	Index    []int
	Offset   uintptr // from the start of the outermost struct, unless Indirect
	Indirect bool    // reached through an embedded pointer
	Optional bool    // a record may lack it
	Options  []string
}

// Has reports whether the field's json tag has the option.
func (f Field) Has(option string) bool { return slices.Contains(f.Options, option) }

// IsRest reports whether the field collects undeclared JSON members.
func (f Field) IsRest() bool {
	return f.Has("embed") && (f.Type == reflect.TypeFor[jsontext.Value]() || f.Type.Kind() == reflect.Map)
}

// Describe reads one field's declaration.
func Describe(sf reflect.StructField) Field {
	tag := strings.Split(sf.Tag.Get("json"), ",")
	f := Field{Name: tag[0], Type: sf.Type, Index: sf.Index, Offset: sf.Offset, Options: tag[1:]}
	if f.Name == "" || sf.Tag.Get("json") == "-" {
		f.Name = sf.Name
	}
	f.Optional = Nilable(sf.Type) || f.Has("omitempty") || f.Has("omitzero")
	return f
}

// Of lists a struct's fields in order, by JSON's rules: embedded structs are flattened, an outer
// name hides an inner one, and unexported fields, `json:"-"` and the rest field are left out.
func Of(t reflect.Type) []Field {
	all := flatten(t, nil)
	var visible []Field
	for i, f := range all {
		hidden := false
		for j, other := range all {
			hidden = hidden || i != j && other.Name == f.Name && len(other.Index) <= len(f.Index)
		}
		if !hidden {
			visible = append(visible, f)
		}
	}
	return visible
}

func flatten(t reflect.Type, outer []reflect.Type) []Field {
	if slices.Contains(outer, t) {
		return nil
	}
	var list []Field
	for sf := range t.Fields() {
		f, tag := Describe(sf), sf.Tag.Get("json")
		embedded := sf.Anonymous && (tag == "" || tag[0] == ',') || f.Has("embed")
		switch inner := Deref(sf.Type); {
		case tag == "-" || f.IsRest():
		case embedded && inner.Kind() == reflect.Struct:
			for _, g := range flatten(inner, append(outer, t)) {
				g.Index = slices.Concat(f.Index, g.Index)
				g.Offset += f.Offset
				if inner != sf.Type {
					g.Indirect, g.Optional = true, true
				}
				list = append(list, g)
			}
		case sf.IsExported():
			list = append(list, f)
		}
	}
	return list
}

// Nilable reports whether the type has a nil to stand for a value that is absent.
func Nilable(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
}

// Deref returns what a pointer type points to, and any other type itself.
func Deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// IsBytes reports whether the type is a slice of bytes.
func IsBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]()
}

// Implements reports whether a pointer to t has the methods of I.
func Implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
