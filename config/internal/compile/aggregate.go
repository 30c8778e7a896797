package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

// An aggregate keeps one or two fields in a window's accumulator. A record is added by making
// an accumulator of it alone, and merging that. In the expressions, # stands for the first field
// and $ for the second, of the accumulators named so_far and next.
type aggregate struct {
	takes  []*schema.Type // nil for any type
	merge  string
	result string
	// The second field, if there is one: its value for one record, and its merge.
	second, mergeSecond string
}

var (
	numbers = []*schema.Type{schema.Int, schema.Double, schema.Decimal}
	ordered = append([]*schema.Type{schema.String, schema.Timestamp}, numbers...)
)

var aggregates = map[string]aggregate{
	"count": {merge: "so_far.# + next.#"},
	"sum":   {takes: numbers, merge: "so_far.# + next.#"},
	"min":   {takes: ordered, merge: "next.# < so_far.# ? next.# : so_far.#"},
	"max":   {takes: ordered, merge: "next.# > so_far.# ? next.# : so_far.#"},
	"mean":  {takes: numbers, merge: "so_far.# + next.#", second: "1", mergeSecond: "so_far.$ + next.$", result: "so_far.# / TYPE(so_far.$)"},
	"first": {merge: "next.$ < so_far.$ ? next.# : so_far.#", second: "record.time", mergeSecond: "next.$ < so_far.$ ? next.$ : so_far.$"},
	"last":  {merge: "next.$ < so_far.$ ? so_far.# : next.#", second: "record.time", mergeSecond: "next.$ < so_far.$ ? so_far.$ : next.$"},
}

var aggregateCall = regexp.MustCompile(`(?s)^\s*(\w+)\s*\((.*)\)\s*$`)

// An aggregation is a window step's aggregates together.
type aggregation struct {
	accumulator         *schema.Type
	one, merged, result *expr.Expr
}

// A formula is a field of the accumulator or the result, as an expression of Braid's own.
type formula struct {
	at           syntax.Position
	name, source string
}

func (c *compiler) aggregates(declared syntax.Named[syntax.Text], scope expr.Scope, key *expr.Expr) *aggregation {
	var one []expr.Field
	var merges, results []formula
	before := len(c.problems)
	for _, entry := range declared {
		function, argument := c.aggregateCall(entry, scope)
		if argument == nil {
			continue
		}
		// The function is part of each field's name, so that an edit of it is not read as the same state.
		a, at, first, second := aggregates[function], entry.Value.Position, function+"_"+entry.Name.Value, function+"2_"+entry.Name.Value
		fill := strings.NewReplacer("#", first, "$", second, "TYPE", argument.Type().Name).Replace
		one, merges = append(one, expr.Field{Name: first, Value: argument}), append(merges, formula{at, first, fill(a.merge)})
		if a.second != "" {
			e := c.expression(syntax.Text{Position: at, Value: a.second}, expr.Scope{Variables: recordVariables}, nil)
			one, merges = append(one, expr.Field{Name: second, Value: e}), append(merges, formula{at, second, fill(a.mergeSecond)})
		}
		results = append(results, formula{at, entry.Name.Value, fill(cmp.Or(a.result, "so_far.#"))})
	}
	if len(c.problems) > before || len(one) == 0 || !c.fits(declared[0].Name.Position, expr.Layout(one)) {
		return nil
	}
	plan := &aggregation{one: expr.Record(one)}
	plan.accumulator = plan.one.Type()
	own := expr.Scope{Variables: windowVariables(plan.accumulator, key)}
	at := declared[0].Name.Position
	bounds := []formula{{at, "key", "key"}, {at, "start", "start"}, {at, "end", "end"}}
	if key == nil {
		bounds = bounds[1:]
	}
	plan.merged, plan.result = c.formulas(merges, own), c.formulas(append(bounds, results...), own)
	return plan
}

func (c *compiler) formulas(formulas []formula, scope expr.Scope) *expr.Expr {
	var tree syntax.Tree
	for _, f := range formulas {
		name, source := syntax.Text{Position: f.at, Value: f.name}, syntax.Text{Position: f.at, Value: f.source}
		tree.Position, tree.Fields = f.at, append(tree.Fields, syntax.Entry[syntax.Tree]{Name: name, Value: syntax.Tree{Text: source}})
	}
	return c.built(tree, scope, nil)
}

