package registry

import (
	"errors"
	"reflect"
	"strings"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/internal/confluent"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/jsonfmt"
)

// JSON is [codecs.JSON] with the registry's framing. Records are checked against T, not against a JSON Schema.
func JSON[T any](options ...Option) codecs.Codec[T] {
	return confluent.New[T](confluent.Spec{Name: "framed JSON", Type: reflect.TypeFor[T]()}, options, compileJSON)
}

// JSONOf is [JSON] for values that are pointers to t.
func JSONOf(t reflect.Type, options ...Option) codecs.Codec[any] {
	return confluent.New[any](confluent.Spec{Name: "framed JSON", Type: t, Boxed: true}, options, compileJSON)
}

func compileJSON(spec confluent.Spec) (confluent.Format, error) {
	f, err := jsonfmt.New(spec.Type)
	if err != nil {
		return confluent.Format{}, err
	}
	schema := jsontext.Value(strings.TrimPrefix(spec.Schema, "\uFEFF"))
	if spec.Schema == "" {
		schema, err = json.Marshal(jsonSchema(codecs.ShapeOf(codecs.JSONOf(spec.Type))), json.Deterministic(true))
	} else if !schema.IsValid() {
		err = errors.New("has a schema that is not valid JSON")
	}
	return confluent.Format{
		Schema: &confluent.Schema{Type: sr.TypeJSON, Text: string(schema)},
		Read:   f.Decode, Write: f.Encode,
	}, err
}

type object = map[string]any

func jsonSchema(s codecs.Shape) object {
	switch s.Type {
	case "string", "bytes", fields.Time.String():
		return object{"type": "string"}
	case "bool":
		return object{"type": "boolean"}
	case "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64":
		return object{"type": "integer"}
	case "float32", "float64", fields.Decimal.String():
		return object{"type": "number"}
	case "ptr":
		return object{"anyOf": []object{{"type": "null"}, jsonSchema(*s.Elem)}}
	case "slice":
		return object{"type": "array", "items": jsonSchema(*s.Elem)}
	case "map":
		return object{"type": "object", "additionalProperties": jsonSchema(*s.Elem)}
	case "struct":
		properties, required := object{}, []string{}
		for _, f := range s.Fields {
			if properties[f.Name] = jsonSchema(f.Shape); !f.Optional {
				required = append(required, f.Name)
			}
		}
		return object{"type": "object", "properties": properties, "required": required}
	}
	return object{} // anything
}
