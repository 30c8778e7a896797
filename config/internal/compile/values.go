package compile

import (
	"fmt"
	"strconv"

	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
)

func (c *compiler) expression(text syntax.Text, scope expr.Scope, want *schema.Type) *expr.Expr {
	if !text.Given() {
		return nil
	}
	e, err := expr.Compile(text.Value, scope, want)
	if err != nil {
		c.fail(text.At(err.Offset), err.Message, err.Hint)
	}
	return e
}

// value compiles an expression, or a mapping with one for each field, whose result is to be kept.
func (c *compiler) value(tree syntax.Tree, scope expr.Scope, want *schema.Type) *expr.Expr {
	switch {
	case tree.IsList:
		c.fail(tree.Position, "YAML reads this as a list of its own", "put quotes around the whole expression")
		return nil
	case tree.IsMapping:
		return c.built(tree, scope, want)
	}
	e := c.expression(tree.Text, scope, want)
	if e == nil {
		return nil
	}
	lasting := true
	e.Type().Walk(func(t *schema.Type) { lasting = lasting && t != schema.Duration })
	if !lasting {
		c.fail(tree.Position, "a record cannot hold a duration", "take a number from it, with getSeconds() or the like")
		return nil
	}
	return e
}

func (c *compiler) built(tree syntax.Tree, scope expr.Scope, want *schema.Type) *expr.Expr {
	var t *schema.Type
	if want != nil {
		if t = want.Required(); t.Kind != schema.Record {
			c.fail(tree.Position, fmt.Sprintf("this gives a record, but %s is needed", want), "")
			return nil
		}
	}
	var fields []expr.Field
	for _, entry := range tree.Fields {
		var field schema.Field
		if name := entry.Name.Value; t != nil {
			var known bool
			if field, known = t.Field(name); !known {
				c.fail(entry.Name.Position, fmt.Sprintf("%s has no field %q", t, name), suggest.For(name, t.FieldNames()))
				continue
			}
		}
		if e := c.value(entry.Value, scope, field.Type); e != nil && c.validFieldName(entry.Name) {
			fields = append(fields, expr.Field{Name: entry.Name.Value, Value: e})
		}
	}
	if len(fields) < len(tree.Fields) {
		return nil
	}
	if t == nil {
		if t = c.record(tree.Position, "", expr.Layout(fields)); t == nil {
			return nil
		}
		want = t
	}
	e, err := expr.RecordOf(t, fields)
	if err == nil {
		e, err = e.As(want)
	}
	if err != nil {
		c.fail(tree.Position, err.Message, err.Hint)
	}
	return e
}

// patched compiles a record with some fields changed or added. A mapping patches a record inside it.
func (c *compiler) patched(record *expr.Expr, tree syntax.Tree, scope expr.Scope) *expr.Expr {
	if !tree.IsMapping || record.Type().Kind != schema.Record {
		c.fail(tree.Position, fmt.Sprintf("set changes fields of a record, and cannot change %s so", record.Type()),
			"write set: {field: expression}, or use map to replace the whole value")
		return nil
	}
	var changes []expr.Field
	for _, entry := range tree.Fields {
		var e *expr.Expr
		switch field, declared := record.Type().Field(entry.Name.Value); {
		case declared && entry.Value.IsMapping && field.Type.Kind == schema.Record:
			e = c.patched(record.Field(field), entry.Value, scope)
		case declared && entry.Value.IsMapping && field.Type.Required().Kind == schema.Record:
			c.fail(entry.Name.Position, fmt.Sprintf("%q is optional, so there may be no record to change", field.Name),
				"give it an expression for its whole value")
		case declared && entry.Value.IsNull():
			e = c.value(entry.Value, scope, schema.OptionalOf(field.Type))
		default:
			e = c.value(entry.Value, scope, nil)
		}
		if e != nil && c.validFieldName(entry.Name) {
			changes = append(changes, expr.Field{Name: entry.Name.Value, Value: e})
		}
	}
	if len(changes) < len(tree.Fields) || !c.fits(tree.Position, append(expr.Layout(changes), record.Type().Fields...)) {
		return nil
	}
	result := record.Patch(changes)
	c.keepUndeclared(record.Type())
	c.keepUndeclared(result.Type())
	return result
}

// key compiles an expression that gives a key: a string or an int. An absent one fails the record.
func (c *compiler) key(text syntax.Text, scope expr.Scope) *expr.Expr {
	e := c.expression(text, scope, nil)
	if e == nil {
		return nil
	}
	if e = e.Required(text.Value); e.Type() != schema.String && e.Type() != schema.Int {
		c.fail(text.Position, fmt.Sprintf("a key is a string or an int, and this gives %s", e.Type()),
			"convert it with string(), and join several parts with +")
		return nil
	}
	return e
}

// keyText evaluates a key as text.
func keyText(key *expr.Expr) func(*expr.Frame) string {
	if key.Type() == schema.String {
		return expr.Func[string](key)
	}
	number := expr.Func[int64](key)
	return func(f *expr.Frame) string { return strconv.FormatInt(number(f), 10) }
}
