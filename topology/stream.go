package topology

import (
	"sync"

	"github.com/braid/braid/codecs"
)

// A Stream is a flow of records whose values have one type. Any number of steps may read it.
type Stream[T any] struct{ port *port[T] }

// An Input is anything that a step can read: a [Stream], or the main output of [Outputs].
type Input[T any] interface{ stream() Stream[T] }

func (s Stream[T]) stream() Stream[T] { return s }

// Named names the step that makes the stream, for graphs, metrics and dead letters.
func (s Stream[T]) Named(name string) Stream[T] {
	s.port.node.name = name
	return s
}

// As says what kind of step makes the stream, for those who build operators out of others.
func (s Stream[T]) As(kind string) Stream[T] {
	s.port.node.kind = kind
	return s
}

// CarriedBy sets the codec that takes the stream's values through a shuffle and into dead letters,
// for a type that [codecs.Binary] refuses. It must give back the same value that it was given.
func (s Stream[T]) CarriedBy(codec codecs.Codec[T]) Stream[T] {
	s.port.carrier = func() codecs.Codec[T] { return codec }
	return s
}

// Discard says that nothing is meant to read the stream. Its records are counted as dropped.
func (s Stream[T]) Discard() { s.port.discarded = true }

// A port is a branch with its type.
type port[T any] struct {
	branch
	carrier   func() codecs.Codec[T]
	consumers []func(*Task) func(T)
}

// newPort adds a branch of values that the step made.
func newPort[T any](n *node, name string) *port[T] {
	p := &port[T]{branch: branch{node: n, name: name, remade: true}, carrier: sync.OnceValue(codecs.Binary[T])}
	p.typed = p
	n.branches = append(n.branches, &p.branch)
	return p
}

// passPort adds a branch of the step's input values, untouched.
func passPort[T any](n *node, name string, from *port[T]) *port[T] {
	p := newPort[T](n, name)
	p.remade, p.carrier = n.inputRemade(), func() codecs.Codec[T] { return from.carrier() }
	return p
}

// feed makes the port an input of n. bind gives the function that takes its values in one task.
func (p *port[T]) feed(n *node, bind func(*inlet[T]) func(T)) {
	if p.node.graph != n.graph {
		n.graph.problemf("a %s step reads a stream of another graph", n.kind)
	}
	right := len(n.inputs) == 1
	open := func(t *Task) *inlet[T] {
		return perTask(t, &bind, func() *inlet[T] {
			in := &inlet[T]{task: t, node: n, from: p, right: right}
			in.push = bind(in)
			return in
		})
	}
	n.inputs, p.readers = append(n.inputs, &p.branch), append(p.readers, n)
	n.entrances = append(n.entrances, func(t *Task) entrance { return open(t) })
	p.consumers = append(p.consumers, func(t *Task) func(T) { return open(t).push })
}

// An outlet is a port in one task. Steps are fused: emitting is a plain call of the next ones.
type outlet[T any] struct {
	count *int64
	next  []func(T)
}

func (o *outlet[T]) emit(v T) {
	*o.count++
	for _, push := range o.next {
		push(v)
	}
}

func (p *port[T]) open(t *Task) *outlet[T] {
	return perTask(t, p, func() *outlet[T] {
		o := &outlet[T]{count: t.counter(p.counter)}
		for _, bind := range p.consumers {
			o.next = append(o.next, bind(t))
		}
		if len(o.next) == 0 {
			dropped := t.counterOf(p.node, Dropped)
			o.next = append(o.next, func(T) { *dropped++ })
		}
		return o
	})
}

// perTask builds a part of a task once, however many steps ask for it.
func perTask[Part, Owner any](t *Task, owner *Owner, build func() Part) Part {
	part, built := t.parts[owner].(Part)
	if !built {
		part = build()
		t.parts[owner] = part
	}
	return part
}
