package cases

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/compile"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
)

// written is a key or value as a test gives it: a scalar's own text, or else JSON. Null gives nil.
func written(tree syntax.Tree) []byte {
	switch {
	case tree.IsMapping || tree.IsList:
		return []byte(asJSON(tree))
	case tree.IsNull():
		return nil
	}
	return []byte(tree.Value)
}

// asJSON keeps the order of fields and the digits of numbers.
func asJSON(tree syntax.Tree) string {
	var parts []string
	for _, field := range tree.Fields {
		parts = append(parts, quote(field.Name.Value)+":"+asJSON(field.Value))
	}
	for _, item := range tree.Items {
		parts = append(parts, asJSON(item))
	}
	switch {
	case tree.IsMapping:
		return "{" + strings.Join(parts, ",") + "}"
	case tree.IsList:
		return "[" + strings.Join(parts, ",") + "]"
	case tree.IsNull():
		return "null"
	case tree.Tag != "!!str" && json.Valid([]byte(tree.Value)):
		return tree.Value
	}
	return quote(tree.Value)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // a string always has a JSON form
	return string(quoted)
}

// holdsJSON reports whether a topic in this format holds what a test's mapping means as JSON.
func holdsJSON(f compile.Format) bool {
	return f.Type.Kind == schema.Scalar || reflect.DeepEqual(f.Codec, codecs.JSONOf(f.Type.Go))
}

// encode gives the bytes to send. Fields are written in the topic's format.
func encode(tree syntax.Tree, f compile.Format) ([]byte, error) {
	if !tree.IsMapping || holdsJSON(f) {
		return written(tree), nil
	}
	var value any
	if err := codecs.JSONOf(f.Type.Go).Decode(written(tree), &value); err != nil {
		return nil, err
	}
	return f.Codec.Encode([]byte{}, &value)
}

// equal compares JSON by value, and other formats by their bytes.
func equal(tree syntax.Tree, actual []byte, f compile.Format) bool {
	expected, err := encode(tree, f)
	if err != nil || (expected == nil) != (actual == nil) {
		return false
	}
	if bytes.Equal(expected, actual) {
		return true
	}
	a, aOK := parseJSON(expected)
	b, bOK := parseJSON(actual)
	return aOK && bOK && (tree.IsMapping || f.Type != schema.String && f.Type != schema.Bytes) && reflect.DeepEqual(a, b)
}

// bucketOf is the same for values that may be equal, so that only those are compared.
func bucketOf(data []byte) string {
	if value, ok := parseJSON(data); ok {
		return fmt.Sprint(value)
	}
	return string(data)
}

func parseJSON(data []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&value) != nil {
		return nil, false
	}
	return normalize(value), true
}

// normalize gives each number one exact spelling, so that 40 equals 40.0.
func normalize(value any) any {
	switch v := value.(type) {
	case json.Number:
		if exact, ok := new(big.Rat).SetString(v.String()); ok {
			return json.Number(exact.RatString())
		}
	case []any:
		for i := range v {
			v[i] = normalize(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = normalize(v[name])
		}
	}
	return value
}
