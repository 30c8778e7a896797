package compile

import (
	"time"
	"unsafe"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

func storedAs(t *schema.Type) []tp.StateOption {
	return []tp.StateOption{tp.StoredAs(codecs.BinaryOf(t.Go))}
}

func (c *compiler) windows(w syntax.Window) window.Windows {
	before := len(c.problems)
	duration := func(text syntax.Text) time.Duration { return text.Duration(&c.problems) }
	var windows window.Windows
	switch w.Kind {
	case "tumbling":
		windows = window.Tumbling(duration(w.Tumbling))
	case "sliding":
		windows = window.Sliding(duration(w.Sliding), duration(w.Every))
	default:
		windows = window.Sessions(duration(w.Session))
	}
	windows = windows.Offset(duration(w.Offset)).AllowLateness(duration(w.Lateness))
	if err := windows.Check(); err != nil && len(c.problems) == before {
		c.fail(w.Position, err.Error(), "")
	}
	return windows
}

func (c *compiler) window(name syntax.Text, in *stream, s syntax.Step) *step {
	before := len(c.problems)
	if s.Key.Given() == s.Global.Value {
		c.fail(s.Position, "a window needs either a key or global: true", "add a 'key', such as the field that tells the groups apart")
	}
	if len(s.Aggregate) == 0 {
		c.fail(s.Position, "a window needs something to compute", "add aggregate: {count: count()}")
	}
	windows, key := c.windows(s.Window), c.key(s.Key, c.scope(in))
	plan := c.aggregates(s.Aggregate, c.scope(in), key)
	if len(c.problems) > before {
		return nil
	}
	// With one window to a record, and no result before the window ends, nothing can fail after an update.
	inPlace := s.Window.Kind == "tumbling" && !s.Window.Lateness.Given()
	results := window.Process(keyedBy(in, key), name.Value, windows,
		func(op *tp.KeyedOp[string, any]) window.Fold[any, any] { return plan.fold(op, inPlace) }, storedAs(plan.accumulator)...)

	result := c.shaped(name, newStream(results.Stream, plan.result.Type(), textOf(schema.String)), s)
	if result != nil {
		result.outputs["late"] = sideOutput(results.Late, in)
	}
	return result
}

// sideOutput is one that gives records of the step's input, and that need not be read.
func sideOutput(open func() tp.Stream[any], in *stream) *output {
	return &output{open: func() *stream { return newStream(open(), in.typ, in.key) }}
}

// shaped applies the 'emit' of a window or join. That is a step of its own, where an expression can
// fail for one result, and leave a dead letter that holds the result.
func (c *compiler) shaped(name syntax.Text, results *stream, s syntax.Step) *step {
	if !s.Emit.Given() && !s.Type.Given() {
		return onlyOutput(name.Position, results)
	}
	if !s.Emit.Given() {
		s.Emit.Text = syntax.Text{Position: s.Type.Position, Value: "record.value"}
	}
	return c.mapped(syntax.Text{Position: name.Position, Value: c.spareName(name.Value+"-emit", name.Position)}, results, s.Emit, s.Type)
}

func (c *compiler) interval(s syntax.Step) (interval window.Interval) {
	before := len(c.problems)
	switch len(s.Within) {
	case 1:
		interval = window.Within(s.Within[0].Duration(&c.problems))
	case 2:
		interval = window.Interval{Lower: s.Within[0].Duration(&c.problems), Upper: s.Within[1].Duration(&c.problems)}
	default:
		c.fail(s.Position, "a join needs to know how far apart a pair may be", "add within: 15m, or within: [0s, 15m] if the right one comes later")
	}
	if err := interval.Check(); err != nil && len(c.problems) == before {
		c.fail(s.Within[0].Position, err.Error(), "")
	}
	return interval
}

func (c *compiler) join(name syntax.Text, s syntax.Step) *step {
	before, interval := len(c.problems), c.interval(s)
	var sides [2]*stream
	var keys [2]*expr.Expr
	for i, side := range s.Join {
		if sides[i] = c.input(name, side.From); !side.Key.Given() {
			c.fail(side.Position, "each side of a join needs a key", "add a 'key', with the expression on which records meet")
		} else if sides[i] != nil {
			keys[i] = c.key(side.Key, c.scope(sides[i]))
		}
	}
	left, right := sides[0], sides[1]
	if left == nil || right == nil || len(c.problems) > before {
		return nil
	}
	pair := c.record(s.Position, "", []schema.Field{{Name: "left", Type: left.typ}, {Name: "right", Type: right.typ}})
	if pair == nil {
		return nil
	}
	joined := window.ProcessJoin(keyedBy(left, keys[0]), keyedBy(right, keys[1]), name.Value, interval,
		func(op *tp.KeyedOp[string, any]) window.Pairing[any, any] {
			p := pair.New()
			return window.Pairing[any, any]{
				Left: storedAs(left.typ), Right: storedAs(right.typ), CopyLeft: left.typ.Clone, CopyRight: right.typ.Clone,
				Pair: func(a, b any) error {
					left.typ.Copy(p, codecs.Unbox(a))
					right.typ.Copy(unsafe.Add(p, pair.Fields[1].Offset), codecs.Unbox(b))
					op.Emit(pair.Box(p))
					return nil
				},
			}
		})
	result := c.shaped(name, newStream(joined.Stream, pair, commonKey(left.key, right.key)), s)
	if result != nil {
		result.outputs["unmatched_left"], result.outputs["unmatched_right"] = sideOutput(joined.UnmatchedLeft, left), sideOutput(joined.UnmatchedRight, right)
		result.outputs["late_left"], result.outputs["late_right"] = sideOutput(joined.LateLeft, left), sideOutput(joined.LateRight, right)
	}
	return result
}
