package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
)

// maxLabels lets a record's labels be the bits of one word.
const maxLabels = 64

// A splitter is a split or a switch. Each selection of its labels is a side output,
// and its main output only counts the records that no selection takes.
type splitter struct {
	typ        *schema.Type
	conditions []func(*expr.Frame) bool // nil for otherwise
	firstOnly  bool
	selections []selection
}

type selection struct {
	labels uint64
	outlet int32
}

func (s *splitter) run(r *runner) {
	var labels uint64
	for i, holds := range s.conditions {
		if holds == nil && labels == 0 || holds != nil && holds(&r.frame) {
			if labels |= 1 << i; s.firstOnly {
				break
			}
		}
	}
	kind, value, taken := emitValue, s.typ.Box(r.frame.Value), false
	if r.tombstone {
		kind = emitTombstone
	}
	for _, selected := range s.selections {
		if selected.labels&labels != 0 {
			r.note(kind, selected.outlet, value)
			taken = true
		}
	}
	if !taken {
		r.note(kind, 0, value)
	}
}

func (c *compiler) split(name syntax.Text, in *stream, declared syntax.Step) *step {
	labels := slices.Concat(declared.Split, declared.Switch)
	s := &splitter{typ: in.typ, firstOnly: declared.Kind == "switch"}
	p := c.newProgram(name, syntax.Tree{})
	h := &handler{program: p, run: s.run}
	p.sides = []*side{{in: in, onRecord: h}}
	if len(labels) == 0 || len(labels) > maxLabels {
		c.fail(declared.Position, fmt.Sprintf("a %s has from 1 to %d labels", declared.Kind, maxLabels), "for more, give a sink a 'topic_from'")
	}
	scope := c.scope(in)
	for i, label := range labels {
		var holds func(*expr.Frame) bool
		if c.validName(label.Name, stepName); label.Value.Value == "otherwise" && i < len(labels)-1 {
			c.fail(label.Value.Position, "otherwise must come last", "")
		} else if label.Value.Value != "otherwise" {
			if e := h.deciding(label.Value, scope, schema.Bool); e != nil {
				if holds = expr.Func[bool](e); s.firstOnly {
					scope = given(scope, e.IfFalse)
				}
			}
		}
		s.conditions = append(s.conditions, holds)
	}
	result, all := p.finish("split")
	if result == nil {
		return nil
	}
	// Selections are added as they are read. No task is set up before the whole file is compiled.
	result.selectLabels = func(names []string) *stream {
		var mask uint64
		for _, label := range names {
			mask |= 1 << slices.Index(labels.Names(), label)
			result.outputs[label].unread = ""
		}
		to := p.outlet(strings.Join(names, "+"), name.Position)
		if !slices.Contains(h.emitsTo, to) {
			h.emitsTo, s.selections = append(h.emitsTo, to), append(s.selections, selection{mask, to.number})
		}
		return newStream(to.tag.From(all), in.typ, in.key)
	}
	for _, label := range labels {
		open := func() *stream { return result.selectLabels([]string{label.Name.Value}) }
		result.outputs[label.Name.Value] = &output{at: label.Name.Position, open: open, unread: dropped}
	}
	return result
}

func (c *compiler) selection(name syntax.Text, s syntax.Step) *step {
	const message, hint = "select takes one or more labels from one split or switch", "write {from: SPLIT, select: [a, b]}"
	if len(s.From) != 1 || len(s.Select) == 0 || strings.Contains(s.From[0].Value, ".") {
		c.fail(s.Position, message, hint)
		return nil
	}
	from := c.step(s.From[0])
	if from == nil {
		return nil
	}
	if from.selectLabels == nil {
		c.fail(s.From[0].Position, message, hint)
		return nil
	}
	for _, label := range s.Select {
		if from.outputs[label.Value] == nil {
			c.fail(label.Position, fmt.Sprintf("%q has no label %q", s.From[0].Value, label.Value), suggest.For(label.Value, sortedKeys(from.outputs)))
			return nil
		}
	}
	return onlyOutput(name.Position, from.selectLabels(syntax.Values(s.Select)))
}
