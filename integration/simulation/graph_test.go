package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

type (
	stream  = tp.Stream[event]
	keyedOp = tp.KeyedOp[string, event]
	handler = func(event) error
)

var eventCodec = codecs.JSON[event]()

// A builder makes the job that a program describes.
type builder struct {
	tp.Graph
	*program
	quiet time.Duration
}

func (p *program) plan(quiet time.Duration) (*tp.Plan, error) {
	b := &builder{program: p, quiet: quiet}
	var streams []stream
	for _, s := range p.steps {
		var in []stream
		for _, from := range s.in {
			in = append(in, streams[from])
		}
		streams = append(streams, b.build(s, in)...)
	}
	for _, i := range p.sinks {
		streams[i].WithKey(func(e event) string { return fmt.Sprint(i, " ", e.Lane) }).Sink(sinkTopic(i), eventCodec)
	}
	return b.Plan()
}

func (b *builder) build(s *step, in []stream) []stream {
	switch s.kind {
	case kindSplit:
		branches := tp.Split(in[0], func(e event) bool { return s.picks(e, 3) })
		return []stream{branches.Otherwise(), branches.Select(true)}
	case kindSide:
		tag := tp.NewTag[event]("side")
		out := tp.Process(in[0], s.name, func(op *tp.Op[event]) handler {
			side := tag.Bind(op)
			return func(e event) error {
				if op.Emit(s.next(e, "main", 0)); s.picks(e, 2) {
					side.Emit(s.next(e, "side", 1))
				}
				return nil
			}
		})
		return []stream{out.Stream, tag.From(out)}
	}
	return []stream{b.single(s, in).Named(s.name)}
}

func (b *builder) single(s *step, in []stream) stream {
	switch s.kind {
	case kindSource:
		source := tp.Source(&b.Graph, s.name, eventCodec)
		if b.timed {
			source = source.EventTime(disorder, b.quiet)
		}
		return source.Stream
	case kindUnion:
		return tp.Union(in[0], in[1])
	case kindFilter:
		return in[0].Filter(func(e event) bool { return !s.picks(e, 3) })
	case kindSlowMap:
		return tp.Map(in[0], func(e event) event {
			if time.Sleep(time.Duration(e.Sum%20) * time.Millisecond); s.picks(e, 25) {
				time.Sleep(timeout / 15) // longer than the other tasks of a crew will wait
			}
			return s.next(e, "", s.salt)
		})
	case kindCoMap:
		return tp.CoMap(tp.Connect(in[0], in[1]), func(e event) event { return s.next(e, "0", 0) }, func(e event) event { return s.next(e, "1", 1) })
	case kindFlatMap:
		return tp.FlatMap(in[0], func(e event, emit func(event)) error {
			for i := range e.Sum % 3 {
				emit(s.next(e, "", i))
			}
			return nil
		})
	case kindReject:
		return tp.TryMap(in[0], func(_ context.Context, e event) (event, error) {
			if s.picks(e, 6) {
				return e, tp.Rejectf("unlucky")
			}
			return s.next(e, "", 0), nil
		})
	case kindBroadcast, kindKeyedCast, kindTable:
		return lookUp(s, in[0], tp.Source(&b.Graph, s.name, eventCodec).Named(s.name+"-rows"))
	case kindValue, kindList, kindMap, kindConnect:
		return chained(s, in)
	case kindTimer:
		return tp.KeyedProcess(tp.KeyBy(in[0], s.keyOf), s.name, func(op *keyedOp) handler { return deadlines(s, op) }).Stream
	}
	return windowed(s, in[0])
}

func lookUp(s *step, in stream, rows tp.SourceStream[event]) stream {
	broadcast := func(op tp.Scope, emit func(event), via func() string) (handler, handler) {
		table := tp.BroadcastMap[string, uint32](op, "table")
		look := func(e event) error {
			row, _ := table.Get(e.Key)
			emit(s.next(e, via(), row))
			return nil
		}
		return look, func(e event) error {
			row, _ := table.Get(e.Key)
			table.Put(e.Key, mix(row, e.Sum))
			return nil
		}
	}
	switch s.kind {
	case kindBroadcast:
		return tp.BroadcastProcess(in, tp.Broadcast(rows), s.name, func(op *tp.Op[event]) (handler, handler) {
			return broadcast(op, op.Emit, func() string { return "" })
		}).Stream
	case kindKeyedCast:
		return tp.KeyedBroadcastProcess(tp.KeyBy(in, s.keyOf), tp.Broadcast(rows), s.name, func(op *keyedOp) (handler, handler) {
			return broadcast(op, op.Emit, op.Key)
		}).Stream
	}
	both := tp.ConnectKeyed(tp.KeyBy(in, s.keyOf), tp.KeyBy(rows.LoadFirst(true), func(e event) string { return e.Key }))
	return tp.KeyedCoProcess(both, s.name, func(op *keyedOp) (handler, handler) {
		table := tp.Value[uint32](op, "row")
		look := func(e event) error {
			row, _ := table.Get()
			op.Emit(s.next(e, op.Key(), row))
			return nil
		}
		return look, func(e event) error {
			row, _ := table.Get()
			table.Set(mix(row, e.Sum))
			return nil
		}
	}).Stream
}

