package compile

import (
	"fmt"
	"strings"
	"time"

	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
)

// A state is one that a step declares.
type state struct {
	number int32
	name   string
	typ    *schema.Type
	// kind is List or Map if each item is stored by itself, and otherwise Scalar.
	kind      schema.Kind
	broadcast bool
	fallback  expr.Ref
	// stored is the type of its value, or of each item.
	stored *schema.Type
	expiry []tp.StateOption
}

func clockOf(name syntax.Text) tp.Clock {
	if name.Value == "wall" {
		return tp.WallClock
	}
	return tp.EventTime
}

func (p *program) declareState(name syntax.Text, declared syntax.State, broadcast bool) {
	t := p.valueType(declared.Type.Position, p.spelledType(declared.Type, 0))
	if !p.validName(name, identifier) || t == nil {
		return
	}
	s := &state{number: int32(len(p.states)), name: name.Value, typ: t, broadcast: broadcast}
	stored := t
	if t.Kind == schema.Map || t.Kind == schema.List && !broadcast {
		s.kind, stored = t.Kind, p.valueType(declared.Type.Position, t.Elem)
	}
	if stored == nil {
		return
	}
	s.stored = stored
	if declared.Expire.Given() {
		before := len(p.problems)
		life := declared.Expire.Duration(&p.problems)
		if len(p.problems) == before && (broadcast || life < time.Millisecond) {
			p.fail(declared.Expire.Position, "only keyed state can expire, and after a millisecond or more", "")
		}
		s.expiry = append(s.expiry, tp.ExpireAfter(life, clockOf(declared.Clock)))
	}
	if declared.Default.Given() && s.kind != schema.Scalar {
		p.fail(declared.Default.Position, "a list or map starts empty, and has no default", "")
	} else if e := p.expression(declared.Default, expr.Scope{Types: p.records}, t); e != nil {
		var f expr.Frame
		if s.fallback = e.Ref()(&f); f.Failed() {
			p.fail(declared.Default.Position, f.Err().Error(), "")
		}
	}
	p.states = append(p.states, s)
}

func (s *state) open(r *runner) store {
	options, opened := append(storedAs(s.stored), s.expiry...), store{keep: s.stored.Clone}
	switch {
	case s.broadcast && s.kind == schema.Map:
		opened.entries = tp.BroadcastMap[string, any](r.op, s.name, options...)
	case s.broadcast:
		opened.value = broadcastValue{tp.BroadcastMap[string, any](r.op, s.name, options...)}
	case s.kind == schema.Map:
		opened.entries = tp.MapOf[string, any](r.keyed, s.name, options...)
	case s.kind == schema.List:
		opened.list = tp.List[any](r.keyed, s.name, options...)
	case s.typ == schema.Int:
		return store{value: &numberValue[int64]{ValueState: tp.Value[int64](r.keyed, s.name, s.expiry...)}}
	case s.typ == schema.Double:
		return store{value: &numberValue[float64]{ValueState: tp.Value[float64](r.keyed, s.name, s.expiry...)}}
	default:
		opened.value = tp.Value[any](r.keyed, s.name, options...)
	}
	return opened
}

func (s *state) variable() expr.Variable {
	number, t, fallback := s.number, s.typ, s.fallback
	switch {
	case s.kind == schema.List:
		return expr.Variable{Type: t, Read: func(f *expr.Frame) expr.Ref { return runnerOf(f).readList(number, t) }}
	case s.kind == schema.Map:
		return expr.Variable{
			Type: t,
			Read: func(f *expr.Frame) expr.Ref { return runnerOf(f).readMap(number, t) },
			Find: func(f *expr.Frame, key string) expr.Ref { return runnerOf(f).readValue(number, key) },
		}
	case fallback == nil:
		t = schema.OptionalOf(t)
	}
	return expr.Variable{Type: t, Read: func(f *expr.Frame) expr.Ref {
		if p := runnerOf(f).readValue(number, ""); p != nil {
			return p
		}
		return fallback
	}}
}

// A place is a state, or one entry of a map, that an action writes.
type place struct {
	*state
	key func(*expr.Frame) string
}

// place reads `name` or `name[key]`.
func (h *handler) place(text syntax.Text, scope expr.Scope) (place, bool) {
	name, rest, indexed := strings.Cut(text.Value, "[")
	var found place
	var names []string
	for _, s := range h.states {
		if names = append(names, s.name); s.name == strings.TrimPrefix(name, "state.") {
			found.state = s
		}
	}
	switch {
	case found.state == nil:
		h.fail(text.Position, fmt.Sprintf("the step has no state %q", name), orDeclare(suggest.For(name, names), "state"))
	case found.broadcast != h.broadcast:
		h.fail(text.Position, "broadcast state is written by the broadcast side, which can write no other", "mark the side and its state with broadcast: true")
	case !indexed:
		return found, true
	case found.kind != schema.Map || !strings.HasSuffix(rest, "]"):
		h.fail(text.Position, "only a map's entry is written as name[key]", "")
	default:
		if key := h.expression(text.Slice(len(name)+1, len(text.Value)-1), scope, schema.String); key != nil {
			found.key = boundedKey(expr.Func[string](key))
			return found, true
		}
	}
	return found, false
}

// maxEntryKey keeps one outsized key from making an entry that the changelog would refuse.
const maxEntryKey = 64 << 10

func boundedKey(key func(*expr.Frame) string) func(*expr.Frame) string {
	return func(f *expr.Frame) string {
		text := key(f)
		if len(text) > maxEntryKey {
			f.Fail(fmt.Errorf("a map's key has %d bytes, and the limit is %d", len(text), maxEntryKey))
		}
		return text
	}
}

func orDeclare(hint, key string) string {
	if hint == "" {
		return fmt.Sprintf("declare it under the step's '%s'", key)
	}
	return hint
}

func (h *handler) set(target syntax.Text, value syntax.Tree, scope expr.Scope) action {
	to, ok := h.place(target, scope)
	switch {
	case !ok:
		return nil
	case to.key != nil:
		return h.write(putEntry, to, h.value(value, scope, to.typ.Elem))
	case to.kind != schema.Scalar:
		h.fail(target.Position, fmt.Sprintf("%q is written one item at a time", to.name), "use append for a list, and set: {name[key]: value} for a map")
		return nil
	}
	return h.write(setState, to, h.value(value, scope, to.typ))
}

func (h *handler) append(target syntax.Text, value syntax.Tree, scope expr.Scope) action {
	to, ok := h.place(target, scope)
	if !ok {
		return nil
	}
	if to.kind != schema.List {
		h.fail(target.Position, fmt.Sprintf("%q is not a list with a key or global state", to.name), "use set")
		return nil
	}
	return h.write(appendItem, to, h.value(value, scope, to.typ.Elem))
}

func (h *handler) write(kind effectKind, to place, value *expr.Expr) action {
	if value == nil {
		return nil
	}
	number, key, t, find := to.number, to.key, value.Type(), h.passing(value)
	if key == nil {
		return func(r *runner) { r.note(kind, number, t.Box(find(r))) }
	}
	return func(r *runner) {
		name := key(&r.frame)
		r.note(kind, number, t.Box(find(r))).key = name
	}
}

func (h *handler) clear(target syntax.Text, scope expr.Scope) action {
	to, ok := h.place(target, scope)
	switch {
	case !ok:
		return nil
	case to.key != nil:
		return func(r *runner) {
			name := to.key(&r.frame)
			r.note(deleteEntry, to.number, nil).key = name
		}
	}
	return func(r *runner) { r.note(clearState, to.number, nil) }
}
