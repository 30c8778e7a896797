package topology_test

import (
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

type graph struct {
	*tp.Graph
	in tp.SourceStream[string]
}

func plan(build func(graph)) (*tp.Plan, error) {
	g := new(tp.Graph)
	build(graph{g, tp.Source(g, "in", text)})
	return g.Plan()
}

// declaring is a graph with a keyed step that only declares things.
func declaring(declare func(*textOp)) func(graph) {
	return func(g graph) {
		tp.KeyedProcess(tp.Global(g.in), "step", func(op *textOp) func(string) error {
			declare(op)
			return always(op.Emit)
		})
	}
}

func ignoreBoth(*tp.Op[string]) (func(string) error, func(string) error) {
	ignore := func(string) error { return nil }
	return ignore, ignore
}

func TestMistakesInAGraph(t *testing.T) {
	for want, build := range map[string]func(graph){
		`two sources read "in"`:          func(g graph) { tp.Source(g.Graph, "in", number) },
		"would feed itself":              func(g graph) { g.in.Sink("in", text) },
		"a topic's name must be":         func(g graph) { g.in.Sink("no spaces", text) },
		"a sink has no topic":            func(g graph) { g.in.Sink("", text) },
		"topic pattern":                  func(g graph) { tp.SourceMatching(g.Graph, "(", text) },
		`two steps are named "x"`:        func(g graph) { g.in.Named("x").Sink("out", text).Named("x") },
		"a step with state needs a name": func(g graph) { tp.KeyedProcess(tp.Global(g.in), "", counting) },
		"of another graph":               func(g graph) { tp.Union(g.in, tp.Source(new(tp.Graph), "other", text)) },
		"quiet must be positive":         func(g graph) { g.in.EventTime(0, 0) },
		`step "out": CSV`:                func(g graph) { g.in.Sink("out", codecs.CSV[string]()) },
		`never binds the tag "t"`: func(g graph) {
			tp.NewTag[int]("t").From(tp.KeyedProcess(tp.Global(g.in), "count", counting)).Sink("out", number)
		},
		`two different tags are named "t"`: declaring(func(op *textOp) { tp.NewTag[int]("t").Bind(op); tp.NewTag[int]("t").Bind(op) }),
		"a name of its own":                declaring(func(op *textOp) { tp.Value[int](op, "x"); tp.List[int](op, "x") }),
		"cannot be stored":                 declaring(func(op *textOp) { tp.Value[secret](op, "x") }),
		"a codec for another type":         declaring(func(op *textOp) { tp.Value[int](op, "x", tp.StoredAs(text)) }),
		"a millisecond or more":            declaring(func(op *textOp) { tp.Value[int](op, "x", tp.ExpireAfter(0, tp.WallClock)) }),
		"only a step with a broadcast":     declaring(func(op *textOp) { tp.BroadcastMap[int, int](op, "x") }),
		"setup functions and broadcast":    declaring(func(op *textOp) { op.Emit("x") }),
		`"in" must state its event time`:   declaring(func(op *textOp) { op.Timer("x", tp.EventTime, nil) }),
		`step "step" failed: broken`: func(g graph) {
			side := tp.NewTag[int]("side")
			step := tp.Process(g.in, "step", func(op *tp.Op[int]) func(string) error {
				side.Bind(op)
				op.Require(errBroken)
				return nil
			})
			tp.FlatMap(side.From(step), func(int, func(int)) error { return nil })
		},
		"cannot go through a shuffle": func(g graph) {
			secrets := tp.Map(g.in, func(v string) secret { return secret{v} })
			tp.KeyedProcess(tp.Global(secrets), "step", func(*textOp) func(secret) error { return always(func(secret) {}) })
		},
		"every task would repeat its output": func(g graph) {
			tp.BroadcastProcess(tp.Source(g.Graph, "other", text), tp.Broadcast(g.in), "step", ignoreBoth)
			g.in.Sink("out", text)
		},
		"cannot be part of a broadcast side": func(g graph) {
			tp.BroadcastProcess(tp.Source(g.Graph, "other", text), tp.Broadcast(delay(g.in, "delay", 0)), "step", ignoreBoth)
		},
	} {
		_, err := plan(build)
		mentions(t, err, want)
	}
	_, err := new(tp.Graph).Plan()
	mentions(t, err, "no source")
}

func TestMistakesAreReportedTogether(t *testing.T) {
	_, err := plan(func(g graph) {
		g.in.Sink("in", text)
		delay(g.in, "delay", 0).Sink("a b", text)
	})
	mentions(t, err, "feed itself", "a topic's name", "must state its event time")
}

func TestAPlanWarnsOfBranchesThatNothingReads(t *testing.T) {
	p, err := plan(func(g graph) {
		split := tp.Split(g.in, notTick)
		split.Select(true)
		split.Select(false).Discard()
	})
	equal(t, err, nil)
	equal(t, p.Warnings, []string{"nothing reads split.true, so its records are dropped"})
}

func TestOnlySourcesThatMeetWaitForOneThatLoadsFirst(t *testing.T) {
	p, err := plan(func(g graph) {
		table := tp.Source(g.Graph, "table", text).LoadFirst(true)
		delay(tp.Union(g.in.EventTime(0, time.Second), table), "delay", 0) // the table needs no event time
		eager := tp.Source(g.Graph, "eager", text).LoadFirst(false)
		tp.BroadcastProcess(tp.Source(g.Graph, "apart", text), tp.Broadcast(eager), "step", ignoreBoth)
	})
	equal(t, err, nil)
	equal(t, p.OriginOf("in").WaitsFor, []*tp.Origin{p.OriginOf("table")})
	equal(t, len(p.OriginOf("table").WaitsFor)+len(p.OriginOf("apart").WaitsFor), 0)
}

func TestAPatternMatchesWholeNamesAndNoOutput(t *testing.T) {
	p, err := plan(func(g graph) { tp.SourceMatching(g.Graph, "in.*|x", text).Named("many").Sink("in-out", text) })
	equal(t, err, nil)
	equal(t, []string{p.OriginOf("in").Name, p.OriginOf("in-2").Name}, []string{"in", "many"})
	equal(t, []*tp.Origin{p.OriginOf("in-out"), p.OriginOf("bin"), p.OriginOf("xy")}, make([]*tp.Origin, 3))
}

func TestMermaidKeepsNamesAsText(t *testing.T) {
	p, err := plan(func(g graph) {
		tp.Split(g.in, func(v string) string { return v }).Named(`<b>"`).Select("#").Sink("out", text)
	})
	equal(t, err, nil)
	equal(t, p.Mermaid(), `flowchart LR
  n0(["in"])
  n1["#60;b#62;#34;: split"]
  n0 --> n1
  n2(["out"])
  n1 -->|"#35;"| n2
`)
}
