package confluent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/internal/fields"
)

// Options are documented in package registry.
type Options struct {
	Bare, InHeader, NeverRegister bool
	Subject, Schema               string
}

// An Option sets one of them.
type Option func(*Options)

// A Read fills the value that into points to. Its errors are predicates, as in package fields.
type Read func(payload []byte, into unsafe.Pointer) error

// A Write appends the payload of the value that value points to.
type Write func(dst []byte, value unsafe.Pointer) ([]byte, error)

// A Format is Avro, Protobuf or JSON, compiled for one type. Values are pointers to that type.
type Format struct {
	Schema *Schema // what Write writes
	Index  []int
	Write  Write
	// Unwritable says why there is no Write. It waits until a record is written, as the format can still read.
	Unwritable error
	Read       Read // for a payload in Schema
	// Resolve returns the Read of another schema's payloads. It is nil if they all read alike.
	Resolve func(writer *Schema, index []int) (Read, error)
}

// A Spec is all that tells one codec from another.
type Spec struct {
	Name  string
	Type  reflect.Type
	Boxed bool // values are interfaces that hold a pointer to Type
	Extra any  // comparable
	Options
}

type plan struct {
	Spec
	format Format
	err    error
	boxer  fields.Boxer
}

var plans sync.Map // Spec to *plan, which makes equal codecs DeepEqual

// New returns the codec of a spec, compiling its format the first time.
func New[T any](spec Spec, options []Option, compile func(Spec) (Format, error)) codecs.Codec[T] {
	for _, apply := range options {
		apply(&spec.Options)
	}
	known, ok := plans.Load(spec)
	if !ok {
		format, err := compile(spec)
		if spec.Bare && (spec.InHeader || spec.NeverRegister || spec.Subject != "") {
			err = errors.New("is declared bare, so it can have no header, subject or registration")
		}
		known, _ = plans.LoadOrStore(spec, &plan{Spec: spec, format: format, err: fields.Sentence(spec.Name, err), boxer: fields.BoxerOf(spec.Type)})
	}
	return codec[T]{known.(*plan)}
}

type codec[T any] struct{ *plan }

func (p *plan) Check() error { return p.err }

// CheckWrite says why the codec, though it may read, cannot write.
func (p *plan) CheckWrite() error { return cmp.Or(p.err, fields.Sentence(p.Name, p.format.Unwritable)) }

func (c codec[T]) Decode(data []byte, into *T) error {
	return c.DecodeIn(context.Background(), &codecs.Envelope{}, data, into)
}

func (c codec[T]) Encode(dst []byte, value *T) ([]byte, error) {
	return c.EncodeIn(context.Background(), &codecs.Envelope{}, dst, value)
}

func (c codec[T]) DecodeIn(ctx context.Context, e *codecs.Envelope, data []byte, into *T) error {
	if c.err != nil {
		return c.err
	}
	read, payload, err := c.reader(ctx, e, data)
	if err != nil {
		return c.sentence(err)
	}
	target := unsafe.Pointer(into)
	if c.Boxed {
		target = c.boxer.Target(any(into).(*any))
	}
	if err := read(payload, target); err != nil {
		return c.sentence(err)
	}
	return nil
}

func (p *plan) sentence(err error) error {
	if errors.Is(err, codecs.ErrUnavailable) {
		return err
	}
	return fields.Sentence(p.Name, err)
}

func (p *plan) reader(ctx context.Context, e *codecs.Envelope, data []byte) (Read, []byte, error) {
	if p.Bare {
		return p.format.Read, data, nil
	}
	frame, payload, err := unframe(e, data, p.format.Schema.Type == sr.TypeProtobuf)
	if err != nil || p.format.Resolve == nil {
		return p.format.Read, payload, err
	}
	b, err := p.bind(ctx)
	if err != nil {
		return nil, nil, err
	}
	read, err := b.reader(ctx, frame)
	return read, payload, err
}

// ErrNoSuchMessage is Resolve's error for an index that leads nowhere.
var ErrNoSuchMessage = errors.New("names a message that its schema does not have")

func (c codec[T]) EncodeIn(ctx context.Context, e *codecs.Envelope, dst []byte, value *T) ([]byte, error) {
	if c.err != nil || c.format.Unwritable != nil {
		return dst, c.CheckWrite()
	}
	source := unsafe.Pointer(value)
	if c.Boxed {
		box := *any(value).(*any)
		if source = c.boxer.Unbox(box); source == nil {
			return dst, fmt.Errorf("%s: the value is nil or a %T, not a pointer to %v", c.Name, box, c.Type)
		}
	}
	out, header := dst, []codecs.Header(nil)
	if !c.Bare {
		s, err := c.stamp(ctx, e)
		if err != nil {
			return dst, err
		}
		out, header = append(out, s.prefix...), s.header
	}
	out, err := c.format.Write(out, source)
	if err != nil {
		return dst, c.sentence(err)
	}
	replaceHeader(e, header)
	return out, nil
}