// chained hashes each lane's events together in order, and numbers all of a key's.
func chained(s *step, in []stream) stream {
	tickets := tp.NewTag[event]("tickets")
	setup := func(op *keyedOp) (handler, handler) {
		count, issue, extend := tp.Value[uint32](op, "count"), tickets.Bind(op), chainsIn(s.kind, op)
		on := func(side int) handler {
			return func(e event) error {
				n, _ := count.Get()
				count.Set(n + 1)
				issue.Emit(s.made(op.Key(), n+1, 0))
				op.Emit(s.next(e, fmt.Sprint(side, op.Key()), extend(fmt.Sprint(side, e.Lane), e.Sum, s.picks(e, 5))))
				return nil
			}
		}
		return on(0), on(1)
	}
	var out tp.Outputs[event]
	if left := tp.KeyBy(in[0], s.keyOf); s.kind == kindConnect {
		out = tp.KeyedCoProcess(tp.ConnectKeyed(left, tp.KeyBy(in[1], s.keyOf)), s.name, setup)
	} else {
		out = tp.KeyedProcess(left, s.name, func(op *keyedOp) handler { only, _ := setup(op); return only })
	}
	tickets.From(out).WithKey(func(e event) string { return e.Lane }).Sink(ticketTopic, eventCodec)
	return out.Stream
}

// chainsIn keeps the chains in one kind of state. Its function extends a lane's, and may then forget it.
func chainsIn(kind string, op *keyedOp) func(lane string, sum uint32, forget bool) uint32 {
	switch kind {
	case kindValue:
		state := tp.Value[map[string]uint32](op, "chains")
		return func(lane string, sum uint32, forget bool) uint32 {
			old, _ := state.Get()
			chains := map[string]uint32{}
			maps.Copy(chains, old)
			if chains[lane] = mix(old[lane], sum); forget {
				delete(chains, lane)
			}
			if state.Set(chains); len(chains) == 0 {
				state.Clear()
			}
			return mix(old[lane], sum)
		}
	case kindList:
		state := tp.List[event](op, "links")
		return func(lane string, sum uint32, forget bool) (chain uint32) {
			state.Append(event{Lane: lane, Sum: sum})
			links := slices.Collect(state.All())
			if forget {
				state.Clear()
			}
			for _, link := range links {
				if link.Lane == lane {
					chain = mix(chain, link.Sum)
				} else if forget {
					state.Append(link)
				}
			}
			return chain
		}
	}
	state := tp.MapOf[string, uint32](op, "chains")
	return func(lane string, sum uint32, forget bool) uint32 {
		old, _ := state.Get(lane)
		if state.Put(lane, mix(old, sum)); forget {
			state.Delete(lane)
		}
		return mix(old, sum)
	}
}

// deadlines adds up the events that share a deadline, unless one of them calls it off.
func deadlines(s *step, op *keyedOp) handler {
	sums, cancelled := tp.MapOf[int64, uint32](op, "sums"), tp.MapOf[int64, bool](op, "cancelled")
	timer := op.Timer("deadline", tp.EventTime, func(at time.Time) error {
		sum, _ := sums.Get(at.UnixMilli())
		sums.Delete(at.UnixMilli())
		op.Emit(s.made(op.Key(), sum, at.UnixMilli()))
		return nil
	})
	return func(e event) error {
		at := s.deadline(op.Record().Time().UnixMilli())
		sum, _ := sums.Get(at)
		sums.Put(at, sum+e.Sum)
		if off, _ := cancelled.Get(at); off || s.picks(e, 10) {
			cancelled.Put(at, true)
			timer.Cancel(time.UnixMilli(at))
		} else {
			timer.Set(time.UnixMilli(at))
		}
		return nil
	}
}

// windowed moves its windows by a millisecond, so that their last ones are even.
func windowed(s *step, in stream) stream {
	span := time.Duration(s.span) * time.Millisecond
	windows := map[string]window.Windows{
		kindTumbling: window.Tumbling(span).Offset(time.Millisecond),
		kindSliding:  window.Sliding(2*span, span).Offset(time.Millisecond),
		kindSessions: window.Sessions(span + time.Millisecond),
	}[s.kind]
	return window.AggregateMerging(tp.KeyBy(in, s.keyOf), s.name, windows,
		func(sum uint32, e event) uint32 { return sum + e.Sum },
		func(a, b uint32) uint32 { return a + b },
		func(key string, w window.Span, sum uint32) event { return s.made(key, sum, w.End.UnixMilli()-1) },
	).Stream
}
