package compile

import (
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
)

func (c *compiler) compileStep(name syntax.Text, s syntax.Step) *step {
	switch s.Kind {
	case "union":
		return onlyOutput(name.Position, c.union(name.Value, name.Position, s.Union))
	case "select":
		return c.selection(name, s)
	case "process":
		input := syntax.Input{Mapping: s.Mapping, From: s.From, Key: s.Key}
		return c.general(name, s, []syntax.Side{{Input: input, Do: s.Process, OnTombstone: s.OnTombstone}})
	case "connect", "join":
		if len(s.Connect)+len(s.Join) != 2 {
			c.fail(s.Position, "a "+s.Kind+" has exactly two sides", "a side's 'from' can list several streams of one type")
			return nil
		}
		if s.Kind == "join" {
			return c.join(name, s)
		}
		return c.general(name, s, s.Connect)
	}
	in := c.input(name, s.From)
	if in == nil {
		return nil
	}
	switch s.Kind {
	case "filter":
		return c.filter(name, in, s.Filter)
	case "map":
		return c.mapped(name, in, s.Map, s.Type)
	case "set":
		return c.patch(name, in, s.Set)
	case "flat_map":
		return c.flatMap(name, in, s)
	case "window":
		return c.window(name, in, s)
	}
	return c.split(name, in, s)
}

func (c *compiler) filter(name syntax.Text, in *stream, condition syntax.Text) *step {
	return c.newProgram(name, syntax.Tree{}).simple("filter", in, func(h *handler, scope expr.Scope) action {
		e := h.deciding(condition, scope, schema.Bool)
		if e == nil {
			return nil
		}
		holds, keep := expr.Func[bool](e), h.send(h.outlets[0], expr.Value(in.typ), in.key, nil)
		return func(r *runner) {
			if holds(&r.frame) {
				keep(r)
			}
		}
	})
}

func (c *compiler) mapped(name syntax.Text, in *stream, value, declared syntax.Tree) *step {
	return c.newProgram(name, declared).simple("map", in, func(h *handler, scope expr.Scope) action {
		return h.emit(syntax.Action{Mapping: syntax.Mapping{Position: value.Position}, Emit: value}, scope)
	})
}

func (c *compiler) patch(name syntax.Text, in *stream, changes syntax.Tree) *step {
	return c.newProgram(name, syntax.Tree{}).simple("map", in, func(h *handler, scope expr.Scope) action {
		return h.send(h.outlets[0], c.patched(expr.Value(in.typ), changes, scope), in.key, nil)
	})
}

func (c *compiler) flatMap(name syntax.Text, in *stream, s syntax.Step) *step {
	return c.newProgram(name, s.Type).simple("flat-map", in, func(h *handler, scope expr.Scope) action {
		return h.forEach(s.FlatMap, scope, func(scope expr.Scope) action {
			item := syntax.Tree{Text: syntax.Text{Position: s.FlatMap.Position, Value: "item"}}
			return h.emit(syntax.Action{Mapping: s.Mapping, Emit: item}, scope)
		})
	})
}
