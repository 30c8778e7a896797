package compile

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
)

// A program is a step that is made of actions, as all are but unions, windows and joins.
type program struct {
	*compiler
	name syntax.Text
	// mistakes counts the problems from before this step.
	mistakes int

	sides   []*side
	outlets []*outlet // the main one first
	states  []*state
	timers  syntax.Named[syntax.Timer]
	alarms  []*handler // for each timer
	keyed   bool
	scratch []*schema.Type // of the values that its actions compute
}

// A side is one input of a program.
type side struct {
	in                  *stream
	key                 *expr.Expr // nil for global state, or for none
	broadcast           bool
	onRecord, onDeleted *handler
}

// An outlet is one output of a program. Its type is that of the first value emitted to it.
type outlet struct {
	number int32
	at     syntax.Position
	name   string
	tag    *tp.Tag[any]
	typ    *schema.Type
	key    Format
}

func (c *compiler) newProgram(name syntax.Text, mainType syntax.Tree) *program {
	p := &program{compiler: c, name: name, mistakes: len(c.problems)}
	p.outlet("", name.Position).typ = c.valueType(mainType.Position, c.declaredType("", mainType))
	return p
}

func (p *program) faulty() bool { return len(p.problems) > p.mistakes }

func (p *program) outlet(name string, at syntax.Position) *outlet {
	if i := slices.IndexFunc(p.outlets, func(o *outlet) bool { return o.name == name }); i >= 0 {
		return p.outlets[i]
	}
	o := &outlet{number: int32(len(p.outlets)), at: at, name: name, tag: tp.NewTag[any](name)}
	p.outlets = append(p.outlets, o)
	return o
}

// simple compiles a step with one input and no state.
func (p *program) simple(kind string, in *stream, compile func(*handler, expr.Scope) action) *step {
	h := &handler{program: p, key: in.key}
	h.run = compile(h, p.scope(in))
	p.sides = []*side{{in: in, onRecord: h}}
	s, _ := p.finish(kind)
	return s
}

// general compiles a process, which has one side, or a connect.
func (c *compiler) general(name syntax.Text, s syntax.Step, sides []syntax.Side) *step {
	p := c.newProgram(name, s.Type)
	for _, o := range s.Outputs {
		p.outlet(o.Name.Value, o.Name.Position).typ = c.valueType(o.Value.Position, c.declaredType("", o.Value))
	}
	if len(sides) == 2 && sides[0].Broadcast.Value {
		sides = []syntax.Side{sides[1], sides[0]}
	}
	if !p.readSides(s, sides) {
		return nil
	}
	p.timers = s.Timers
	for _, entry := range s.State {
		p.declareState(entry.Name, entry.Value, entry.Value.Broadcast.Value || !p.keyed)
	}
	if p.checkState(s); p.faulty() {
		return nil
	}
	for i, declared := range sides {
		side := p.sides[i]
		scope := with(c.scope(side.in), p.variables(side.broadcast))
		if declared.Map.Given() {
			declared.Do = []syntax.Action{{Mapping: syntax.Mapping{Position: declared.Map.Position, Kind: "emit"}, Emit: declared.Map}}
		}
		side.onRecord = p.handler(declared.Do, scope, side.in.key, side.broadcast)
		if scope.Value = nil; declared.OnTombstone == nil {
			continue
		}
		side.onDeleted = p.handler(declared.OnTombstone, scope, side.in.key, side.broadcast)
		if side.key != nil && side.key.ReadsValue {
			p.fail(declared.Key.Position, "a tombstone has no value to take this key from, so on_tombstone would never run", "take the key from record.key")
		}
	}
	for _, timer := range s.Timers {
		p.validName(timer.Name, identifier)
		scope := with(expr.Scope{Types: c.records, Variables: p.variables(false)}, map[string]expr.Variable{
			"timer.time": variable(schema.Timestamp, func(r *runner) time.Time { return r.firedAt }),
		})
		p.alarms = append(p.alarms, p.handler(timer.Value.Do, scope, textOf(schema.String), false))
	}
	result, _ := p.finish("")
	return result
}

func (p *program) handler(actions []syntax.Action, scope expr.Scope, key Format, broadcast bool) *handler {
	h := &handler{program: p, key: key, broadcast: broadcast}
	h.run = h.actions(actions, scope)
	return h
}

func (p *program) readSides(s syntax.Step, sides []syntax.Side) bool {
	p.keyed = s.Global.Value || sides[0].Key.Given()
	complete := true
	for i, declared := range sides {
		side := &side{in: p.input(p.name, declared.From), broadcast: declared.Broadcast.Value}
		switch hasKey := declared.Key.Given(); {
		case side.in == nil:
			complete = false
		case side.broadcast && (hasKey || i == 0):
			p.fail(declared.Broadcast.Position, "only one side can be broadcast, and it has no key", "")
		case hasKey && s.Global.Value:
			p.fail(declared.Key.Position, "a step with global state has no key", "remove one of the two")
		case !side.broadcast && hasKey != sides[0].Key.Given():
			p.fail(declared.Position, "only one of the two sides has a key", "give both a key, or broadcast the one without")
		default:
			side.key = p.key(declared.Key, p.scope(side.in))
		}
		p.sides = append(p.sides, side)
	}
	return complete && !p.faulty()
}

func (p *program) hasBroadcast() bool { return p.sides[len(p.sides)-1].broadcast }

func (p *program) checkState(s syntax.Step) {
	const hint = "add a 'key', or 'global: true' for one state for the whole job"
	for _, entry := range s.State {
		if !p.hasBroadcast() && (!p.keyed || entry.Value.Broadcast.Value) {
			p.fail(entry.Name.Position, "state needs a key to be kept by, or a broadcast side to write it", hint)
		}
	}
	for _, entry := range s.Timers {
		if _, taken := s.State.Find(entry.Name.Value); taken {
			p.fail(entry.Name.Position, fmt.Sprintf("%q names both a state and a timer", entry.Name.Value), "rename one")
		} else if !p.keyed {
			p.fail(entry.Name.Position, "a timer needs a key", hint)
		}
	}
}

// variables are what a program's actions can read besides the record.
func (p *program) variables(onBroadcast bool) map[string]expr.Variable {
	variables := map[string]expr.Variable{}
	for _, s := range p.states {
		if s.broadcast || !onBroadcast {
			variables["state."+s.name] = s.variable()
		}
	}
	if onBroadcast { // whose copies would differ if they could read a clock
		return variables
	}
	variables["now"] = variable(schema.Timestamp, func(r *runner) time.Time { return r.op.Now() })
	if !p.keyed {
		return variables
	}
	variables["watermark"] = variable(schema.Timestamp, func(r *runner) time.Time { return withinYears(r.keyed.Watermark()) })
	variables["key"] = stepKey(!slices.ContainsFunc(p.sides, func(s *side) bool { return !s.broadcast && (s.key == nil || s.key.Type() != schema.Int) }))
	return variables
}

// withinYears holds a watermark that has not started, or has ended, to times that expressions can work with.
func withinYears(t time.Time) time.Time {
	const year9000 = 221845392000000
	return time.UnixMilli(min(max(t.UnixMilli(), 0), year9000)).UTC()
}

// stepKey is the key that a step keeps its state by.
func stepKey(isInt bool) expr.Variable {
	if !isInt {
		return variable(schema.String, func(r *runner) string { return r.keyed.KeyText() })
	}
	return variable(schema.Int, func(r *runner) int64 {
		n, _ := strconv.ParseInt(r.keyed.KeyText(), 10, 64) // keyedBy wrote it
		return n
	})
}
