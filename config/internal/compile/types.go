package compile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
)

// maxTypeSize bounds a type's fields at all depths, which can double with each type or step.
const maxTypeSize = 10_000

// otherTypeNames are what types are called elsewhere.
var otherTypeNames = map[string]string{
	"integer": "int", "long": "int", "int32": "int", "int64": "int", "float": "double", "float64": "double", "number": "double",
	"boolean": "bool", "str": "string", "text": "string", "time": "timestamp", "datetime": "timestamp",
	"list": "list<string>", "array": "list<string>", "map": "map<string>",
}

func (c *compiler) declareTypes() {
	for _, scalar := range schema.Scalars {
		c.types[scalar.Name] = scalar
	}
	for _, entry := range c.file.Types {
		if slices.Contains(schema.Scalars, c.types[entry.Name.Value]) && c.types[entry.Name.Value].Name == entry.Name.Value {
			c.fail(entry.Name.Position, fmt.Sprintf("%q is a built-in type", entry.Name.Value), "choose another name")
		} else if c.validName(entry.Name, identifier) {
			c.namedType(entry.Name)
		}
	}
}

func (c *compiler) namedType(name syntax.Text) *schema.Type {
	if t, known := c.types[name.Value]; known {
		return t
	}
	tree, declared := c.file.Types.Find(name.Value)
	mark := "type " + name.Value
	switch {
	case !declared:
		hint := suggest.For(name.Value, append(sortedKeys(c.types), c.file.Types.Names()...))
		if ours, ok := otherTypeNames[strings.ToLower(name.Value)]; ok {
			hint = fmt.Sprintf("did you mean %q?", ours)
		}
		c.fail(name.Position, fmt.Sprintf("unknown type %q", name.Value), hint)
		return nil
	case c.underway[mark]:
		c.fail(name.Position, fmt.Sprintf("the type %q holds itself", name.Value), "declare as many levels as the job reads")
		return nil
	}
	c.underway[mark] = true
	t := c.declaredType(name.Value, tree)
	if c.types[name.Value] = t; t != nil && tree.IsMapping {
		c.records = append(c.records, t)
	}
	return t
}

// declaredType reads a type's name, or a record's fields.
func (c *compiler) declaredType(name string, tree syntax.Tree) *schema.Type {
	switch {
	case !tree.Given():
		return nil
	case tree.IsList:
		c.fail(tree.Position, "this is not a type", "write a list's type as list<string>")
		return nil
	case !tree.IsMapping:
		return c.spelledType(tree.Text, 0)
	}
	var fields []schema.Field
	for _, field := range tree.Fields {
		if t := c.declaredType("", field.Value); c.validFieldName(field.Name) && t != nil {
			fields = append(fields, schema.Field{Name: field.Name.Value, Type: t})
		}
	}
	if len(fields) < len(tree.Fields) {
		return nil
	}
	return c.record(tree.Position, name, fields)
}

func (c *compiler) validFieldName(name syntax.Text) bool {
	if strings.HasSuffix(name.Value, "?") {
		c.fail(name.Position, "the ? of an optional field goes after its type", "write name: string?")
		return false
	}
	valid := schema.ValidFieldName(name.Value)
	if !valid {
		c.fail(name.Position, fmt.Sprintf("%q cannot be a field's name", name.Value), "leave out commas, quotes and backslashes")
	}
	return valid
}

func (c *compiler) spelledType(text syntax.Text, depth int) *schema.Type {
	s := strings.TrimSpace(text.Value)
	start := strings.Index(text.Value, s)
	inner := func(from, to int, wrap func(*schema.Type) *schema.Type) *schema.Type {
		if elem := c.spelledType(text.Slice(start+from, start+to), depth+1); elem != nil {
			return wrap(elem)
		}
		return nil
	}
	switch {
	case depth > syntax.MaxDepth:
		c.fail(text.Position, fmt.Sprintf("the type is nested deeper than the limit of %d", syntax.MaxDepth), "")
		return nil
	case strings.HasSuffix(s, "?"):
		return inner(0, len(s)-1, schema.OptionalOf)
	case strings.HasPrefix(s, "list<") && strings.HasSuffix(s, ">"):
		return inner(len("list<"), len(s)-1, schema.ListOf)
	case strings.HasPrefix(s, "map<") && strings.HasSuffix(s, ">") && !strings.Contains(s, ","):
		return inner(len("map<"), len(s)-1, schema.MapOf)
	case !identifier.MatchString(s):
		c.fail(text.Position, fmt.Sprintf("%q is not a type", s), "write a name, list<T>, map<T> (whose keys are strings), or T? for an optional")
		return nil
	}
	return c.namedType(text.Slice(start, start+len(s)))
}

// record returns a record type, which is open if a step patches one like it.
func (c *compiler) record(at syntax.Position, name string, fields []schema.Field) *schema.Type {
	if !c.fits(at, fields) {
		return nil
	}
	return schema.RecordOf(name, fields, c.open[(&schema.Type{Kind: schema.Record, Fields: fields}).Outline()])
}

func (c *compiler) fits(at syntax.Position, fields []schema.Field) bool {
	size := 0
	for _, field := range fields {
		if size += field.Type.Size(); size > maxTypeSize {
			c.fail(at, fmt.Sprintf("this record has more than %d fields, counting those of the records inside it", maxTypeSize), "")
			return false
		}
	}
	return true
}

// keepUndeclared marks the records of a patched type as open.
func (c *compiler) keepUndeclared(t *schema.Type) {
	t.Walk(func(part *schema.Type) {
		if part.Kind == schema.Record {
			c.open[part.Outline()] = true
		}
	})
}

// typeOfLayout is the type of what a codec has made from a schema.
func (c *compiler) typeOfLayout(at syntax.Position, layout reflect.Type) *schema.Type {
	if i := slices.IndexFunc(schema.Scalars, func(t *schema.Type) bool { return t.Go == layout }); i >= 0 {
		return schema.Scalars[i]
	}
	wrap := map[reflect.Kind]func(*schema.Type) *schema.Type{
		reflect.Pointer: schema.OptionalOf, reflect.Slice: schema.ListOf, reflect.Map: schema.MapOf,
	}[layout.Kind()]
	if wrap != nil {
		if elem := c.typeOfLayout(at, layout.Elem()); elem != nil {
			return wrap(elem)
		}
		return nil
	}
	if layout.Kind() != reflect.Struct {
		c.fail(at, fmt.Sprintf("the schema has a %v, which job files have no type for", layout), "declare a type with the fields that the job reads")
		return nil
	}
	var fields []schema.Field
	for field := range layout.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		t := c.typeOfLayout(at, field.Type)
		if t == nil {
			return nil
		}
		fields = append(fields, schema.Field{Name: name, Type: t})
	}
	return c.record(at, "", fields)
}

// valueType checks that a stream's values, or a state's, can have a type.
func (c *compiler) valueType(at syntax.Position, t *schema.Type) *schema.Type {
	if t != nil && t.Kind == schema.Optional {
		c.fail(at, fmt.Sprintf("a whole value cannot be optional, and this is %s", t), "only a field's type can end in ?; test an expression with has(x) first")
		return nil
	}
	return t
}
