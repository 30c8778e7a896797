package avro

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	json "github.com/goccy/go-json/v2"
	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/confluent"
	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
)

// TypeOf returns the job-file type of a schema, given the text of its .avsc file.
func TypeOf(schema string) (reflect.Type, error) {
	parsed, err := parse(&confluent.Schema{Text: strings.TrimPrefix(schema, "\uFEFF")})
	if err != nil {
		return nil, fields.Sentence("Avro", err)
	}
	t, err := typeOf(parsed.Root(), nil)
	return t, fields.Sentence("Avro", err)
}

func typeOf(n *avro.SchemaNode, outer []string) (reflect.Type, error) {
	branches, nullable := branchesOf(n)
	if len(branches) != 1 {
		return nil, errors.New("is not of one type, with or without null; declare the fields that the job needs")
	}
	t, err := valueTypeOf(definition(branches[0]), outer)
	if err == nil && nullable {
		t = reflect.PointerTo(t)
	}
	return t, err
}

func valueTypeOf(n *avro.SchemaNode, outer []string) (reflect.Type, error) {
	switch t := naturalType(n); {
	case t == primitives["int"]:
		return primitives["long"], nil
	case t == primitives["float"]:
		return primitives["double"], nil
	case t != nil:
		return t, nil
	case !isRecord(n):
		inner, container := n.Items, reflect.SliceOf
		if n.Type == "map" {
			inner, container = n.Values, func(elem reflect.Type) reflect.Type { return reflect.MapOf(stringType, elem) }
		}
		elem, err := typeOf(inner, outer)
		if err != nil {
			return nil, fields.In(fields.Element, err)
		}
		return container(elem), nil
	}
	name := n.Namespace + "." + n.Name
	if slices.Contains(outer, name) {
		return nil, fields.ErrRecursive
	}
	var layout []reflect.StructField
	for _, f := range n.Fields {
		t, err := typeOf(&f.Type, append(outer, name))
		if err != nil {
			return nil, fields.In(f.Name, err)
		}
		layout = fields.Declare(layout, f.Name, t)
	}
	return reflect.StructOf(layout), nil
}

type object = map[string]any

// A deriver holds the names of the records that it has defined.
type deriver map[reflect.Type]string

func deriveSchema(t reflect.Type) (string, error) {
	schema, err := deriver{}.derive(t)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(schema, json.Deterministic(true))
	return string(text), err
}

var kindNames = map[reflect.Kind]string{
	reflect.Bool: "boolean", reflect.Float32: "float", reflect.Float64: "double",
	reflect.Int8: "int", reflect.Int16: "int", reflect.Int32: "int", reflect.Uint8: "int", reflect.Uint16: "int",
	reflect.Int: "long", reflect.Int64: "long", reflect.Uint: "long", reflect.Uint32: "long", reflect.Uint64: "long",
}

func (d deriver) derive(t reflect.Type) (any, error) {
	switch kind := t.Kind(); {
	case t == fields.Time:
		return object{"type": "long", "logicalType": "timestamp-micros"}, nil
	case fields.IsBytes(t):
		return "bytes", nil
	case kindNames[kind] != "":
		return kindNames[kind], nil
	case exact.Single(t): // a decimal too, since no precision and scale would suit every one
		return "string", nil
	case kind == reflect.Struct:
		return d.record(t)
	case kind == reflect.Pointer:
		elem, err := d.derive(t.Elem())
		return []any{"null", elem}, err
	case kind == reflect.Slice:
		elem, err := d.derive(t.Elem())
		return object{"type": "array", "items": elem}, fields.In(fields.Element, err)
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		elem, err := d.derive(t.Elem())
		return object{"type": "map", "values": elem}, fields.In(fields.Element, err)
	}
	return nil, fmt.Errorf("has type %v, which Avro cannot hold", t)
}

var leadingName = regexp.MustCompile(`^[A-Za-z]\w*`)

func (d deriver) record(t reflect.Type) (any, error) {
	if name, ok := d[t]; ok {
		return name, nil
	}
	name := "Record"
	if own := leadingName.FindString(t.Name()); own != "" {
		name = strings.ToUpper(own[:1]) + own[1:] // so that it is never a primitive's
	}
	for slices.Contains(slices.Collect(maps.Values(d)), name) {
		name += strconv.Itoa(len(d))
	}
	d[t] = name
	list := []object{}
	for _, f := range fields.Of(t) {
		schema, err := d.derive(f.Type)
		if err != nil {
			return nil, fields.In(f.Name, err)
		}
		field := object{"name": f.Name, "type": schema}
		if f.Type.Kind() == reflect.Pointer {
			field["default"] = nil
		}
		list = append(list, field)
	}
	return object{"type": "record", "name": name, "fields": list}, nil
}
