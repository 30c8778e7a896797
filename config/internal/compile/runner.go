package compile

import (
	"errors"
	"slices"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

// An action evaluates its expressions and notes its effects. It changes nothing outside its runner.
type action func(*runner)

// A runner is a step in one task. It evaluates all of a record's actions and only then applies
// their effects, so a record on which an expression fails leaves nothing behind.
type runner struct {
	frame  expr.Frame
	record tp.Record
	op     *tp.Op[any]
	keyed  *tp.KeyedOp[string, any]

	outputs []*tp.Emitter[any]
	stores  []store
	timers  []*tp.Timer
	scratch []expr.Ref

	// tombstone says that the record has no value, so what the actions emit has none either.
	tombstone bool
	firedAt   time.Time
	items     []expr.Ref // of the loops that are running, outermost first
	steps     int        // that those loops have taken on this record
	runs      int64
	effects   []effect
	edits     []edit

	// What a window's own expressions read.
	soFar, next expr.Ref
	span        window.Span
}

type effectKind uint8

const (
	emitValue effectKind = iota
	emitTombstone
	schedule
	cancel
	setState
	clearState
	appendItem
	putEntry
	deleteEntry
)

// An effect is something to do to the output, timer or state numbered target.
type effect struct {
	kind effectKind
	// edits counts those of the runner's that belong to an emit.
	edits  uint16
	target int32
	value  any
	key    string
	at     int64
}

func newRunner(op *tp.Op[any]) *runner {
	r := &runner{op: op}
	if r.frame.Host = r; op != nil {
		r.record = op.Record()
	}
	return r
}

// note adds an effect, for the caller to fill in. Its expressions must have been evaluated, as they see the effects so far.
func (r *runner) note(kind effectKind, target int32, value any) *effect {
	r.effects = append(r.effects, effect{})
	e := &r.effects[len(r.effects)-1]
	e.kind, e.target, e.value = kind, target, value
	return e
}

// run runs actions on a value, which is nil in a timer or for a tombstone.
func (r *runner) run(actions action, value any) error {
	r.frame.Value, r.effects, r.edits, r.steps = codecs.Unbox(value), r.effects[:0], r.edits[:0], 0
	r.runs++
	if actions(r); r.frame.Failed() {
		return rejection(r.frame.Err())
	}
	edits := r.edits
	for i := range r.effects {
		switch e := &r.effects[i]; {
		case e.edits > 0:
			r.emitEdited(e, edits[:e.edits], slices.ContainsFunc(r.effects[i+1:], isEmit))
			edits = edits[e.edits:]
		case e.kind == emitValue:
			r.outputs[e.target].Emit(e.value)
		default:
			r.apply(e)
		}
	}
	return nil
}

func isEmit(e effect) bool { return e.kind <= emitTombstone }

func (r *runner) apply(e *effect) {
	switch e.kind {
	case emitValue:
		r.outputs[e.target].Emit(e.value)
	case emitTombstone:
		r.outputs[e.target].EmitTombstone()
	case schedule:
		r.timers[e.target].Set(time.UnixMilli(e.at))
	case cancel:
		r.timers[e.target].Cancel(time.UnixMilli(e.at))
	default:
		r.stores[e.target].apply(e)
	}
}

var errTooManySteps = errors.New("for_each ran more than a million times for one record")

// each runs body for each item of a list.
func (r *runner) each(list *schema.Type, items expr.Ref, body action) {
	depth := len(r.items)
	for item := range expr.Items(list, items) {
		if r.steps++; r.steps > expr.MaxCost {
			r.frame.Fail(errTooManySteps)
		}
		if r.frame.Failed() {
			break
		}
		r.items = append(r.items[:depth], item)
		body(r)
	}
	r.items = r.items[:depth]
}
