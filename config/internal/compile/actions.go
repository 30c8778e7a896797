package compile

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
)

// A handler is the actions for one input of a step, for its tombstones, or for a timer.
type handler struct {
	*program
	key       Format
	broadcast bool
	run       action

	// needsValue says that the value decides which actions run, so that they cannot judge a tombstone.
	needsValue bool
	emitsTo    []*outlet
	loops      int
}

func sequence(actions []action) action {
	if len(actions) == 1 {
		return actions[0]
	}
	return func(r *runner) {
		for _, a := range actions {
			a(r)
		}
	}
}

func (h *handler) actions(list []syntax.Action, scope expr.Scope) action {
	actions := make([]action, len(list))
	for i, a := range list {
		actions[i] = h.conditional(a, scope)
	}
	return sequence(actions)
}

// deciding compiles an expression on which it depends what the step does.
func (h *handler) deciding(text syntax.Text, scope expr.Scope, want *schema.Type) *expr.Expr {
	e := h.expression(text, scope, want)
	h.needsValue = h.needsValue || e != nil && e.ReadsValue
	return e
}

func (h *handler) conditional(a syntax.Action, scope expr.Scope) action {
	if !a.If.Given() {
		return h.action(a, scope)
	}
	condition := h.deciding(a.If, scope, schema.Bool)
	if condition == nil {
		return nil
	}
	holds, then, otherwise := expr.Func[bool](condition), h.action(a, given(scope, condition.IfTrue)), h.actions(a.Else, given(scope, condition.IfFalse))
	return func(r *runner) {
		if holds(&r.frame) {
			then(r)
		} else {
			otherwise(r)
		}
	}
}

func (h *handler) action(a syntax.Action, scope expr.Scope) action {
	var parts []action
	switch a.Kind {
	case "then":
		return h.actions(a.Then, scope)
	case "do":
		return h.forEach(a.ForEach, scope, func(scope expr.Scope) action { return h.actions(a.Do, scope) })
	case "emit":
		return h.emit(a, scope)
	case "reject":
		return h.reject(a.Reject)
	}
	for _, entry := range a.Set {
		parts = append(parts, h.set(entry.Name, entry.Value, scope))
	}
	for _, entry := range a.Append {
		parts = append(parts, h.append(entry.Name, entry.Value, scope))
	}
	for _, target := range a.Clear {
		parts = append(parts, h.clear(target, scope))
	}
	for _, entry := range a.Schedule {
		parts = append(parts, h.timer(schedule, entry, scope))
	}
	for _, entry := range a.Cancel {
		parts = append(parts, h.timer(cancel, entry, scope))
	}
	return sequence(parts)
}

func (h *handler) forEach(source syntax.Text, scope expr.Scope, compile func(expr.Scope) action) action {
	list := h.deciding(source, scope, nil)
	if list == nil {
		return nil
	}
	t, depth := list.Type(), h.loops
	if t.Kind != schema.List {
		h.fail(source.Position, fmt.Sprintf("this gives %s, but a list is needed", t), "for a map's keys, write m.map(k, k)")
		return nil
	}
	item := expr.Variable{Type: t.Elem, Read: func(f *expr.Frame) expr.Ref { return runnerOf(f).items[depth] }, Hides: true}
	h.loops++
	items, body := list.Ref(), compile(with(scope, map[string]expr.Variable{"item": item}))
	h.loops--
	return func(r *runner) { r.each(t, items(&r.frame), body) }
}

// reject takes its reason as plain text, since reasons reach logs, which must not show what a record holds.
func (h *handler) reject(reason syntax.Text) action {
	err := errors.New(reason.Value)
	return func(r *runner) { r.frame.Fail(err) }
}

func (h *handler) timer(kind effectKind, entry syntax.Entry[syntax.Text], scope expr.Scope) action {
	name := entry.Name
	number := int32(slices.Index(h.timers.Names(), name.Value))
	if number < 0 {
		h.fail(name.Position, fmt.Sprintf("the step has no timer %q", name.Value), orDeclare(suggest.For(name.Value, h.timers.Names()), "timers"))
	} else if h.broadcast {
		h.fail(name.Position, "a broadcast side has no key, so it cannot use timers", "")
	}
	e := h.expression(entry.Value, scope, schema.Timestamp)
	if e == nil {
		return nil
	}
	at := expr.Func[time.Time](e)
	return func(r *runner) {
		millis := at(&r.frame).UnixMilli()
		r.note(kind, number, nil).at = millis
	}
}

func (h *handler) emit(a syntax.Action, scope expr.Scope) action {
	if h.broadcast {
		h.fail(a.Position, "a broadcast side cannot emit, as every task would repeat the output", "set state here, and emit from the other side")
		return nil
	}
	if a.To.Given() && !h.validName(a.To, stepName) {
		return nil
	}
	to := h.outlet(a.To.Value, a.Position)
	var value *expr.Expr
	if !a.Emit.IsNull() {
		if value = h.value(a.Emit, scope, to.typ); value == nil || h.valueType(a.Emit.Position, value.Type()) == nil {
			return nil
		}
	}
	key := h.key
	if a.Key.Given() {
		key = textOf(schema.String)
	}
	return h.send(to, value, key, h.envelope(a.Envelope, scope))
}

// passing evaluates a value for an effect. One that is computed takes the same memory for every record.
func (h *handler) passing(value *expr.Expr) func(*runner) expr.Ref {
	if !value.Computed() || h.loops > 0 {
		find := value.Ref()
		return func(r *runner) expr.Ref { return find(&r.frame) }
	}
	number, fill := len(h.scratch), value.Fill()
	h.scratch = append(h.scratch, value.Type())
	return func(r *runner) expr.Ref {
		fill(&r.frame, r.scratch[number])
		return r.scratch[number]
	}
}

// send emits a value, or a tombstone for nil, whose key has the given format after the edits.
func (h *handler) send(to *outlet, value *expr.Expr, key Format, editors []editor) action {
	h.emitsTo, to.key = append(h.emitsTo, to), commonKey(to.key, key)
	var find func(*runner) expr.Ref
	if value != nil {
		to.typ, find = value.Type(), h.passing(value)
	}
	t, number := to.typ, to.number
	return func(r *runner) {
		var e *effect
		if find != nil && !r.tombstone {
			e = r.note(emitValue, number, t.Box(find(r)))
		} else {
			e = r.note(emitTombstone, number, nil)
		}
		for _, editor := range editors {
			if !r.tombstone || !editor.readsValue {
				e.edits++
				r.edits = append(r.edits, edit{})
				editor.compute(&r.frame, &r.edits[len(r.edits)-1])
			}
		}
	}
}

// onTombstone is what a step without state does to a tombstone, unless the file says.
func (h *handler) onTombstone(r *runner) error {
	if h.needsValue {
		for i, to := range h.emitsTo {
			if !slices.Contains(h.emitsTo[:i], to) {
				r.outputs[to.number].EmitTombstone()
			}
		}
		return nil
	}
	r.tombstone = true
	defer func() { r.tombstone = false }()
	return r.run(h.run, nil)
}
