package prefetch

import (
	"reflect"
	"unsafe"
)

// Batch is how many things are best fetched at once.
const Batch = 32

// Values fetches the strings in values, also behind an interface that holds a pointer.
type Values[V any] struct {
	queue [Batch]unsafe.Pointer
	count int
	typ   reflect.Type // of a pointer to the last value
	texts []uintptr
	sum   byte
}

// Add queues a value for Load, which must come before there are more than [Batch].
func (p *Values[V]) Add(v *V) {
	pointer := reflect.ValueOf(v)
	if boxed, isAny := any(v).(*any); isAny {
		if pointer = reflect.ValueOf(*boxed); pointer.Kind() != reflect.Pointer || pointer.IsNil() {
			return
		}
	}
	if t := pointer.Type(); t != p.typ {
		if p.typ != nil {
			return // one type is the rule, and others are not worth a plan
		}
		p.typ, p.texts = t, textsIn(t.Elem(), 0)
	}
	p.queue[p.count] = pointer.UnsafePointer()
	p.count++
}

// Load fetches what has been queued.
func (p *Values[V]) Load() {
	values, sum := p.queue[:p.count], p.sum
	if len(values) > 0 && p.typ.Elem().Size() > 0 {
		for _, v := range values {
			sum += *(*byte)(v)
		}
	}
	for _, offset := range p.texts {
		for _, v := range values {
			if text := *(*string)(unsafe.Add(v, offset)); text != "" {
				sum += text[0]
			}
		}
	}
	clear(values)
	p.count, p.sum = 0, sum
}

// textsIn returns the offsets of the first few strings in a value.
func textsIn(t reflect.Type, at uintptr) (offsets []uintptr) {
	const few = 4
	switch t.Kind() {
	case reflect.String:
		return []uintptr{at}
	case reflect.Struct:
		for field := range t.Fields() {
			offsets = append(offsets, textsIn(field.Type, at+field.Offset)...)
		}
	default:
	}
	return offsets[:min(len(offsets), few)]
}
