package codecs

import (
	"reflect"

	"github.com/goccy/go-json/jsontext"

	"github.com/braid/braid/codecs/internal/jsonfmt"
)

// JSON reads and writes T as JSON. A field that is missing or null is an error, unless it is a
// pointer, slice, map or interface, or is tagged omitempty or omitzero. Unknown fields are ignored.
func JSON[T any]() Codec[T] { return typed[T]{jsonPlan(reflect.TypeFor[T]())} }

// JSONOf is [JSON] for values that are pointers to t.
func JSONOf(t reflect.Type) Codec[any] { return boxed{jsonPlan(t)} }

// Rest holds, as one JSON object, the members that its struct does not declare, so that they are
// written again as they came. [Binary] carries it and other formats ignore it. Declare it as
//
//	Rest codecs.Rest `json:",embed"`
type Rest = jsontext.Value

// RestField declares a [Rest] field for [reflect.StructOf].
func RestField() reflect.StructField {
	return reflect.StructField{Name: "Rest", Type: reflect.TypeFor[Rest](), Tag: `json:",embed"`}
}

func jsonPlan(t reflect.Type) *plan {
	return planFor(planKey{name: "JSON", typ: t}, func() (format, Shape, error) {
		f, err := jsonfmt.New(t)
		return f, jsonLayout.shape(t), err
	})
}
