package syntax

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braid/braid/config/internal/suggest"
)

// A decoder fills a File from YAML's nodes, and goes on after a mistake.
type decoder struct {
	problems Problems
	nodes    int
}

func (d *decoder) decode(n *yaml.Node, into reflect.Value) {
	if tagged(n) {
		d.problems.Add(position(n), "YAML reads a leading ! as a tag, not as part of the value", hintQuote)
		return
	}
	switch target := into.Addr().Interface().(type) {
	case *Text:
		if d.expect(n, yaml.ScalarNode) {
			*target = text(n)
		}
	case *Flag:
		if *target = (Flag{position(n), strings.EqualFold(n.Value, "true")}); n.Tag != "!!bool" {
			d.problems.Add(position(n), "this must be true or false", "")
		}
	case *Tree:
		d.tree(n, target)
	case interface{ mapping() *Mapping }:
		before := len(d.problems)
		d.structure(n, into, target.mapping())
		target.mapping().Broken = len(d.problems) > before
	case interface{ named() }:
		d.named(n, into)
	default:
		items := n.Content
		if n.Kind != yaml.SequenceNode && !isEmpty(n) {
			items = []*yaml.Node{n}
		}
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, into.Index(i))
		}
	}
}

func isEmpty(n *yaml.Node) bool { return n.Tag == "!!null" && n.Value == "" }

func text(n *yaml.Node) Text {
	t := Text{Position: position(n), Value: n.Value, Tag: n.Tag}
	switch {
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || n.Anchor != "":
		t.margin = -1
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		t.margin = 1
	}
	return t
}

func (d *decoder) expect(n *yaml.Node, kind yaml.Kind) bool {
	switch {
	case n.Kind == kind:
		return true
	case kind == yaml.ScalarNode:
		d.problems.Add(position(n), "this must be a single value", "if it is an expression, "+hintQuote)
	default:
		d.problems.Add(position(n), "this must be a mapping", "write it as {key: value}, or as indented lines with a space after each colon")
	}
	return false
}

func (d *decoder) tree(n *yaml.Node, tree *Tree) {
	switch tree.Text = text(n); n.Kind {
	case yaml.MappingNode:
		tree.IsMapping = true
		d.decode(n, reflect.ValueOf(&tree.Fields).Elem())
	case yaml.SequenceNode:
		tree.IsList = true
		d.decode(n, reflect.ValueOf(&tree.Items).Elem())
	}
}

// pairs yields a mapping's keys and values, less those whose keys are faulty.
func (d *decoder) pairs(n *yaml.Node, yield func(key Text, value *yaml.Node)) {
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		var key Text
		switch d.decode(pair[0], reflect.ValueOf(&key).Elem()); {
		case !key.Given():
		case key.Tag == "!!merge":
			d.problems.Add(key.Position, "job files have no merge keys", "use an alias for a whole value")
		case seen[key.Value] > 0:
			d.problems.Add(key.Position, fmt.Sprintf("%q is here already, on line %d", key.Value, seen[key.Value]), "remove or rename one")
		default:
			seen[key.Value] = key.Line
			yield(key, pair[1])
		}
	}
}

func (d *decoder) named(n *yaml.Node, into reflect.Value) {
	if isEmpty(n) || !d.expect(n, yaml.MappingNode) {
		return
	}
	d.pairs(n, func(key Text, value *yaml.Node) {
		entry := reflect.New(into.Type().Elem()).Elem()
		entry.Field(0).Set(reflect.ValueOf(key))
		d.decode(value, entry.Field(1))
		into.Set(reflect.Append(into, entry))
	})
}

func (d *decoder) structure(n *yaml.Node, into reflect.Value, m *Mapping) {
	keys := keysOf(into.Type())
	m.Position = position(n)
	if short, ok := keys.find(isShort); ok && n.Kind == yaml.ScalarNode {
		d.field(short, n, into)
		return
	}
	if !d.expect(n, yaml.MappingNode) {
		return
	}
	given, unknown := map[string]Position{}, false
	d.pairs(n, func(name Text, value *yaml.Node) {
		k, ok := keys.find(func(k key) bool { return k.name == name.Value })
		if !ok {
			hint := suggest.For(name.Value, keys.names(func(key) bool { return true }))
			if n.Style&yaml.FlowStyle != 0 && isEmpty(value) {
				hint = "inside {...} a comma ends a value, so " + hintQuote
			}
			d.problems.Add(name.Position, fmt.Sprintf("unknown key %q", name.Value), hint)
			unknown = true
			return
		}
		if given[k.name] = name.Position; k.one && m.Kind != "" {
			d.problems.Add(name.Position, fmt.Sprintf("%q cannot stand beside %q", k.name, m.Kind), "keep one here, and give the other an entry of its own")
		} else if k.one {
			m.Kind = k.name
		}
		d.field(k, value, into)
	})
	if !unknown { // or else what seems to be missing is likely to be the mistyped key
		d.complete(keys, given, m)
	}
}

func (d *decoder) field(k key, n *yaml.Node, into reflect.Value) {
	if isEmpty(n) && !tagged(n) && (k.required || k.one || k.Type == textType) {
		d.problems.Add(position(n), fmt.Sprintf("%q has no value", k.name), k.hint())
		return
	}
	d.decode(n, into.FieldByIndex(k.Index))
	if len(k.enum) > 0 && n.Kind == yaml.ScalarNode && !slices.Contains(k.enum, n.Value) {
		d.problems.Add(position(n), fmt.Sprintf("unknown %s %q", strings.ToLower(into.Type().Name())+" "+k.name, n.Value), suggest.For(n.Value, k.enum))
	}
}

// complete checks that a struct has the keys that it needs, and that they go together.
func (d *decoder) complete(keys keys, given map[string]Position, m *Mapping) {
	if kinds := keys.names(isOne); len(kinds) > 0 && m.Kind == "" {
		d.problems.Add(m.Position, "a key is missing here", "add one of "+strings.Join(kinds, ", "))
		return
	}
	has := func(name string) bool { return given[name].Given() }
	for _, k := range keys {
		switch {
		case k.required && !has(k.name):
			d.problems.Add(m.Position, fmt.Sprintf("%q is missing", k.name), k.hint())
		case has(k.name) && len(k.with) > 0 && !slices.ContainsFunc(k.with, has):
			d.problems.Add(given[k.name], fmt.Sprintf("%q cannot stand here", k.name), "it goes with "+strings.Join(k.with, " or "))
		}
	}
}
