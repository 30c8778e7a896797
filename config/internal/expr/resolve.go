package expr

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
)

// A context is what holds at one place in an expression.
type context struct {
	// locals are the variables of the comprehensions around it. A type may be unknown, and nil.
	locals  map[string]*schema.Type
	present []string
}

func (x context) given(present []string) context {
	return context{x.locals, slices.Concat(x.present, present)}
}

func (x context) with(name string, t *schema.Type) context {
	locals := map[string]*schema.Type{}
	maps.Copy(locals, x.locals)
	locals[name] = t
	return context{locals, slices.DeleteFunc(slices.Clone(x.present), func(p string) bool { return root(p) == name })}
}

// resolve binds the names in e before CEL sees them, so that a field may have any name, even `type`.
// It unwraps the optionals that are known to be present, and returns e's type if e is a path.
func (c *compiler) resolve(e ast.Expr, x context) *schema.Type {
	name := path(e)
	t := c.resolveOptional(e, x)
	if t != nil && t.Kind == schema.Optional && slices.Contains(x.present, name) {
		e.SetKindCase(build.NewMemberCall(0, "value", c.moved(e)))
		return t.Elem
	}
	return t
}

// resolveOptional is resolve, but leaves e itself an optional.
func (c *compiler) resolveOptional(e ast.Expr, x context) *schema.Type {
	if name := path(e); name != "" {
		if t, local := x.locals[root(name)]; local && e.Kind() == ast.IdentKind {
			return t
		} else if !local {
			if t := c.bind(e, name); t != nil || c.mistake != nil {
				return t
			}
		}
	}
	switch e.Kind() {
	case ast.SelectKind:
		return c.selection(e, e.AsSelect().Operand(), e.AsSelect().FieldName(), x)
	case ast.CallKind:
		return c.call(e, x)
	case ast.LiteralKind:
		if isNull(e) {
			e.SetKindCase(build.NewCall(0, "optional.none"))
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		var item *schema.Type
		if t := c.resolve(loop.IterRange(), x); t != nil && t.Kind == schema.List {
			item = t.Elem
		}
		c.resolve(loop.AccuInit(), x)
		x = x.with(loop.AccuVar(), nil)
		c.resolve(loop.Result(), x)
		c.resolve(loop.LoopCondition(), x)
		c.resolve(loop.LoopStep(), x.with(loop.IterVar(), item))
	default:
		for _, part := range parts(e) {
			c.resolve(part, x)
		}
	}
	return nil
}

// parts lists the expressions in a list, map or record literal.
func parts(e ast.Expr) (all []ast.Expr) {
	all = append(all, e.AsList().Elements()...)
	for _, entry := range e.AsMap().Entries() {
		all = append(all, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
	}
	for _, field := range e.AsStruct().Fields() {
		all = append(all, field.AsStructField().Value())
	}
	return all
}

// bind makes e a variable, if name is one.
func (c *compiler) bind(e ast.Expr, name string) *schema.Type {
	n, ok := c.lookUp(name)
	if !ok {
		if _, known := c.lookUp(root(name)); !known && strings.Count(name, ".") <= 1 {
			c.unknownName(e, name)
		}
		return nil
	}
	c.declare(e, n)
	return n.typ
}

// declare makes e a new variable. No name that a user writes starts with @.
func (c *compiler) declare(e ast.Expr, n node) {
	name := "@" + strconv.Itoa(len(c.variables))
	c.variables[name] = n
	e.SetKindCase(build.NewIdent(0, name))
}

func (c *compiler) lookUp(name string) (node, bool) {
	variable, ok := c.scope.Variables[name]
	if value := c.scope.Value; value != nil && !variable.Hides {
		whole := inValue(value, 0)
		if field, ok := value.Field(name); ok && !strings.Contains(name, ".") {
			c.readsValue = true
			return whole.field(field), true
		}
		if name == "value" || name == "record.value" {
			c.readsValue = true
			return whole, true
		}
	}
	return node{typ: variable.Type, ref: variable.Read, find: variable.Find}, ok
}

func (c *compiler) unknownName(e ast.Expr, name string) {
	known := slices.Collect(maps.Keys(c.scope.Variables))
	if c.scope.Value != nil {
		known = append(append(known, c.scope.Value.FieldNames()...), "value")
	}
	if !slices.ContainsFunc(known, func(k string) bool { return root(k) == root(name) }) {
		name = root(name)
	}
	hint := suggest.For(name, known)
	if i := slices.IndexFunc(known, func(k string) bool { return strings.HasSuffix(k, "."+name) }); i >= 0 {
		hint = fmt.Sprintf("did you mean %q?", known[i])
	} else if _, near := suggest.Nearest(name, known); !near && name == string(c.site) {
		hint = fmt.Sprintf(`text needs quotes of its own, as in "'%s'"; or %s`, name, hint)
	}
	for e.Kind() == ast.SelectKind {
		e = e.AsSelect().Operand()
	}
	c.refuse(e, fmt.Sprintf("there is no %q here", name), hint)
}

func (c *compiler) refuse(e ast.Expr, message, hint string) {
	if c.mistake == nil {
		c.mistake = &Error{c.offset(e.ID()), message, hint}
	}
}

// selection resolves operand.name, or operand.?name.
func (c *compiler) selection(e, operand ast.Expr, name string, x context) *schema.Type {
	t := c.resolve(operand, x)
	if t == nil || t.Required().Kind != schema.Record {
		return nil
	}
	field, ok := t.Required().Field(name)
	switch {
	case !ok:
		c.refuse(e, fmt.Sprintf("%s has no field %q", t.Required(), name), suggest.For(name, t.Required().FieldNames()))
		return nil
	case field.Type.Kind == schema.Optional && t.Kind == schema.Optional:
		// CEL would give an optional of an optional.
		again := build.CopyExpr(operand)
		again.RenumberIDs(func(int64) int64 { return c.newID(e) })
		e.SetKindCase(build.NewCall(0, operators.Conditional,
			build.NewMemberCall(c.newID(e), "hasValue", operand),
			build.NewSelect(c.newID(e), build.NewMemberCall(c.newID(e), "value", again), name),
			build.NewCall(c.newID(e), "optional.none")))
	case field.Type.Kind == schema.Optional:
		e.SetKindCase(build.NewSelect(0, operand, name))
	case t.Kind == schema.Optional || e.Kind() == ast.CallKind:
		return schema.OptionalOf(field.Type)
	}
	return field.Type
}

var optionalMethods = []string{"hasValue", "value", "orValue", "or"}

func (c *compiler) call(e ast.Expr, x context) *schema.Type {
	call := e.AsCall()
	name, args := call.FunctionName(), call.Args()
	switch name {
	case "has":
		if len(args) != 1 || call.IsMemberFunction() {
			c.refuse(e, "has() takes one field or state", "write has(x)")
		} else {
			c.has(e, args[0], x)
		}
		return nil
	case operators.OptSelect:
		return c.selection(e, args[0], fmt.Sprint(args[1].AsLiteral().Value()), x)
	case operators.LogicalAnd, operators.LogicalOr, operators.Conditional:
		then, otherwise := proves(args[0], name != operators.LogicalOr), proves(args[0], false)
		for i, present := range [][]string{nil, then, otherwise}[:len(args)] {
			c.resolve(args[i], x.given(present))
		}
		return nil
	case operators.Index:
		t := c.resolve(args[0], x)
		if c.resolve(args[1], x); t == nil || t.Kind == schema.Optional {
			return nil
		}
		return t.Elem
	}
	var target *schema.Type
	switch qualified := path(call.Target()) + "." + name; {
	case c.env.HasFunction(qualified):
		e.SetKindCase(build.NewCall(0, qualified, args...))
	case !c.env.HasFunction(name):
		c.refuse(e, fmt.Sprintf("there is no function %q", name), c.suggestFunction(name))
	case call.IsMemberFunction() && slices.Contains(optionalMethods, name):
		target = c.resolveOptional(call.Target(), x)
	case call.IsMemberFunction():
		c.resolve(call.Target(), x)
	}
	for _, arg := range args {
		c.resolve(arg, x)
	}
	if target != nil && name == "value" {
		return target.Required()
	}
	return nil
}

// has rewrites has(arg) for an optional or a field.
func (c *compiler) has(e, arg ast.Expr, x context) {
	if has := c.scope.Variables[path(arg)].Has; has != nil {
		c.declare(e, computed(schema.Bool, has))
		return
	}
	switch t := c.resolveOptional(arg, x); {
	case t != nil && t.Kind == schema.Optional, t == nil && arg.Kind() != ast.SelectKind:
		e.SetKindCase(build.NewMemberCall(0, "hasValue", arg))
	case t == nil:
		e.SetKindCase(build.NewPresenceTest(0, arg.AsSelect().Operand(), arg.AsSelect().FieldName()))
	case arg.Kind() == ast.CallKind && arg.AsCall().FunctionName() == operators.Index:
		c.refuse(e, "has() does not look into a list or map", "write `key in map`")
	default:
		c.refuse(e, "has() is always true here", "end the field's type in ? if it may be absent")
	}
}

// proves lists the paths that hold a value whenever the condition e gives result.
func proves(e ast.Expr, result bool) (present []string) {
	call := e.AsCall()
	name, args := call.FunctionName(), call.Args()
	var subject ast.Expr
	switch {
	case name == operators.LogicalNot:
		return proves(args[0], !result)
	case name == operators.LogicalAnd && result, name == operators.LogicalOr && !result:
		return append(proves(args[0], result), proves(args[1], result)...)
	case name == "has" && result && len(args) == 1:
		subject = args[0]
	case name == "hasValue" && result && len(args) == 0:
		subject = call.Target()
	case (name == operators.NotEquals && result || name == operators.Equals && !result) && isNull(args[1]):
		subject = args[0]
	}
	for ; path(subject) != ""; subject = subject.AsSelect().Operand() {
		present = append(present, path(subject))
	}
	return present
}

// path spells a name and the fields selected from it. Anything else gives "".
func path(e ast.Expr) string {
	switch {
	case e == nil:
		return ""
	case e.Kind() == ast.SelectKind:
		if operand := path(e.AsSelect().Operand()); operand != "" {
			return operand + "." + e.AsSelect().FieldName()
		}
	}
	return e.AsIdent()
}

func root(path string) string {
	name, _, _ := strings.Cut(path, ".")
	return name
}

func isNull(e ast.Expr) bool { return e.Kind() == ast.LiteralKind && e.AsLiteral() == types.NullValue }
