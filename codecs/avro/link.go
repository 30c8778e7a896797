package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/exact"
)

const maxDepth = 1000

var (
	errCorrupt = errors.New("is cut short, corrupt, or not written with its schema")
	errDeep    = errors.New("is nested more than 1,000 levels deep")
	errNoFit   = errors.New("does not fit the schema; check an enum's symbols, a fixed's size and a decimal's precision")
)

// The library parses schemas. Payloads go straight to and from the value of our type at p, by
// functions that are made once for each pair of a schema and a type.
type (
	readFunc  func(src []byte, p unsafe.Pointer, depth int) (rest []byte, err error)
	writeFunc func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error)
)

// branchesOf returns the types that n may be, with names replaced by their definitions.
func branchesOf(n *avro.SchemaNode) (branches []*avro.SchemaNode) {
	if n.Type != "union" {
		return []*avro.SchemaNode{definition(n)}
	}
	for i := range n.Branches {
		branches = append(branches, definition(&n.Branches[i]))
	}
	return branches
}

// definition returns the type that n names, if it is only a name.
func definition(n *avro.SchemaNode) *avro.SchemaNode {
	if _, ok := primitives[n.Type]; ok || isNull(n) || isRecord(n) || n.Type == "array" || n.Type == "map" {
		return n
	}
	if named, err := n.Schema(); err == nil {
		return named.Root()
	}
	return n
}

func isRecord(n *avro.SchemaNode) bool { return n.Type == "record" || n.Type == "error" }
func isNull(n *avro.SchemaNode) bool   { return n.Type == "null" }

func isList(n *avro.SchemaNode, t reflect.Type) bool {
	return n.Type == "array" && t.Kind() == reflect.Slice
}

func isMap(n *avro.SchemaNode, t reflect.Type) bool {
	return n.Type == "map" && t.Kind() == reflect.Map && t.Key().Kind() == reflect.String
}

func mismatch(n *avro.SchemaNode, t reflect.Type) error {
	return exact.Mismatch(cmp.Or(n.LogicalType, n.Type), t)
}

// defaultOf returns the bytes of the default of a record's field.
func defaultOf(record *avro.SchemaNode, i int) ([]byte, error) {
	alone := avro.SchemaNode{Type: "record", Name: "OneFieldOf" + record.Name, Namespace: record.Namespace, Fields: slices.Clone(record.Fields[i : i+1])}
	schema, err := alone.Schema()
	if err != nil {
		return nil, err
	}
	return schema.AppendEncode(nil, map[string]any{})
}

func cutLong(src []byte) (int64, []byte, error) {
	n, size := binary.Varint(src)
	if size <= 0 {
		return 0, nil, errCorrupt
	}
	return n, src[size:], nil
}

func cutFixed(src []byte, size int64) (data, rest []byte, err error) {
	if size < 0 || size > int64(len(src)) {
		return nil, nil, errCorrupt
	}
	return src[:size], src[size:], nil
}

func cutBytes(src []byte) (data, rest []byte, err error) {
	size, n := binary.Varint(src)
	if n <= 0 {
		return nil, nil, errCorrupt
	}
	return cutFixed(src[n:], size)
}

func appendBytes[T string | []byte](dst []byte, data T) []byte {
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}
