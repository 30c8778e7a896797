package topology

import "fmt"

// A Tag names a side output and gives its type. Two tags are the same only if they are one value.
type Tag[T any] struct{ name string }

type tag interface{ String() string }

// NewTag returns a tag.
func NewTag[T any](name string) *Tag[T] { return &Tag[T]{name} }

// String returns the tag's name.
func (t *Tag[T]) String() string { return t.name }

// Bind returns the step's writer for the side output. Call it in the setup function.
func (t *Tag[T]) Bind(op Scope) *Emitter[T] {
	s := op.own()
	s.declare("a side output")
	p := t.port(s.node)
	s.task.bound[&p.branch] = true
	e := perTask(s.task, &p.branch, func() *Emitter[T] { return newEmitter(s, p) })
	s.task.at = s.node.id // the steps that read it have been set up meanwhile
	return e
}

// IsRead reports whether the job does anything with this side output of the step.
func (t *Tag[T]) IsRead(op Scope) bool {
	b := op.own().node.sides[t]
	return b != nil && (len(b.readers) > 0 || b.discarded)
}

// From returns the step's side output. It is an ordinary stream.
func (t *Tag[T]) From(step interface{ step() *node }) Stream[T] {
	return Stream[T]{t.port(step.step())}
}

func (o Outputs[U]) step() *node { return o.port.node }

func (t *Tag[T]) port(n *node) *port[T] {
	if b := n.sides[t]; b != nil {
		return b.typed.(*port[T])
	}
	for other := range n.sides {
		if other.String() == t.name {
			n.checks = append(n.checks, func() error { return fmt.Errorf("two different tags are named %q", t.name) })
		}
	}
	if n.sides == nil {
		n.sides = map[tag]*branch{}
	}
	p := newPort[T](n, t.name)
	n.sides[t] = &p.branch
	return p
}
