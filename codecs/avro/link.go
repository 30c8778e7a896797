package avro

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
)

var anyType = reflect.TypeFor[any]()

// A link joins a part of a schema to a part of our type, in one direction. The library reads and
// writes a wire type that mirrors the schema, so a null stays visible and every conversion is checked.
//
// Where no Go type can mirror the schema (a recursive record, a union of several types) the wire
// type is an interface, and the library reads records into it as maps.
type link struct {
	wire    reflect.Type
	convert exact.Conversion
}

type linker struct {
	writing bool
	records map[recordKey]*link
}

type recordKey struct {
	namespace, name string
	ours            reflect.Type
}

func newLinker(writing bool) linker { return linker{writing, map[recordKey]*link{}} }

// link handles null, which our type t takes if it is optional, and leaves other values to l.value.
func (l linker) link(n *avro.SchemaNode, t reflect.Type, optional bool) (link, error) {
	branches, nullable := branchesOf(n)
	if len(branches) == 0 { // always null
		return link{anyType, func(_, _ reflect.Value) error { return nullInto(optional || l.writing) }}, nil
	}
	var value link
	var err error
	for _, branch := range branches {
		if value, err = l.value(definition(branch), fields.Deref(t)); err == nil {
			break
		}
	}
	if err != nil {
		return link{}, err
	}
	wire := value.wire
	switch {
	case len(branches) > 1:
		wire = anyType
	case nullable && wire != anyType:
		wire = reflect.PointerTo(wire)
	}
	if l.writing {
		return link{wire, writeNullable(value, nullable)}, nil
	}
	return link{wire, func(dst, src reflect.Value) error {
		if src = unwrap(src); !src.IsValid() {
			return nullInto(optional)
		}
		return value.convert(fields.Fill(dst), src)
	}}, nil
}

func writeNullable(value link, nullable bool) exact.Conversion {
	return func(dst, src reflect.Value) error {
		if kind := src.Kind(); (kind == reflect.Pointer || nullable && (kind == reflect.Slice || kind == reflect.Map)) && src.IsNil() {
			if !nullable {
				return errors.New("has no value, but the schema needs one")
			}
			return nil
		}
		if dst.Type() == value.wire {
			return value.convert(dst, reflect.Indirect(src))
		}
		wire := reflect.New(value.wire)
		dst.Set(wire)
		return value.convert(wire.Elem(), reflect.Indirect(src))
	}
}

func nullInto(optional bool) error {
	if optional {
		return nil
	}
	return fields.ErrNull
}

// unwrap returns the value behind pointers and interfaces, which is invalid for a null.
func unwrap(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

// branchesOf returns the types other than null that n may be.
func branchesOf(n *avro.SchemaNode) (branches []*avro.SchemaNode, nullable bool) {
	all := n.Branches
	if n.Type != "union" {
		all = []avro.SchemaNode{*n}
	}
	for i := range all {
		if all[i].Type == "null" {
			nullable = true
		} else {
			branches = append(branches, &all[i])
		}
	}
	return branches, nullable
}

// definition returns the type that n names, if it is only a name.
func definition(n *avro.SchemaNode) *avro.SchemaNode {
	if _, ok := primitives[n.Type]; ok || isRecord(n) || n.Type == "array" || n.Type == "map" {
		return n
	}
	if named, err := n.Schema(); err == nil {
		return named.Root()
	}
	return n
}

func isRecord(n *avro.SchemaNode) bool { return n.Type == "record" || n.Type == "error" }

func (l linker) value(n *avro.SchemaNode, t reflect.Type) (link, error) {
	switch kind := t.Kind(); {
	case exact.Single(t):
		return l.single(n, t)
	case isRecord(n) && kind == reflect.Struct:
		return l.record(n, t)
	case n.Type == "array" && kind == reflect.Slice:
		elem, err := l.link(n.Items, t.Elem(), fields.Nilable(t.Elem()))
		if err != nil {
			return link{}, fields.In(fields.Element, err)
		}
		return link{reflect.SliceOf(elem.wire), elem.convertSlice}, nil
	case n.Type == "map" && kind == reflect.Map && t.Key().Kind() == reflect.String:
		elem, err := l.link(n.Values, t.Elem(), fields.Nilable(t.Elem()))
		if err != nil {
			return link{}, fields.In(fields.Element, err)
		}
		return link{reflect.MapOf(stringType, elem.wire), elem.convertMap}, nil
	}
	return link{}, mismatch(n, t)
}

func mismatch(n *avro.SchemaNode, t reflect.Type) error {
	return exact.Mismatch(cmp.Or(n.LogicalType, n.Type), t)
}

var errOtherBranch = errors.New("holds a branch of its union that the declared type cannot; declare another type")

func (elem link) convertSlice(dst, src reflect.Value) error {
	if src.Kind() != reflect.Slice || fields.IsBytes(src.Type()) {
		return errOtherBranch
	}
	dst.Set(reflect.MakeSlice(dst.Type(), src.Len(), src.Len()))
	for i := range src.Len() {
		if err := elem.convert(dst.Index(i), src.Index(i)); err != nil {
			return fields.In(fields.Element, err)
		}
	}
	return nil
}

func (elem link) convertMap(dst, src reflect.Value) error {
	if src.Kind() != reflect.Map {
		return errOtherBranch
	}
	dst.Set(reflect.MakeMapWithSize(dst.Type(), src.Len()))
	key, value := reflect.New(dst.Type().Key()).Elem(), reflect.New(dst.Type().Elem()).Elem()
	for k, v := range src.Seq2() {
		value.SetZero()
		if err := cmp.Or(convertText(key, k), elem.convert(value, v)); err != nil {
			return fields.In(fields.Element, err)
		}
		dst.SetMapIndex(key, value)
	}
	return nil
}
