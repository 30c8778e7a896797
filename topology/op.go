package topology

import (
	"context"
	"errors"
	"fmt"
)

// An Op is a step's handle on its task. It is for the step's own functions, not for other goroutines.
type Op[U any] struct {
	*scope
	*Emitter[U]
}

// A Scope is any [Op] or [KeyedOp], whatever its types.
type Scope interface{ own() *scope }

// A scope is the part of an op that has no type.
type scope struct {
	editor
	node  *node
	store *stepState // nil for a step without state
	ready bool       // setup has returned
	// acted says that the current call has emitted or written state, which cannot be taken back.
	acted          bool
	onBroadcast    bool
	leftTombstone  func() error
	rightTombstone func() error
	deletes        []func() // one for each output
}

func newScope(t *Task, n *node) *scope {
	s := &scope{editor: editor{task: t}, node: n}
	if n.stateful() {
		s.store = newStepState(s)
	}
	return s
}

func (s *scope) own() *scope { return s }

// Context ends when the task must stop. A function that waits should wait on it too.
func (s *scope) Context() context.Context { return s.task.ctx }

// Record returns the key, headers and time of the record at hand.
func (s *scope) Record() Record { return Record{s.task} }

// Require reports an error, if there is one, as a mistake in the graph. It is for setup functions,
// and then does not return.
func (s *scope) Require(err error) { s.task.check(err) }

// OnTombstone sets the function that gets the step's tombstones. In a keyed step it is called only
// if the key does not come from the value.
func (s *scope) OnTombstone(f func() error) {
	s.OnLeftTombstone(f)
	s.OnRightTombstone(f)
}

// OnLeftTombstone is OnTombstone for the first of two connected streams.
func (s *scope) OnLeftTombstone(f func() error) {
	s.declare("a tombstone handler")
	s.leftTombstone = f
}

// OnRightTombstone is OnTombstone for the second of two connected streams.
func (s *scope) OnRightTombstone(f func() error) {
	s.declare("a tombstone handler")
	s.rightTombstone = f
}

func (s *scope) tombstoneHandler(right bool) func() error {
	handler := s.leftTombstone
	if right {
		handler = s.rightTombstone
	}
	if handler != nil {
		return handler
	}
	return func() error {
		if s.node.stateful() {
			*s.task.counterOf(s.node, Skipped)++
			return nil
		}
		for _, emit := range s.deletes {
			emit()
		}
		return nil
	}
}

func (s *scope) declare(what string) {
	if s.ready {
		s.task.fail(fmt.Errorf("%s must be declared in the setup function, before it returns", what))
	}
}

func (s *scope) begin(onBroadcast bool) {
	s.task.at, s.acted, s.onBroadcast = s.node.id, false, onBroadcast
}

// act notes an effect that belongs to a record or timer of the step's own, not to a broadcast one.
func (s *scope) act() {
	s.mustHaveRecord()
	s.acted = true
}

func (s *scope) mustHaveRecord() {
	if !s.ready || s.onBroadcast {
		s.task.fail(errors.New("setup functions and broadcast sides cannot emit, set timers or use keyed state"))
	}
}

// verdict keeps a call that has already had effects from being repeated or dead-lettered.
func (s *scope) verdict(err error) error {
	if s.acted && (IsRetry(err) || IsReject(err)) {
		return fmt.Errorf("the function emitted or wrote state before it rejected the record or asked for a retry; "+
			"check first, then act: %s", err.Error())
	}
	return err
}

// An Emitter writes to one output of a step.
type Emitter[T any] struct {
	from *scope
	out  *outlet[T]
}

func newEmitter[T any](s *scope, p *port[T]) *Emitter[T] {
	e := &Emitter[T]{s, p.open(s.task)}
	s.deletes = append(s.deletes, e.EmitTombstone)
	return e
}

// Emit sends a value on, with the key, headers and timestamp of the record at hand.
func (e *Emitter[T]) Emit(v T) { e.send(v, false) }

// EmitTombstone sends the record at hand on with a null value.
func (e *Emitter[T]) EmitTombstone() {
	var none T
	e.send(none, true)
}

func (e *Emitter[T]) send(v T, tombstone bool) {
	s := e.from
	s.act()
	record := s.task.current
	was := record.tombstone
	record.tombstone = tombstone
	e.out.emit(v)
	record.tombstone, s.task.at = was, s.node.id
}
