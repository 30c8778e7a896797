// Package schema describes the types of a job file, and lays each out as a Go type.
package schema

import (
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/braid/braid/codecs"
)

// A Kind is a family of types.
type Kind int

// The kinds of types.
const (
	Scalar Kind = iota
	Record
	List
	Map
	Optional
)

// A Type is a job file's type. Scalars are the variables below, and compare with ==.
type Type struct {
	Kind Kind
	// Name is a scalar's name or a record's declared one.
	Name string
	// Elem is what a list, a map or an optional holds.
	Elem   *Type
	Fields []Field
	// Open says that a record also carries the JSON fields that it does not declare.
	Open bool
	Go   reflect.Type

	// Boxer makes values as streams carry them: an `any` that holds a pointer to Go.
	codecs.Boxer
}

// A Field is one of a record's fields.
type Field struct {
	Name   string
	Type   *Type
	Offset uintptr
}

// The scalar types. A Duration exists only inside expressions.
var (
	String    = scalar[string]("string")
	Int       = scalar[int64]("int")
	Double    = scalar[float64]("double")
	Bool      = scalar[bool]("bool")
	Bytes     = scalar[[]byte]("bytes")
	Timestamp = scalar[time.Time]("timestamp")
	Decimal   = scalar[decimal.Decimal]("decimal")
	Duration  = scalar[time.Duration]("duration")
)

// Scalars are the scalar types that a job file can declare.
var Scalars = []*Type{String, Int, Double, Bool, Bytes, Timestamp, Decimal}

func scalar[T any](name string) *Type {
	return laidOut(Type{Kind: Scalar, Name: name}, reflect.TypeFor[T]())
}

func laidOut(t Type, layout reflect.Type) *Type {
	t.Go, t.Boxer = layout, codecs.BoxerOf(layout)
	return &t
}

// ListOf returns the type of lists of elem.
func ListOf(elem *Type) *Type { return laidOut(Type{Kind: List, Elem: elem}, reflect.SliceOf(elem.Go)) }

// MapOf returns the type of maps from strings to elem.
func MapOf(elem *Type) *Type {
	return laidOut(Type{Kind: Map, Elem: elem}, reflect.MapOf(String.Go, elem.Go))
}

// OptionalOf returns the type that holds an elem or nothing. An optional stays as it is.
func OptionalOf(elem *Type) *Type {
	if elem.Kind == Optional {
		return elem
	}
	return laidOut(Type{Kind: Optional, Elem: elem}, reflect.PointerTo(elem.Go))
}

// RecordOf returns a record type, and sets its fields' offsets. The name may be empty.
func RecordOf(name string, fields []Field, open bool) *Type {
	layout := make([]reflect.StructField, len(fields), len(fields)+1)
	for i, field := range fields {
		tag := field.Name
		if field.Type.Kind == Optional {
			tag += ",omitzero"
		}
		layout[i] = reflect.StructField{
			Name: "F" + strconv.Itoa(i), Type: field.Type.Go, Tag: reflect.StructTag("json:" + strconv.Quote(tag)),
		}
	}
	if open {
		layout = append(layout, codecs.RestField())
	}
	t := laidOut(Type{Kind: Record, Name: name, Open: open}, reflect.StructOf(layout))
	for i, field := range fields {
		t.Fields = append(t.Fields, Field{field.Name, field.Type, t.Go.Field(i).Offset})
	}
	return t
}

// ValidFieldName reports whether every format can carry a field of this name.
func ValidFieldName(name string) bool {
	return name != "" && name != "-" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsPrint(r) || strings.ContainsRune(",\\'\"`", r)
	})
}

// Field finds a record's field.
func (t *Type) Field(name string) (Field, bool) {
	for _, field := range t.Fields {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}

// FieldNames lists a record's fields.
func (t *Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// Required returns what an optional holds, and any other type itself.
func (t *Type) Required() *Type {
	if t.Kind == Optional {
		return t.Elem
	}
	return t
}

// Same reports whether two types have the same layout, whatever their names.
func (t *Type) Same(other *Type) bool { return t.Go == other.Go }

// Walk visits t and each type inside it.
func (t *Type) Walk(visit func(*Type)) {
	visit(t)
	if t.Elem != nil {
		t.Elem.Walk(visit)
	}
	for _, field := range t.Fields {
		field.Type.Walk(visit)
	}
}

// Size counts the types that Walk visits.
func (t *Type) Size() (n int) {
	t.Walk(func(*Type) { n++ })
	return n
}

// String spells the type as a job file does.
func (t *Type) String() string { return t.spell(true) }

// Outline is String with each record spelled out.
func (t *Type) Outline() string { return t.spell(false) }

func (t *Type) spell(byName bool) string {
	switch {
	case t.Kind == Scalar || byName && t.Name != "":
		return t.Name
	case t.Kind == List:
		return "list<" + t.Elem.spell(byName) + ">"
	case t.Kind == Map:
		return "map<" + t.Elem.spell(byName) + ">"
	case t.Kind == Optional:
		return t.Elem.spell(byName) + "?"
	}
	fields := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = field.Name + ": " + field.Type.spell(byName)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// Rest returns a function that finds the undeclared fields of an open record.
func (t *Type) Rest() func(record unsafe.Pointer) *codecs.Rest {
	offset := t.Go.Field(len(t.Fields)).Offset
	return func(record unsafe.Pointer) *codecs.Rest { return (*codecs.Rest)(unsafe.Add(record, offset)) }
}
