package expr

import (
	"reflect"
	"slices"
	"unsafe"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/braid/braid/config/internal/schema"
)

// result compiles the whole expression. Want settles a type that CEL leaves open, as of [] or null.
func (c *compiler) result(want *schema.Type) (node, *Error) {
	e := c.tree.Expr()
	n, ok := c.compile(e)
	have := c.tree.GetType(e.ID())
	switch {
	case ok:
		return n, nil
	case c.mistake != nil:
		return n, c.mistake
	case want == nil:
		return n, &Error{
			Message: "a job cannot hold what this gives: " + plain(have.String()),
			Hint:    "give a list's or map's items one type, or name the result's type",
		}
	case !have.IsAssignableType(c.records.celType(want)):
		return n, mismatch(plain(have.String()), want, false)
	}
	return c.interpreted(e, want), c.mistake
}

// compile turns e into a node, unless its type is one that job files lack.
func (c *compiler) compile(e ast.Expr) (node, bool) {
	t := c.records.schemaType(c.tree.GetType(e.ID()))
	if t == nil {
		return node{}, false
	}
	n, ok := c.native(e, t)
	if !ok {
		n = c.interpreted(e, t)
	}
	if c.mistake != nil {
		return n, false
	}
	if !c.varies(e) {
		var f Frame
		if p := n.reference()(&f); !f.Failed() {
			return constant(t, p), true
		}
	}
	return n, true
}

func (c *compiler) varies(e ast.Expr) (varies bool) {
	ast.PreOrderVisit(e, ast.NewExprVisitor(func(e ast.Expr) {
		_, isVariable := c.variables[e.AsIdent()]
		varies = varies || isVariable
	}))
	return varies
}

func (c *compiler) native(e ast.Expr, t *schema.Type) (node, bool) {
	switch e.Kind() {
	case ast.IdentKind:
		n, ok := c.variables[e.AsIdent()]
		return n, ok
	case ast.LiteralKind:
		p := t.New()
		return constant(t, p), fromCEL(e.AsLiteral(), t, p)
	case ast.SelectKind:
		if operand, ok := c.compile(e.AsSelect().Operand()); ok && !e.AsSelect().IsTestOnly() {
			return c.selected(operand, e.AsSelect().FieldName(), t)
		}
	case ast.CallKind:
		var args []node
		for _, arg := range arguments(e) {
			n, ok := c.compile(arg)
			if !ok {
				return n, false
			}
			args = append(args, n)
		}
		if ids := c.tree.GetOverloadIDs(e.ID()); len(ids) == 1 && overloads[ids[0]] != nil {
			n := overloads[ids[0]](c.site, t, args)
			return n, n.typ != nil
		}
		n := c.generic(e.AsCall().FunctionName(), t, args)
		return n, n.typ != nil
	}
	return node{}, false
}

func (c *compiler) selected(operand node, name string, t *schema.Type) (node, bool) {
	if operand.typ.Kind == schema.Map && t.Kind != schema.Optional {
		return required(c.site, entry(operand, constant(schema.String, Ref(&name))), errNoKey), true
	}
	field, ok := operand.typ.Required().Field(name)
	if !ok || operand.typ.Kind == schema.Record {
		return operand.field(field), ok
	}
	record := operand.ref
	return node{typ: t, ref: func(f *Frame) Ref {
		if p := record(f); p != nil {
			return unsafe.Add(p, field.Offset)
		}
		return nil
	}}, true
}

// generic compiles the functions that work on many types. It returns no node for the interpreter's.
func (c *compiler) generic(name string, t *schema.Type, args []node) node {
	switch name {
	case operators.LogicalAnd, operators.LogicalOr:
		return logical(valueOf[bool](args[0]), valueOf[bool](args[1]), name == operators.LogicalOr)
	case operators.Conditional:
		if t.Kind == schema.Scalar {
			return scalars[t].choose(valueOf[bool](args[0]), args[1], args[2])
		}
		ref := either(valueOf[bool](args[0]), args[1].reference(), args[2].reference())
		return node{typ: t, ref: ref, apart: args[1].apart && args[2].apart}
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return order(name, args[0], args[1])
	case operators.Equals, operators.NotEquals:
		return equality(args[0], args[1], name == operators.Equals)
	case operators.In, operators.Index, operators.OptIndex:
		return c.lookInto(name, args[0], args[1])
	case "optional.none":
		return constant(t, nil)
	case "optional.of":
		return node{typ: t, ref: args[0].reference(), apart: args[0].ref == nil}
	case "value":
		return required(c.site, args[0], errAbsent)
	case "hasValue":
		if len(args) == 1 {
			return isPresent(args[0])
		}
	case "orValue", "or":
		return orElse(args[0].ref, args[1])
	case "size":
		if of, ref := args[0].typ, args[0].reference(); of != schema.String {
			return computed(t, func(f *Frame) int64 { return int64(of.At(ref(f)).Len()) })
		}
	}
	return node{}
}

