package avro

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/twmb/avro"
)

// This file applies a schema that the user gave to a writer's, once the library has found them compatible.

// counterpart returns the branch of the given type that takes the writer's type n, or nil.
func counterpart(n, given *avro.SchemaNode) *avro.SchemaNode {
	if given == nil {
		return nil
	}
	branches := branchesOf(given)
	namesIt := func(name string) bool { return short(name) == short(n.Name) }
	for _, matches := range []func(*avro.SchemaNode) bool{
		func(g *avro.SchemaNode) bool { return g.Type == n.Type && fullName(g) == fullName(n) },
		func(g *avro.SchemaNode) bool {
			return g.Type == n.Type && (namesIt(g.Name) || slices.ContainsFunc(g.Aliases, namesIt))
		},
		func(g *avro.SchemaNode) bool { return g.Type == promotions[n.Type] },
	} {
		if i := slices.IndexFunc(branches, matches); i >= 0 {
			return branches[i]
		}
	}
	return nil
}

// The promotions that leave a value's bytes as they are. The others are exact conversions to our type.
var promotions = map[string]string{"int": "long", "string": "bytes", "bytes": "string", "record": "error", "error": "record"}

func short(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// reinterpret returns the type by which to read a single value. A writer's own unit or scale always counts.
func reinterpret(n, given *avro.SchemaNode) *avro.SchemaNode {
	switch {
	case given == nil, n.LogicalType != "" && given.LogicalType != "":
		return n
	case n.Type != "enum":
		return given
	}
	renamed := &avro.SchemaNode{Type: n.Type, Symbols: slices.Clone(n.Symbols)}
	for i, symbol := range n.Symbols {
		if given.HasEnumDefault && !slices.Contains(given.Symbols, symbol) {
			renamed.Symbols[i] = given.EnumDefault
		}
	}
	return renamed
}

// itemsOf returns the type of what an array or a map holds, or nil.
func itemsOf(n *avro.SchemaNode) *avro.SchemaNode {
	switch {
	case n == nil:
		return nil
	case n.Type == "map":
		return n.Values
	}
	return n.Items
}

// A source is where one field's value comes from.
type source struct {
	name           string
	written, given *avro.SchemaNode
	instead        func(readFunc) (readFunc, error) // makes it read a default, for a field that the writer lacks
}

// sourcesOf lists the writer's fields under their given names, then the given fields that it lacks.
func sourcesOf(n, given *avro.SchemaNode) (sources []source) {
	for i := range n.Fields {
		sources = append(sources, source{name: n.Fields[i].Name, written: &n.Fields[i].Type})
	}
	for i := 0; given != nil && i < len(given.Fields); i++ {
		g := &given.Fields[i]
		j := slices.IndexFunc(n.Fields, func(f avro.SchemaField) bool { return f.Name == g.Name })
		if j < 0 {
			j = slices.IndexFunc(n.Fields, func(f avro.SchemaField) bool { return slices.Contains(g.Aliases, f.Name) })
		}
		if j >= 0 {
			sources[j].name, sources[j].given = g.Name, &g.Type
			continue
		}
		sources = append(sources, source{name: g.Name, written: &g.Type, instead: func(read readFunc) (readFunc, error) {
			data, err := defaultOf(given, i)
			return func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
				_, err := read(data, p, depth)
				return src, err
			}, err
		}})
	}
	return sources
}
