// Package protobuf reads and writes Protocol Buffers, with a schema registry's framing or bare.
//
// Importing it also lets [codecs.Binary] carry generated messages, in state and through the shuffle.
package protobuf

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/internal/binfmt"
	"github.com/braid/braid/codecs/internal/confluent"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/registry"
)

func init() {
	binfmt.Register(&binfmt.Marshaler{
		Handles: func(t reflect.Type) bool {
			return fields.Implements[proto.Message](t) && t != reflect.TypeFor[dynamicpb.Message]()
		},
		Marshal: func(value any) ([]byte, error) {
			return proto.MarshalOptions{Deterministic: true, AllowPartial: true}.Marshal(value.(proto.Message))
		},
		Unmarshal: func(data []byte, into any) error {
			return proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(data, into.(proto.Message))
		},
	})
}

var (
	errNoSchema   = errors.New("needs a .proto file or descriptor set to be written, or read bare")
	errSchemaText = errors.New("takes its schema from a message descriptor, not from registry.Schema")
)

// New returns the codec of a generated message type, such as *pb.Order.
func New[M proto.Message](options ...registry.Option) codecs.Codec[M] {
	return confluent.New[M](confluent.Spec{Name: "Protobuf", Type: reflect.TypeFor[M]()}, options, compileGenerated[M])
}

func compileGenerated[M proto.Message](spec confluent.Spec) (confluent.Format, error) {
	if spec.Type.Kind() != reflect.Pointer || spec.Type == reflect.TypeFor[*dynamicpb.Message]() {
		return confluent.Format{}, fmt.Errorf("has type %v, which is no generated message", spec.Type)
	}
	var none M
	messageType := none.ProtoReflect().Type()
	return newFormat(spec, messageType.Descriptor(),
		func(payload []byte, into unsafe.Pointer) error {
			m := messageType.New().Interface()
			*(*M)(into) = m.(M)
			return unmarshal(payload, m)
		},
		func(dst []byte, value unsafe.Pointer) ([]byte, error) { return marshal(dst, *(*M)(value)) })
}

// Of returns the codec of values that are pointers to the struct type t, whose fields are those of
// the message with the same names. With a nil message it only reads, by each writer's schema.
func Of(t reflect.Type, message protoreflect.MessageDescriptor, options ...registry.Option) codecs.Codec[any] {
	spec := confluent.Spec{Name: "Protobuf", Type: t, Boxed: true, Extra: message}
	return confluent.New[any](spec, options, func(spec confluent.Spec) (confluent.Format, error) {
		if message == nil {
			return compileReadOnly(spec)
		}
		root, err := linkMessage(message, t)
		if err != nil {
			return confluent.Format{}, err
		}
		return newFormat(spec, message, root.decode, root.encode)
	})
}

func compileReadOnly(spec confluent.Spec) (confluent.Format, error) {
	if spec.Bare {
		return confluent.Format{}, errNoSchema
	}
	return confluent.Format{
		Schema: &confluent.Schema{Type: sr.TypeProtobuf},
		Resolve: func(writer *confluent.Schema, index []int) (confluent.Read, error) {
			theirs, err := messageOf(writer, index)
			if err != nil {
				return nil, err
			}
			root, err := linkMessage(theirs, spec.Type)
			return root.decode, err
		},
		Unwritable: errNoSchema,
	}, nil
}

func newFormat(spec confluent.Spec, ours protoreflect.MessageDescriptor, read confluent.Read, write confluent.Write) (confluent.Format, error) {
	if spec.Schema != "" {
		return confluent.Format{}, errSchemaText
	}
	schema, err := schemaOf(ours.ParentFile(), map[string]*confluent.Schema{})
	return confluent.Format{
		Schema: schema, Index: indexOf(ours), Read: read, Write: write,
		Resolve: func(writer *confluent.Schema, index []int) (confluent.Read, error) {
			theirs, err := messageOf(writer, index)
			if err != nil {
				return nil, err
			}
			// Any message's bytes would parse as ours, into wrong or zero fields.
			if theirs.Name() != ours.Name() {
				return nil, fmt.Errorf("is a %s, not a %s", theirs.FullName(), ours.FullName())
			}
			return read, compatible(theirs, ours, map[[2]protoreflect.FullName]bool{})
		},
	}, err
}

func notValid(message protoreflect.MessageDescriptor, cause error) error {
	return fmt.Errorf("is not a valid %s: %w", message.FullName(), cause)
}

func unmarshal(payload []byte, into proto.Message) error {
	if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(payload, into); err != nil {
		return notValid(into.ProtoReflect().Descriptor(), err)
	}
	return nil
}

func marshal(dst []byte, m proto.Message) ([]byte, error) {
	if !m.ProtoReflect().IsValid() {
		return dst, errors.New("is a nil message")
	}
	out, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(dst, m)
	if err != nil {
		return dst, fmt.Errorf("cannot be written: %w", err)
	}
	return out, nil
}
