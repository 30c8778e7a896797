package flink

import (
	"fmt"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

// These are the programs of testdata/Programs.java, for Braid.

type event struct {
	Key         string
	Time, Value int64
	Note        string
}

type (
	input   = tp.Input[event]
	keyedOp = tp.KeyedOp[string, event]
)

// punctual has the programs that meet no late record, so that they may have any number of partitions.
func (tr trial) punctual(g *tp.Graph) {
	in := timed(g, tr.bound)
	left, right := in.Filter(func(e event) bool { return e.Note == "left" }), in.Filter(func(e event) bool { return e.Note == "right" })
	output("union", tp.Union(left, right, in.Filter(func(e event) bool { return e.Value%3 == 0 })), true)
	output("self-union", tp.Union(left, left), true)

	byTwo := divide(left, 2)
	byThree := divide(multiples.From(byTwo), 3)
	output("odd", byTwo, true)
	output("even", byThree, true)
	output("sixes", multiples.From(byThree), true)

	output("connect", tp.KeyedCoProcess(tp.ConnectKeyed(byKey(left), byKey(right)), "zip", zip), false)
	output("join", window.Join(byKey(left), byKey(right), "join", window.Interval{Lower: ms(tr.lower), Upper: ms(tr.upper)}, pair), true)

	first := tr.windows("punctual", in, 0)
	sum("windows-of-windows", first, window.Tumbling(ms(3*tr.size)))
}

// tardy has the programs whose bound on disorder is too tight.
func (tr trial) tardy(g *tp.Graph) {
	in := timed(g, tr.tightBound)
	output("timers", tp.KeyedProcess(byKey(in), "timeout", tr.timeout), true)
	tr.windows("tardy", in, 0)
	tr.windows("lenient", in, ms(tr.lateness))
}

func (tr trial) windows(name string, in input, lateness time.Duration) input {
	sum(name+"-sessions", in, window.Sessions(ms(tr.gap)).AllowLateness(lateness))
	sum(name+"-sliding", in, window.Sliding(ms(tr.size), ms(tr.slide)).Offset(ms(tr.offset)).AllowLateness(lateness))
	return sum(name+"-tumbling", in, window.Tumbling(ms(tr.size)).Offset(ms(tr.offset)).AllowLateness(lateness))
}

func sum(name string, in input, windows window.Windows) input {
	out := window.AggregateMerging(byKey(in), name, windows,
		func(sum int64, e event) int64 { return sum + e.Value },
		func(a, b int64) int64 { return a + b },
		func(key string, span window.Span, sum int64) event {
			return event{key, 0, sum, fmt.Sprint(span.Start.UnixMilli(), " to ", span.End.UnixMilli())}
		})
	output(name, out, true)
	output(name+"-late", out.Late(), true)
	return out
}

func ms(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func byKey(in input) tp.Keyed[string, event] {
	return tp.KeyBy(in, func(e event) string { return e.Key })
}

func timed(g *tp.Graph, disorder int64) tp.SourceStream[event] {
	return tp.Source(g, "in", codecs.CSV[event]()).
		EventTimeFrom(func(e event) time.Time { return time.UnixMilli(e.Time) }, ms(disorder), tp.Forever)
}

func output(name string, in input, withTime bool) {
	tp.Process(in, "", func(op *tp.Op[string]) func(event) error {
		return func(e event) error {
			line := fmt.Sprintf("%s %s %d %s", name, e.Key, e.Value, e.Note)
			if withTime {
				line += fmt.Sprint(" at ", op.Record().Time().UnixMilli())
			}
			op.Emit(line)
			return nil
		}
	}).Sink("out", codecs.Text())
}

var multiples = tp.NewTag[event]("multiples")

func divide(in input, by int64) tp.Outputs[event] {
	return tp.Process(in, "", func(op *tp.Op[event]) func(event) error {
		side := multiples.Bind(op)
		return func(e event) error {
			if e.Value%by == 0 {
				side.Emit(e)
			} else {
				op.Emit(e)
			}
			return nil
		}
	})
}

func zip(op *keyedOp) (left, right func(event) error) {
	waiting := tp.MapOf[int64, int64](op, "waiting")
	side := func(name string, sign int64) func(event) error {
		count := tp.Value[int64](op, name)
		return func(e event) error {
			n, _ := count.Get()
			count.Set(n + 1)
			if other, found := waiting.Get(n); found {
				waiting.Delete(n)
				op.Emit(event{e.Key, 0, sign*e.Value + other, fmt.Sprint("pair ", n)})
			} else {
				waiting.Put(n, sign*e.Value)
			}
			return nil
		}
	}
	return side("lefts", 1), side("rights", -1)
}

func (tr trial) timeout(op *keyedOp) func(event) error {
	latest := tp.Value[event](op, "latest")
	deadline := op.Timer("deadline", tp.EventTime, func(time.Time) error {
		e, _ := latest.Get()
		op.Emit(e)
		latest.Clear()
		return nil
	})
	return func(e event) error {
		if watermark := op.Watermark().UnixMilli(); e.Time <= watermark {
			op.Emit(event{e.Key, 0, e.Value, fmt.Sprint("behind ", watermark)})
			return nil
		}
		if old, found := latest.Get(); found {
			deadline.Cancel(time.UnixMilli(old.Time + tr.gap))
		}
		deadline.Set(time.UnixMilli(e.Time + tr.gap))
		latest.Set(e)
		return nil
	}
}

func pair(left, right event) event {
	return event{left.Key, 0, left.Value, fmt.Sprint("with ", right.Value)}
}
