package compile

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
)

// A stream is a graph's stream with the types that a job file gives it.
type stream struct {
	tp.Stream[any]
	typ *schema.Type
	// key is how expressions read record.key.
	key Format
}

func newStream(s tp.Stream[any], t *schema.Type, key Format) *stream {
	return &stream{s.CarriedBy(codecs.BinaryOf(t.Go)), t, key}
}

// commonKey is the format that reads the keys of both: bytes, if they differ.
func commonKey(a, b Format) Format {
	if a.Type == nil || reflect.DeepEqual(a.Codec, b.Codec) {
		return b
	}
	return textOf(schema.Bytes)
}

// A step is a source or a step as others read it.
type step struct {
	// outputs has the main one under "".
	outputs map[string]*output
	// selectLabels is a split's.
	selectLabels func(labels []string) *stream
}

// An output joins the graph only once something reads it, as that changes what some steps do.
type output struct {
	at     syntax.Position
	open   func() *stream
	opened *stream
	// unread is what becomes of the records if nothing reads them. Empty means that none are lost.
	unread string
}

const dropped = "its records are dropped"

func (o *output) stream() *stream {
	if o.opened == nil {
		o.opened = o.open()
	}
	return o.opened
}

func outputOf(at syntax.Position, s *stream) *output {
	return &output{at: at, open: func() *stream { return s }, unread: dropped}
}

func onlyOutput(at syntax.Position, s *stream) *step {
	if s == nil {
		return nil
	}
	return &step{outputs: map[string]*output{"": outputOf(at, s)}}
}

// step compiles the step of that name, if that is not done yet, so that a file's order is free.
func (c *compiler) step(name syntax.Text) *step {
	if s, done := c.steps[name.Value]; done {
		return s
	}
	definition, declared := c.file.Steps.Find(name.Value)
	_, isSource := c.file.Sources.Find(name.Value)
	mark := "step " + name.Value
	switch {
	case isSource:
		return nil
	case !declared:
		c.fail(name.Position, fmt.Sprintf("there is no source or step %q", name.Value),
			suggest.For(name.Value, append(c.file.Sources.Names(), c.file.Steps.Names()...)))
		return nil
	case c.underway[mark]:
		c.fail(name.Position, fmt.Sprintf("reading %q here makes a loop", name.Value), "a step cannot read its own output, even through others")
		return nil
	}
	c.underway[mark] = true
	var s *step
	if definition.Given() && !definition.Broken {
		s = c.compileStep(syntax.Text{Position: c.places[name.Value], Value: name.Value}, definition)
	}
	c.steps[name.Value] = s
	return s
}

// stream finds the stream written as step or step.branch.
func (c *compiler) stream(reference syntax.Text) *stream {
	if !reference.Given() {
		return nil
	}
	name, branch, _ := strings.Cut(reference.Value, ".")
	s := c.step(reference.Slice(0, len(name)))
	if s == nil {
		return nil
	}
	if o := s.outputs[branch]; o != nil {
		return o.stream()
	}
	var choices []string
	for other := range s.outputs {
		choices = append(choices, branchName(name, other))
	}
	message := fmt.Sprintf("%q has no output %q", name, branch)
	if branch == "" {
		message = fmt.Sprintf("%q has no main output", name)
	}
	c.fail(reference.Position, message, suggest.For(reference.Value, choices))
	return nil
}

func branchName(step, branch string) string { return strings.TrimSuffix(step+"."+branch, ".") }

// input finds what a step reads, and unites it if that is several streams.
func (c *compiler) input(reader syntax.Text, from []syntax.Text) *stream {
	if len(from) == 1 {
		return c.stream(from[0])
	}
	return c.union(c.spareName(reader.Value+"-input", reader.Position), reader.Position, from)
}

func (c *compiler) union(name string, at syntax.Position, from []syntax.Text) *stream {
	if len(from) == 0 {
		c.fail(at, "this reads nothing", "name a source or step under 'from'")
		return nil
	}
	var first *stream
	var inputs []tp.Input[any]
	var key Format
	for _, reference := range from {
		switch s := c.stream(reference); {
		case s == nil:
		case first != nil && !s.typ.Same(first.typ):
			c.fail(reference.Position, fmt.Sprintf("this stream has %s, but the first has %s", s.typ.Outline(), first.typ.Outline()),
				"map both to one type, or use connect for two types")
		default:
			if first == nil {
				first = s
			}
			inputs, key = append(inputs, s.Stream), commonKey(key, s.key)
		}
	}
	if len(inputs) < len(from) {
		return nil
	}
	return newStream(tp.Union(inputs[0], inputs[1:]...).Named(name), first.typ, key)
}

func (c *compiler) warnOfUnread() {
	for _, name := range sortedKeys(c.steps) {
		outputs := c.steps[name].outputs
		for _, branch := range sortedKeys(outputs) {
			if o := outputs[branch]; o.opened == nil && o.unread != "" {
				c.Warnings.Add(o.at, fmt.Sprintf("nothing reads %s, so %s", branchName(name, branch), o.unread), "give it to a step or a sink")
				o.stream().Discard()
			}
		}
	}
}
