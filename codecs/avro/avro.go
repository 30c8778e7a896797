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
	"github.com/braid/braid/codecs/internal/fields"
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
	if format.Read, err = reader(ours, spec.Type); err != nil {
		return format, err
	}
	format.Write, format.Unwritable = writer(ours, spec.Type)
	format.Resolve = func(written *confluent.Schema, _ []int) (confluent.Read, error) {
		theirs, err := parse(written)
		if err != nil {
			return nil, err
		}
		// Avro's own resolution adds the defaults and aliases of a schema that the user gave.
		// It needs records of the same name; others are matched by their fields alone.
		if spec.Schema != "" {
			if resolved, err := avro.Resolve(theirs, ours); err == nil {
				theirs = resolved
			}
		}
		return reader(theirs, spec.Type)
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

func reader(schema *avro.Schema, t reflect.Type) (confluent.Read, error) {
	root, err := newLinker(false).link(schema.Root(), t, false)
	if err != nil {
		return nil, err
	}
	options := []avro.Opt{avro.SkipUnknown()}
	ours, theirs := fields.BoxerOf(t), fields.BoxerOf(root.wire)
	return func(payload []byte, into unsafe.Pointer) error {
		wire := theirs.New()
		rest, err := schema.Decode(payload, theirs.Box(wire), options...)
		if err != nil {
			return reword(err, "is cut short, corrupt, or not written with its schema")
		}
		if len(rest) > 0 {
			return errors.New("goes on after its end; check the schema, and whether the topic is framed")
		}
		return root.convert(ours.At(into), theirs.At(wire))
	}, nil
}

func writer(schema *avro.Schema, t reflect.Type) (confluent.Write, error) {
	root, err := newLinker(true).link(schema.Root(), t, false)
	if err != nil {
		return nil, err
	}
	ours, theirs := fields.BoxerOf(t), fields.BoxerOf(root.wire)
	return func(dst []byte, value unsafe.Pointer) ([]byte, error) {
		wire := theirs.New()
		if err := root.convert(theirs.At(wire), ours.At(value)); err != nil {
			return dst, err
		}
		out, err := schema.AppendEncode(dst, theirs.Box(wire))
		return out, reword(err, "does not fit the schema; check an enum's symbols, a fixed's size and a decimal's precision")
	}, nil
}

// reword keeps only the field's name from the library's error, which may quote the payload.
func reword(err error, cause string) error {
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*avro.SemanticError](err); ok && bad.Field != "" {
		return fields.In(bad.Field, errors.New(cause))
	}
	return errors.New(cause)
}
