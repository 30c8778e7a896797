package compile

import (
	"cmp"
	"strconv"
	"time"

	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	tp "github.com/braid/braid/topology"
)

// finish adds the program to the graph. An empty kind leaves the graph's own.
func (p *program) finish(kind string) (*step, tp.Outputs[any]) {
	if p.faulty() {
		return nil, tp.Outputs[any]{}
	}
	all := p.attach()
	if kind != "" {
		all.As(kind)
	}
	s := &step{outputs: map[string]*output{}}
	for _, o := range p.outlets {
		from := all.Stream
		if o.name != "" {
			from = o.tag.From(all)
		}
		if o.key.Type == nil { // nothing emits to it
			from.Discard()
		} else {
			s.outputs[o.name] = outputOf(o.at, newStream(from, cmp.Or(o.typ, schema.Bytes), o.key))
		}
	}
	return s, all
}

type takes = func(any) error

// attach picks the operator that the program's sides call for.
func (p *program) attach() tp.Outputs[any] {
	name, left := p.name.Value, p.sides[0]
	plain := func(op *tp.Op[any]) (takes, takes) { return p.start(newRunner(op)) }
	keyed := func(op *tp.KeyedOp[string, any]) (takes, takes) {
		r := newRunner(op.Op)
		r.keyed = op
		return p.start(r)
	}
	switch right := p.sides[len(p.sides)-1]; {
	case right == left && p.keyed:
		return tp.KeyedProcess(keyedBy(left.in, left.key), name, leftOnly(keyed))
	case right == left:
		return tp.Process(left.in.Stream, name, leftOnly(plain))
	case right.broadcast && p.keyed:
		return tp.KeyedBroadcastProcess(keyedBy(left.in, left.key), tp.Broadcast(right.in.Stream), name, keyed)
	case right.broadcast:
		return tp.BroadcastProcess(left.in.Stream, tp.Broadcast(right.in.Stream), name, plain)
	case p.keyed:
		return tp.KeyedCoProcess(tp.ConnectKeyed(keyedBy(left.in, left.key), keyedBy(right.in, right.key)), name, keyed)
	default:
		return tp.CoProcess(tp.Connect(left.in.Stream, right.in.Stream), name, plain)
	}
}

func leftOnly[Op any](setup func(Op) (takes, takes)) func(Op) takes {
	return func(op Op) takes {
		left, _ := setup(op)
		return left
	}
}

// keyedBy groups a stream by a key, as text. With no key its state is global.
func keyedBy(in *stream, key *expr.Expr) tp.Keyed[string, any] {
	if key == nil {
		return tp.Global(in.Stream)
	}
	var eval func(tp.Record, any) (string, error)
	if key.Type() == schema.Int {
		eval = converted(key, func(n int64) (string, error) { return strconv.FormatInt(n, 10), nil })
	} else {
		eval = standalone[string](key)
	}
	if key.ReadsValue {
		return tp.TryKeyBy(in.Stream, eval)
	}
	return tp.KeyByRecord(in.Stream, byRecord(eval))
}

// start sets the program up in one task.
func (p *program) start(r *runner) (left, right takes) {
	r.outputs = []*tp.Emitter[any]{r.op.Emitter}
	for _, o := range p.outlets[1:] {
		r.outputs = append(r.outputs, o.tag.Bind(r.op))
	}
	for _, s := range p.states {
		r.stores = append(r.stores, s.open(r))
	}
	for _, t := range p.scratch {
		r.scratch = append(r.scratch, t.New())
	}
	for i, timer := range p.timers {
		r.timers = append(r.timers, r.keyed.Timer(timer.Name.Value, clockOf(timer.Value.Clock), func(at time.Time) error {
			r.firedAt = at
			return r.run(p.alarms[i].run, nil)
		}))
	}
	left = p.listen(r, p.sides[0], r.op.OnLeftTombstone)
	if len(p.sides) == 2 {
		right = p.listen(r, p.sides[1], r.op.OnRightTombstone)
	}
	return left, right
}

func (p *program) listen(r *runner, s *side, onTombstone func(func() error)) takes {
	if s.onDeleted != nil {
		onTombstone(func() error { return r.run(s.onDeleted.run, nil) })
	} else if !p.keyed && !p.hasBroadcast() {
		onTombstone(func() error { return s.onRecord.onTombstone(r) })
	}
	actions := s.onRecord.run
	return func(v any) error { return r.run(actions, v) }
}
