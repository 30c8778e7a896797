package jsonfmt

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// A node is what the checks need to know about a type.
type node struct {
	typ     reflect.Type
	kind    reflect.Kind // Invalid if the type reads itself, or is bytes
	size    uintptr
	nilable bool
	number  scalar.Text // set if the type is numeric
	elem    *node
	members []member
}

type member struct {
	fields.Field
	*node
}

// Opaque reports whether the type reads itself from JSON.
func Opaque(t reflect.Type) bool {
	return fields.Implements[json.Unmarshaler](t) || fields.Implements[json.UnmarshalerFrom](t) ||
		fields.Implements[encoding.TextUnmarshaler](t)
}

// takesNull reports whether null is a value of the type, rather than the lack of one.
func (n *node) takesNull() bool {
	return n.kind == reflect.Interface || n.nilable && n.kind == reflect.Invalid && Opaque(n.typ)
}

// member returns the index of the member with the name, or -1.
func (n *node) member(name string) int {
	for i := range n.members {
		if m := &n.members[i]; m.Name == name || len(m.Options) > 0 && m.Has("case:ignore") && fold(m.Name) == fold(name) {
			return i
		}
	}
	return -1
}

var dropDashes = strings.NewReplacer("_", "", "-", "")

func fold(name string) string { return strings.ToLower(dropDashes.Replace(name)) }

// A compiler remembers each type's node before filling it in, so that types may be recursive.
type compiler map[reflect.Type]*node

func (c compiler) node(t reflect.Type) (n *node, err error) {
	if known, ok := c[t]; ok {
		return known, nil
	}
	n = &node{typ: t, kind: t.Kind(), size: t.Size(), nilable: fields.Nilable(t)}
	c[t] = n
	if text, err := scalar.For(t, '.'); err == nil && text.Numeric && (t == fields.Decimal || !Opaque(t)) {
		n.number = text
	}
	if Opaque(t) || (n.kind == reflect.Slice || n.kind == reflect.Array) && t.Elem() == reflect.TypeFor[byte]() {
		n.kind = reflect.Invalid
	}
	switch n.kind {
	case reflect.Pointer:
		n.elem, err = c.node(t.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		n.elem, err = c.node(t.Elem())
		err = fields.In(fields.Element, err)
	case reflect.Struct:
		err = c.addMembers(n)
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		err = fmt.Errorf("has type %v, which JSON cannot hold", t)
	default:
	}
	return n, err
}

func (c compiler) addMembers(n *node) error {
	// The library finds bad tags and clashing names only when it meets an object.
	if bad, ok := errors.AsType[*json.SemanticError](json.Unmarshal(jsontext.Value("{}"), reflect.New(n.typ).Interface())); ok {
		return fmt.Errorf("has type %v: %w", n.typ, bad.Err)
	}
	for _, f := range fields.Of(n.typ) {
		value, err := c.node(f.Type)
		if err != nil {
			return fields.In(f.Name, err)
		}
		n.members = append(n.members, member{f, value})
	}
	return nil
}
