package expr

import (
	"time"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/schema"
)

// A node is a compiled part of an expression. It has at least one of ref, eval and fill.
type node struct {
	typ *schema.Type
	// ref finds a value that is in memory already.
	ref func(*Frame) Ref
	// eval is a func(*Frame) T that computes a scalar.
	eval any
	// fill builds a record in zeroed memory.
	fill func(f *Frame, into unsafe.Pointer)
	find func(f *Frame, key string) Ref

	// inValue says that the node lies offset bytes into Frame.Value, and can be read with no call.
	inValue bool
	// base, if it is set, finds a record in which the node lies at that offset.
	base     func(*Frame) Ref
	offset   uintptr
	constant bool
	// apart says that what an optional holds has memory of its own, and is no part of another value.
	apart bool
}

func computed[T any](t *schema.Type, eval func(*Frame) T) node { return node{typ: t, eval: eval} }

func constant(t *schema.Type, p Ref) node {
	return node{typ: t, constant: true, ref: func(*Frame) Ref { return p }}
}

func inValue(t *schema.Type, offset uintptr) node {
	return node{typ: t, inValue: true, offset: offset, ref: func(f *Frame) Ref { return unsafe.Add(f.Value, offset) }}
}

// stored is the node for the memory that at finds, where an optional is a pointer yet to be followed.
func stored(t *schema.Type, at func(*Frame) unsafe.Pointer) node {
	if t.Kind == schema.Optional {
		return node{typ: t, apart: true, ref: func(f *Frame) Ref { return *(*Ref)(at(f)) }}
	}
	return node{typ: t, ref: at}
}

// RefAt returns the Ref of the value of type t that is stored at p.
func RefAt(t *schema.Type, p unsafe.Pointer) Ref {
	if t.Kind == schema.Optional {
		return *(*Ref)(p)
	}
	return p
}

func (n node) field(field schema.Field) node {
	if n.inValue && field.Type.Kind != schema.Optional {
		return inValue(field.Type, n.offset+field.Offset)
	}
	record := n.reference()
	part := stored(field.Type, func(f *Frame) unsafe.Pointer { return unsafe.Add(record(f), field.Offset) })
	if field.Type.Kind != schema.Optional {
		part.base, part.offset = record, field.Offset
	}
	return part
}

func valueOf[T any](n node) func(*Frame) T {
	ref, base, offset := n.ref, n.base, n.offset
	switch {
	case n.eval != nil:
		return n.eval.(func(*Frame) T)
	case n.constant:
		value := *(*T)(ref(nil))
		return func(*Frame) T { return value }
	case n.inValue:
		return func(f *Frame) T { return *(*T)(unsafe.Add(f.Value, offset)) }
	case base != nil:
		return func(f *Frame) T { return *(*T)(unsafe.Add(base(f), offset)) }
	}
	return func(f *Frame) T { return *(*T)(ref(f)) }
}

func (n node) reference() func(*Frame) Ref {
	switch {
	case n.ref != nil:
		return n.ref
	case n.eval != nil:
		return scalars[n.typ].box(n)
	}
	t, fill := n.typ, n.fill
	return func(f *Frame) Ref {
		p := t.New()
		fill(f, p)
		return p
	}
}

// store returns a function that writes the node's value into zeroed memory.
func (n node) store() func(f *Frame, into unsafe.Pointer) {
	if n.fill != nil {
		return n.fill
	}
	t, ref := n.typ, n.ref
	switch t.Kind {
	case schema.Scalar:
		return scalars[t].store(n)
	case schema.Optional:
		borrowed := !n.apart && !n.constant
		return func(f *Frame, into unsafe.Pointer) {
			p := ref(f)
			if p != nil && borrowed {
				p = codecs.Unbox(t.Elem.Clone(t.Elem.Box(p)))
			}
			*(*Ref)(into) = p
		}
	default:
		return func(f *Frame, into unsafe.Pointer) { t.Copy(into, ref(f)) }
	}
}

// scalarOps are the operations that need a scalar's Go type.
type scalarOps interface {
	box(n node) func(*Frame) Ref
	store(n node) func(*Frame, unsafe.Pointer)
	choose(condition func(*Frame) bool, then, otherwise node) node
	orElse(optional func(*Frame) Ref, otherwise node) node
}

var scalars = map[*schema.Type]scalarOps{
	schema.String: opsOf[string]{}, schema.Int: opsOf[int64]{}, schema.Double: opsOf[float64]{},
	schema.Bool: opsOf[bool]{}, schema.Bytes: opsOf[[]byte]{}, schema.Timestamp: opsOf[time.Time]{},
	schema.Duration: opsOf[time.Duration]{}, schema.Decimal: opsOf[decimal.Decimal]{},
}

type opsOf[T any] struct{}

func (opsOf[T]) box(n node) func(*Frame) Ref {
	eval := valueOf[T](n)
	return func(f *Frame) Ref { return Ref(new(eval(f))) }
}

func (opsOf[T]) store(n node) func(*Frame, unsafe.Pointer) {
	if offset := n.offset; n.inValue {
		return func(f *Frame, into unsafe.Pointer) { *(*T)(into) = *(*T)(unsafe.Add(f.Value, offset)) }
	}
	eval := valueOf[T](n)
	return func(f *Frame, into unsafe.Pointer) { *(*T)(into) = eval(f) }
}

func (opsOf[T]) choose(condition func(*Frame) bool, then, otherwise node) node {
	return computed(then.typ, either(condition, valueOf[T](then), valueOf[T](otherwise)))
}

func (opsOf[T]) orElse(optional func(*Frame) Ref, otherwise node) node {
	eval := valueOf[T](otherwise)
	return computed(otherwise.typ, func(f *Frame) T {
		if p := optional(f); p != nil {
			return *(*T)(p)
		}
		return eval(f)
	})
}

func either[T any](condition func(*Frame) bool, then, otherwise func(*Frame) T) func(*Frame) T {
	return func(f *Frame) T {
		if condition(f) {
			return then(f)
		}
		return otherwise(f)
	}
}