// aggregateCall reads function(argument).
func (c *compiler) aggregateCall(entry syntax.Entry[syntax.Text], scope expr.Scope) (function string, argument *expr.Expr) {
	text := entry.Value
	if slices.Contains([]string{"key", "start", "end"}, entry.Name.Value) {
		c.fail(entry.Name.Position, fmt.Sprintf("every window's result has the field %q already", entry.Name.Value), "choose another name")
	}
	parts := aggregateCall.FindStringSubmatchIndex(text.Value)
	if !c.validName(entry.Name, identifier) || parts == nil {
		c.fail(text.Position, "this is not an aggregate", "write count(), or sum, min, max, mean, first or last of an expression, as in max(temperature)")
		return "", nil
	}
	function, source := text.Value[parts[2]:parts[3]], text.Slice(parts[4], parts[5])
	a, known := aggregates[function]
	switch empty := strings.TrimSpace(source.Value) == ""; {
	case !known:
		c.fail(text.Position, fmt.Sprintf("there is no aggregate %q", function), suggest.For(function, sortedKeys(aggregates)))
		return "", nil
	case empty != (function == "count"):
		c.fail(text.Position, "count() takes nothing, and the other aggregates take one expression", "to count some records, write sum(condition ? 1 : 0)")
		return "", nil
	case empty:
		source.Value = "1"
	}
	argument = c.value(syntax.Tree{Text: source}, scope, nil)
	switch {
	case argument == nil:
	case a.takes != nil && !slices.Contains(a.takes, argument.Type()):
		c.fail(source.Position, fmt.Sprintf("%s() does not work on %s", function, argument.Type()), "give it a number; an optional one needs x.orValue(...)")
		return "", nil
	case function == "mean" && argument.Type() == schema.Int:
		argument, _ = argument.As(schema.Double)
	}
	return function, argument
}

func windowVariables(accumulator *schema.Type, key *expr.Expr) map[string]expr.Variable {
	return map[string]expr.Variable{
		"key":    stepKey(key != nil && key.Type() == schema.Int),
		"so_far": {Type: accumulator, Read: func(f *expr.Frame) expr.Ref { return runnerOf(f).soFar }},
		"next":   {Type: accumulator, Read: func(f *expr.Frame) expr.Ref { return runnerOf(f).next }},
		"start":  variable(schema.Timestamp, func(r *runner) time.Time { return r.span.Start }),
		"end":    variable(schema.Timestamp, func(r *runner) time.Time { return r.span.End }),
	}
}

// fold sets the aggregation up in one task.
func (a *aggregation) fold(op *tp.KeyedOp[string, any], inPlace bool) window.Fold[any, any] {
	r, t := newRunner(op.Op), a.accumulator
	r.keyed = op
	one, merged, result := a.one.Fill(), a.merged.Fill(), a.result.Ref()
	single, scratch := t.New(), t.New()
	merge := func(soFar, next, into expr.Ref) (any, error) {
		r.soFar, r.next = soFar, next
		merged(&r.frame, into)
		return t.Box(into), rejection(r.frame.Err())
	}
	return window.Fold[any, any]{
		Add: func(acc, v any) (any, error) {
			if r.frame.Value = codecs.Unbox(v); acc == nil {
				first := t.New()
				one(&r.frame, first)
				return t.Box(first), rejection(r.frame.Err())
			}
			if one(&r.frame, single); !inPlace {
				return merge(codecs.Unbox(acc), single, t.New())
			}
			_, err := merge(codecs.Unbox(acc), single, scratch)
			if err == nil {
				t.Copy(codecs.Unbox(acc), scratch)
			}
			return acc, err
		},
		Merge: func(earlier, later any) (any, error) {
			return merge(codecs.Unbox(earlier), codecs.Unbox(later), t.New())
		},
		Result: func(span window.Span, acc any) error {
			r.soFar, r.span = codecs.Unbox(acc), span
			p := result(&r.frame)
			if !r.frame.Failed() {
				op.Emit(a.result.Type().Box(p))
			}
			return rejection(r.frame.Err())
		},
	}
}
