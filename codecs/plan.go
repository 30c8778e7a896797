package codecs

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
)

// Check reports whether a codec can handle its type, if the codec has a method Check() error.
// Constructors return no error, so that they fit in an argument list; a graph calls this instead.
func Check[T any](c Codec[T]) error {
	if checker, ok := c.(interface{ Check() error }); ok {
		return checker.Check()
	}
	return nil
}

// CheckWrite is [Check] for a codec that is to write. Some can only read, such as an Avro codec
// whose type has only some of its schema's fields.
func CheckWrite[T any](c Codec[T]) error {
	if checker, ok := c.(interface{ CheckWrite() error }); ok {
		return checker.CheckWrite()
	}
	return Check(c)
}

// A format reads and writes the value of one type at p. Its errors are predicates: "is missing".
type format interface {
	Decode(data []byte, p unsafe.Pointer) error
	Encode(dst []byte, p unsafe.Pointer) ([]byte, error)
}

// A plan is a format compiled for one type. There is one for each key, which makes equal codecs DeepEqual.
type plan struct {
	key    planKey
	format format
	shape  Shape
	err    error
	boxer  fields.Boxer
}

type planKey struct {
	name    string
	typ     reflect.Type
	options string
}

var plans sync.Map // planKey to *plan

func planFor(key planKey, compile func() (format, Shape, error)) *plan {
	known, ok := plans.Load(key)
	if !ok {
		f, shape, err := compile()
		known, _ = plans.LoadOrStore(key, &plan{key, f, shape, fields.Sentence(key.name, err), fields.BoxerOf(key.typ)})
	}
	return known.(*plan)
}

// Check says why the format cannot handle the type, if it cannot.
func (p *plan) Check() error { return p.err }

func (p *plan) stores() Shape { return p.shape }

func (p *plan) decode(data []byte, into unsafe.Pointer) error {
	if p.err != nil {
		return p.err
	}
	if err := p.format.Decode(data, into); err != nil {
		return fields.Sentence(p.key.name, err)
	}
	return nil
}

func (p *plan) encode(dst []byte, value unsafe.Pointer) ([]byte, error) {
	if p.err != nil {
		return dst, p.err
	}
	out, err := p.format.Encode(dst, value)
	if err != nil {
		return dst, fields.Sentence(p.key.name, err)
	}
	return out, nil
}

// typed is the codec of a type known to the compiler.
type typed[T any] struct{ *plan }

func (c typed[T]) Decode(data []byte, into *T) error { return c.decode(data, unsafe.Pointer(into)) }

func (c typed[T]) Encode(dst []byte, value *T) ([]byte, error) {
	return c.encode(dst, unsafe.Pointer(value))
}

// boxed is the codec of a type made at run time. Its values are pointers to that type.
type boxed struct{ *plan }

func (c boxed) Decode(data []byte, into *any) error {
	return c.decode(data, c.boxer.Target(into))
}

func (c boxed) Encode(dst []byte, value *any) ([]byte, error) {
	p := c.boxer.Unbox(*value)
	if p == nil {
		return dst, fmt.Errorf("%s: the value is nil or a %T, not a pointer to %v", c.key.name, *value, c.key.typ)
	}
	return c.encode(dst, p)
}
