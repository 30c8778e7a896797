// Package avro reads and writes Avro, with a schema registry's framing or bare.
//
// Fields go by their json tag or Go name. A record is read with its writer's schema, whose record
// names and further fields do not matter. Only pointers, slices, maps and fields tagged omitempty or
// omitzero may be null or absent.
package avro

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/internal/confluent"
	"github.com/braid/braid/codecs/registry"
)

// New returns the Avro codec of T. It writes with [registry.Schema], or else with a schema derived from T.
func New[T any](options ...registry.Option) codecs.Codec[T] {
	return confluent.New[T](confluent.Spec{Name: "Avro", Type: reflect.TypeFor[T]()}, options, compile)
}

// Of is [New] for values that are pointers to t.
func Of(t reflect.Type, options ...registry.Option) codecs.Codec[any] {
	return confluent.New[any](confluent.Spec{Name: "Avro", Type: t, Boxed: true}, options, compile)
}

func compile(spec confluent.Spec) (format confluent.Format, err error) {
	text := strings.TrimPrefix(spec.Schema, "\uFEFF")
	if text == "" {
		if text, err = deriveSchema(spec.Type); err != nil {
			return format, err
		}
	}
	format.Schema = &confluent.Schema{Type: sr.TypeAvro, Text: text}
	ours, err := parse(format.Schema)
	if err != nil {
		return format, err
	}
	if format.Read, err = reader(ours, nil, spec.Type); err != nil {
		return format, err
	}
	format.Write, format.Unwritable = writer(ours, spec.Type)
	format.Resolve = func(written *confluent.Schema, _ []int) (confluent.Read, error) {
		theirs, err := parse(written)
		if err != nil {
			return nil, err
		}
		// A schema that the user gave adds its defaults and aliases, if Avro's rules can resolve the
		// two. They need records of the same name; others are matched by their fields alone.
		if spec.Schema != "" && avro.CheckCompatibility(theirs, ours) == nil {
			return reader(theirs, ours.Root(), spec.Type)
		}
		return reader(theirs, nil, spec.Type)
	}
	return format, nil
}

func parse(s *confluent.Schema) (*avro.Schema, error) {
	parsed, err := parseAfterReferences(s, new(avro.SchemaCache), map[*confluent.Schema]bool{})
	if err != nil {
		return nil, fmt.Errorf("has a schema that is not valid: %w", err)
	}
	return parsed, nil
}

func parseAfterReferences(s *confluent.Schema, names *avro.SchemaCache, done map[*confluent.Schema]bool) (*avro.Schema, error) {
	for _, ref := range s.References {
		if !done[ref] {
			done[ref] = true
			if _, err := parseAfterReferences(ref, names, done); err != nil {
				return nil, err
			}
		}
	}
	return names.Parse(s.Text)
}

func reader(schema *avro.Schema, given *avro.SchemaNode, t reflect.Type) (confluent.Read, error) {
	read, err := readers{}.link(schema.Root(), given, t, false)
	return func(payload []byte, into unsafe.Pointer) error {
		rest, err := read(payload, into, 0)
		if err == nil && len(rest) > 0 {
			return errors.New("goes on after its end; check the schema, and whether the topic is framed")
		}
		return err
	}, err
}

func writer(schema *avro.Schema, t reflect.Type) (confluent.Write, error) {
	write, err := writers{}.link(schema.Root(), t)
	return func(dst []byte, value unsafe.Pointer) ([]byte, error) { return write(dst, value, 0) }, err
}
