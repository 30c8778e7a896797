package topology

// Process is the general step without state. The function that setup returns is called for each
// value, and may emit to the main output and to side outputs, and read or change the record's key,
// headers and timestamp.
func Process[T, U any](in Input[T], name string, setup func(*Op[U]) func(T) error) Outputs[U] {
	from := in.stream().port
	step := newProcess(from.node.graph.add("process", name), oneSided(setup))
	from.feed(step.node, step.left)
	return step.outputs()
}

// Outputs is the main stream of a step that may also have side outputs: see [Tag.From].
type Outputs[U any] struct{ Stream[U] }

// A process is any step that is made by a setup function. It has one input or two.
type process[A, B, U any] struct {
	node  *node
	main  *port[U]
	setup func(*Op[U]) (func(A) error, func(B) error)
}

// A running is a process in one task.
type running[A, B any] struct {
	scope *scope
	left  func(A) error
	right func(B) error
}

func newProcess[A, B, U any](n *node, setup func(*Op[U]) (func(A) error, func(B) error)) *process[A, B, U] {
	return &process[A, B, U]{node: n, main: newPort[U](n, ""), setup: setup}
}

func oneSided[O, T any](setup func(O) func(T) error) func(O) (func(T) error, func(struct{}) error) {
	return func(op O) (func(T) error, func(struct{}) error) { return setup(op), nil }
}

func (p *process[A, B, U]) outputs() Outputs[U] { return Outputs[U]{Stream[U]{p.main}} }

func (p *process[A, B, U]) start(t *Task) *running[A, B] {
	return perTask(t, p, func() *running[A, B] {
		r := &running[A, B]{scope: newScope(t, p.node)}
		op := &Op[U]{r.scope, newEmitter(r.scope, p.main)}
		t.at = p.node.id
		r.left, r.right = p.setup(op)
		r.scope.ready = true
		return r
	})
}

func (p *process[A, B, U]) left(in *inlet[A]) func(A) {
	r := p.start(in.task)
	return calling(in, r.scope, r.left)
}

func (p *process[A, B, U]) right(in *inlet[B]) func(B) {
	r := p.start(in.task)
	return calling(in, r.scope, r.right)
}

// calling returns the function that hands a record to the user's, and deals with its verdict.
func calling[T any](in *inlet[T], s *scope, f func(T) error) func(T) {
	t, onTombstone := in.task, s.tombstoneHandler(in.right)
	in.scope = s
	broadcast := in.node.broadcast && in.right
	return func(v T) {
		record := t.current
		for attempt := 1; ; attempt++ {
			s.begin(broadcast)
			var err error
			if record.tombstone {
				err = onTombstone()
			} else {
				err = f(v)
			}
			t.current = record
			if err == nil || !in.judge(v, s.verdict(err), Rejected, attempt) {
				return
			}
		}
	}
}