// logical is && or ||. As in CEL, either side decides the result even if the other one fails.
func logical(left, right func(*Frame) bool, decisive bool) node {
	return computed(schema.Bool, func(f *Frame) bool {
		if f.err != nil {
			return false
		}
		if result := left(f); f.err == nil {
			if result == decisive {
				return result
			}
			return right(f)
		}
		err := f.Err()
		if right(f) != decisive || f.err != nil {
			f.err = err
		}
		return decisive
	})
}

func (c *compiler) lookInto(name string, a, b node) node {
	switch {
	case name == operators.In && b.typ.Kind == schema.Map:
		return isPresent(entry(b, a))
	case name == operators.In && a.typ == schema.String && b.typ.Elem == a.typ:
		return contains[string](b, a)
	case name == operators.In && a.typ == schema.Int && b.typ.Elem == a.typ:
		return contains[int64](b, a)
	case name == operators.In || a.typ.Kind == schema.Optional || a.typ.Elem.Kind == schema.Optional:
		return node{}
	}
	find, missing := item, errIndex
	if a.typ.Kind == schema.Map {
		find, missing = entry, errNoKey
	}
	if name == operators.OptIndex {
		return find(a, b)
	}
	return required(c.site, find(a, b), missing)
}

func contains[T comparable](list, wanted node) node {
	items, value := valueOf[[]T](list), valueOf[T](wanted)
	return computed(schema.Bool, func(f *Frame) bool { return slices.Contains(items(f), value(f)) })
}

// item is the optional at an index of a list.
func item(list, index node) node {
	t, items, at := list.typ, list.reference(), valueOf[int64](index)
	return node{typ: schema.OptionalOf(t.Elem), ref: func(f *Frame) Ref {
		if all, i := t.At(items(f)), at(f); i >= 0 && i < int64(all.Len()) {
			return unsafe.Add(all.UnsafePointer(), uintptr(i)*t.Elem.Go.Size())
		}
		return nil
	}}
}

// entry is the optional under a key of a map.
func entry(m, key node) node {
	t, entries, find, name := m.typ, m.reference(), m.find, valueOf[string](key)
	if find == nil {
		find = func(f *Frame, key string) Ref {
			found := t.At(entries(f)).MapIndex(reflect.ValueOf(key))
			if !found.IsValid() {
				return nil
			}
			p := t.Elem.New()
			t.Elem.At(p).Set(found)
			return p
		}
	}
	return node{typ: schema.OptionalOf(t.Elem), ref: func(f *Frame) Ref { return find(f, name(f)) }}
}

func isPresent(optional node) node {
	ref := optional.ref
	return computed(schema.Bool, func(f *Frame) bool { return ref(f) != nil })
}

// required unwraps an optional. After a failure it gives a zero value, so that no caller meets nil.
func required(s site, optional node, missing failure) node {
	ref, zero := optional.ref, optional.typ.Elem.New()
	return node{typ: optional.typ.Elem, ref: func(f *Frame) Ref {
		if p := ref(f); p != nil {
			return p
		}
		s.fail(f, missing)
		return zero
	}}
}

func orElse(optional func(*Frame) Ref, otherwise node) node {
	if otherwise.typ.Kind == schema.Scalar {
		return scalars[otherwise.typ].orElse(optional, otherwise)
	}
	ref := otherwise.reference()
	return node{typ: otherwise.typ, ref: func(f *Frame) Ref {
		if p := optional(f); p != nil {
			return p
		}
		return ref(f)
	}}
}
