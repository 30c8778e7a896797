package codecs

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/braid/braid/codecs/internal/binfmt"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/jsonfmt"
)

// A Shape describes what a codec stores. Kept as JSON beside the data, it tells whether a later
// version of a job can still read that data.
type Shape struct {
	// Format names the format and its version. Only the outermost shape has it.
	Format string `json:"format,omitempty"`
	// Type is a kind, such as "int64" or "struct", or the Go name of a type with a form of its own.
	Type   string       `json:"type"`
	Key    *Shape       `json:"key,omitempty"`
	Elem   *Shape       `json:"elem,omitempty"`
	Fields []ShapeField `json:"fields,omitempty"`
}

// A ShapeField is one field of a struct's [Shape].
type ShapeField struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitempty"`
	Shape    Shape  `json:"shape"`
}

// ShapeOf describes what c stores. Of a codec from another package it knows only the Go type.
func ShapeOf[T any](c Codec[T]) Shape {
	if builtIn, ok := c.(interface{ stores() Shape }); ok {
		return builtIn.stores()
	}
	return Shape{Format: fmt.Sprintf("%T", c), Type: reflect.TypeFor[T]().String()}
}

// Reads returns nil if data written as stored is read whole as s: its fields are the same, in any
// order, but for optional ones that s adds. Otherwise the error names the field at fault.
func (s Shape) Reads(stored Shape) error {
	if s.Format != stored.Format {
		return fmt.Errorf("the format changed from %s to %s", stored.Format, s.Format)
	}
	return fields.Sentence("the type changed", s.reads(stored))
}

func (s Shape) reads(stored Shape) error {
	if s.Type != stored.Type || (s.Key == nil) != (stored.Key == nil) || (s.Elem == nil) != (stored.Elem == nil) {
		return fmt.Errorf("was stored as %s and is now %s", stored.Type, s.Type)
	}
	if s.Key != nil {
		if err := s.Key.reads(*stored.Key); err != nil {
			return fields.In("[key]", err)
		}
	}
	switch {
	case s.Elem == nil:
		return readsFields(s.Fields, stored.Fields)
	case s.Type == reflect.Pointer.String():
		return s.Elem.reads(*stored.Elem)
	}
	return fields.In(fields.Element, s.Elem.reads(*stored.Elem))
}

func readsFields(now, stored []ShapeField) error {
	find := func(list []ShapeField, name string) int {
		return slices.IndexFunc(list, func(f ShapeField) bool { return f.Name == name })
	}
	for _, old := range stored {
		i := find(now, old.Name)
		if i < 0 {
			return fields.In(old.Name, errors.New("was removed or renamed, and its stored values would be lost"))
		}
		if err := now[i].Shape.reads(old.Shape); err != nil {
			return fields.In(old.Name, err)
		}
		if old.Optional && !now[i].Optional {
			return fields.In(old.Name, errors.New("was optional and is now required"))
		}
	}
	for _, f := range now {
		if !f.Optional && find(stored, f.Name) < 0 {
			return fields.In(f.Name, errors.New("was added as required, but stored values lack it; make it optional"))
		}
	}
	return nil
}

// A layout is how a format sees Go types.
type layout struct {
	format string
	fields func(reflect.Type) []fields.Field
	opaque func(reflect.Type) bool
}

var (
	binaryLayout = layout{"binary/1", binfmt.Fields, binfmt.Opaque}
	jsonLayout   = layout{"JSON", fields.Of, jsonfmt.Opaque}
	textLayout   = layout{"text", fields.Of, fields.Implements[encoding.TextUnmarshaler]}
)

func (l layout) shape(t reflect.Type) Shape {
	s := *l.describe(t, nil)
	s.Format = l.format
	return s
}

func (l layout) describe(t reflect.Type, outer []reflect.Type) *Shape {
	if i := slices.Index(outer, t); i >= 0 {
		return &Shape{Type: fmt.Sprintf("the type %d levels out", len(outer)-i)}
	}
	outer = append(outer, t)
	s := &Shape{Type: t.Kind().String()}
	switch kind := t.Kind(); {
	case l.opaque(t):
		s.Type = t.String()
	case fields.IsBytes(t):
		s.Type = "bytes"
	case kind == reflect.Int || kind == reflect.Uint:
		s.Type += "64"
	case kind == reflect.Pointer || kind == reflect.Slice:
		s.Elem = l.describe(t.Elem(), outer)
	case kind == reflect.Array:
		s.Type, s.Elem = fmt.Sprintf("array of %d", t.Len()), l.describe(t.Elem(), outer)
	case kind == reflect.Map:
		s.Key, s.Elem = l.describe(t.Key(), outer), l.describe(t.Elem(), outer)
	case kind == reflect.Struct:
		for _, f := range l.fields(t) {
			s.Fields = append(s.Fields, ShapeField{f.Name, f.Optional, *l.describe(f.Type, outer)})
		}
	}
	return s
}
