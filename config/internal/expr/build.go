package expr

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/goccy/go-json/jsontext"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/schema"
)

// A Field is one field of a record to build.
type Field struct {
	Name  string
	Value *Expr
}

// Layout returns the fields of the record type that holds these.
func Layout(fields []Field) []schema.Field {
	layout := make([]schema.Field, len(fields))
	for i, field := range fields {
		layout[i] = schema.Field{Name: field.Name, Type: field.Value.typ}
	}
	return layout
}

// Record returns the expression that builds a record from its fields.
func Record(fields []Field) *Expr {
	return assemble(schema.RecordOf("", Layout(fields), false), fields, nil)
}

// Field returns the expression for a field of e, which is a record.
func (e *Expr) Field(field schema.Field) *Expr {
	return &Expr{node: e.field(field), ReadsValue: e.ReadsValue}
}

// Patch returns the expression for the record e with fields changed or added, and all else kept.
func (e *Expr) Patch(changes []Field) *Expr {
	var fields []Field
	for _, field := range e.typ.Fields {
		fields = append(fields, Field{field.Name, e.Field(field)})
	}
	var added []string
	for _, change := range changes {
		if i := slices.Index(e.typ.FieldNames(), change.Name); i >= 0 {
			fields[i] = change
		} else {
			fields, added = append(fields, change), append(added, change.Name)
		}
	}
	t := schema.RecordOf("", Layout(fields), e.typ.Open)
	if t.Same(e.typ) {
		t = e.typ
	}
	return assemble(t, fields, e.keepRest(t, added))
}

// keepRest copies e's undeclared fields into a record of type t, but for those that t now declares.
func (e *Expr) keepRest(t *schema.Type, declared []string) func(*Frame, unsafe.Pointer) {
	if !e.typ.Open || !t.Open {
		return nil
	}
	record, from, to := e.reference(), e.typ.Rest(), t.Rest()
	return func(f *Frame, into unsafe.Pointer) {
		rest, err := without(*from(record(f)), declared)
		if *to(into) = rest; err != nil {
			f.Fail(errConversion)
		}
	}
}

// without returns a JSON object less the members of these names.
func without(object codecs.Rest, names []string) (codecs.Rest, error) {
	mayHave := func(name string) bool {
		return bytes.Contains(object, []byte(name)) || bytes.IndexByte(object, '\\') >= 0
	}
	if !slices.ContainsFunc(names, mayHave) {
		return object, nil
	}
	kept, members := codecs.Rest("{"), jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := members.ReadToken(); err != nil {
		return nil, err
	}
	for members.PeekKind() == '"' {
		start := members.InputOffset()
		name, err := members.ReadToken()
		keep := err == nil && !slices.Contains(names, name.String())
		if err = cmp.Or(err, members.SkipValue()); err != nil {
			return nil, err
		}
		if keep {
			kept = append(append(kept, bytes.TrimLeft(object[start:members.InputOffset()], ", \t\r\n")...), ',')
		}
	}
	return append(bytes.TrimSuffix(kept, []byte(",")), '}'), nil
}

// assemble builds a t from fields, which have t's field types. Those not given stay zero.
func assemble(t *schema.Type, fields []Field, rest func(*Frame, unsafe.Pointer)) *Expr {
	type part struct {
		offset uintptr
		store  func(*Frame, unsafe.Pointer)
	}
	e := &Expr{}
	var parts []part
	for _, field := range fields {
		place, _ := t.Field(field.Name)
		parts = append(parts, part{place.Offset, field.Value.store()})
		e.ReadsValue = e.ReadsValue || field.Value.ReadsValue
	}
	if rest != nil {
		parts, e.ReadsValue = append(parts, part{0, rest}), true
	}
	e.node = node{typ: t, fill: func(f *Frame, into unsafe.Pointer) {
		for _, p := range parts {
			p.store(f, unsafe.Add(into, p.offset))
		}
	}}
	return e
}

// RecordOf returns the expression that builds a t. The fields are t's, and have their types.
func RecordOf(t *schema.Type, fields []Field) (*Expr, *Error) {
	for _, field := range t.Fields {
		given := slices.ContainsFunc(fields, func(f Field) bool { return f.Name == field.Name })
		if !given && field.Type.Kind != schema.Optional {
			return nil, &Error{Message: fmt.Sprintf("the field %q of %s is missing", field.Name, t)}
		}
	}
	return assemble(t, fields, nil), nil
}

// As converts e to a type that can hold it: an optional, a double or decimal for an int,
// or a record with some of its fields.
func (e *Expr) As(want *schema.Type) (*Expr, *Error) {
	converted := *e
	switch have := e.typ; {
	case have.Same(want):
		converted.typ = want
		return &converted, nil
	case want.Kind == schema.Optional && have.Kind != schema.Optional:
		inner, err := e.As(want.Elem)
		if err != nil {
			return nil, err
		}
		converted.node = node{typ: want, ref: inner.reference(), apart: inner.Computed()}
	case have == schema.Int && want == schema.Double:
		converted.node = overloads["int64_to_double"]("", want, []node{e.node})
	case have == schema.Int && want == schema.Decimal:
		converted.node = overloads["int64_to_decimal"]("", want, []node{e.node})
	case have.Kind == schema.Record && want.Kind == schema.Record:
		return e.project(want)
	default:
		return nil, mismatch(have.String(), want, have.Kind == schema.Optional && want.Kind != schema.Optional)
	}
	return &converted, nil
}

func (e *Expr) project(want *schema.Type) (*Expr, *Error) {
	var fields []Field
	for _, field := range want.Fields {
		if from, ok := e.typ.Field(field.Name); ok {
			value, err := e.Field(from).As(field.Type)
			if err != nil {
				err.Message = fmt.Sprintf("in the field %q: %s", field.Name, err.Message)
				return nil, err
			}
			fields = append(fields, Field{field.Name, value})
		}
	}
	return RecordOf(want, fields)
}

// Required returns the expression for what e holds, which fails on an absent optional.
func (e *Expr) Required(source string) *Expr {
	if e.typ.Kind != schema.Optional {
		return e
	}
	return &Expr{node: required(site(source), e.node, errAbsent), ReadsValue: e.ReadsValue}
}

func mismatch(have string, want *schema.Type, absent bool) *Error {
	err := &Error{Message: fmt.Sprintf("this gives %s, but %s is needed", have, want)}
	switch {
	case absent:
		err.Hint = hintOptional
	case want == schema.Bool:
		err.Hint = "write a condition, such as `x > 0`"
	case want.Kind == schema.Scalar:
		err.Hint = fmt.Sprintf("convert it with %s(...)", want)
	}
	return err
}
