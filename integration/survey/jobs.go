//go:build linux

package main

import (
	"encoding/json"
	"log"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/type/money"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/avro"
	"github.com/braid/braid/codecs/protobuf"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

// A plan fills in a job, in either form.
type plan struct {
	Job, In, Side, Out string
	// Size is the number of steps in a chain, or of records in a test.
	Size int
}

// Pairs is how many times a chain has its two steps.
func (p plan) Pairs() int { return p.Size / 2 }

// Shuffled has the numbers of a test's records, in an order that the job does not give.
func (p plan) Shuffled() []int { return rand.New(rand.NewPCG(1, 0)).Perm(p.Size) }

// planVariable makes this program run a Go job. It holds a plan as JSON.
const planVariable = "SURVEY_PLAN"

func runGoJob(encoded string) {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		log.Fatal(err)
	}
	braid.Main("survey", func(g *tp.Graph) { goJobs[p.Job](g, p) })
}

// wait is the timers' delay, the sessions' gap, the windows' slide and the join's interval.
const wait = 10 * time.Second

var events, results = codecs.JSON[event](), codecs.JSON[result]()

var goJobs = map[string]func(*tp.Graph, plan){
	"double": func(g *tp.Graph, p plan) { tp.Map(tp.Source(g, p.In, events), double).Sink(p.Out, events) },
	"csv": func(g *tp.Graph, p plan) {
		tp.Map(tp.Source(g, p.In, codecs.CSV[event]()), double).Sink(p.Out, codecs.CSV[event]())
	},
	"avro": func(g *tp.Graph, p plan) {
		tp.Map(tp.Source(g, p.In, avro.New[event]()), double).Sink(p.Out, avro.New[event]())
	},
	"protobuf": func(g *tp.Graph, p plan) {
		tp.Map(tp.Source(g, p.In, protobuf.New[*money.Money]()), func(m *money.Money) *money.Money {
			return &money.Money{CurrencyCode: m.CurrencyCode, Units: m.Units * 2, Nanos: m.Nanos}
		}).Sink(p.Out, protobuf.New[*money.Money]())
	},
	"chain": func(g *tp.Graph, p plan) {
		stream := tp.Source(g, p.In, events).Stream
		for i := range int64(p.Pairs()) {
			stream = tp.Map(stream, func(e event) event { e.Amount += i; return e }).Filter(func(e event) bool { return e.Amount >= i })
		}
		stream.Sink(p.Out, events)
	},
	"count": func(g *tp.Graph, p plan) {
		tp.KeyedProcess(tp.KeyBy(tp.Source(g, p.In, events), eventID), "work", count).Sink(p.Out, results)
	},
	"remember": func(g *tp.Graph, p plan) {
		tp.KeyedProcess(tp.KeyBy(tp.Source(g, p.In, events), eventID), "work", remember).Sink(p.Out, results)
	},
	"remind": func(g *tp.Graph, p plan) { tp.KeyedProcess(inTime(g, p.In), "work", remind).Sink(p.Out, results) },
	"sessions": func(g *tp.Graph, p plan) {
		merge := func(a, b int64) int64 { return a + b }
		window.AggregateMerging(inTime(g, p.In), "work", window.Sessions(wait), add, merge, summary).Sink(p.Out, results)
	},
	"sliding": func(g *tp.Graph, p plan) {
		window.Aggregate(inTime(g, p.In), "work", window.Sliding(time.Minute, wait), add, summary).Sink(p.Out, results)
	},
	"join": func(g *tp.Graph, p plan) {
		pair := func(left, right event) result { return result{left.ID, right.At, left.Amount + right.Amount} }
		window.Join(inTime(g, p.In), inTime(g, p.Side), "work", window.Within(wait), pair).Sink(p.Out, results)
	},
	"broadcast": func(g *tp.Graph, p plan) {
		tp.BroadcastProcess(tp.Source(g, p.In, events), tp.Broadcast(tp.Source(g, p.Side, events)), "work", lookUp).Sink(p.Out, results)
	},
}

func eventID(e event) string         { return e.ID }
func double(e event) event           { e.Amount *= 2; return e }
func add(total int64, e event) int64 { return total + e.Amount }

func summary(id string, span window.Span, total int64) result {
	return result{id, span.Start.UnixMilli(), total}
}

func inTime(g *tp.Graph, topic string) tp.Keyed[string, event] {
	return tp.KeyBy(tp.Source(g, topic, events).EventTimeFrom(func(e event) time.Time { return time.UnixMilli(e.At) }, time.Second, tp.Forever), eventID)
}

func count(op *tp.KeyedOp[string, result]) func(event) error {
	seen := tp.Value[int64](op, "seen")
	return func(e event) error {
		n, _ := seen.Get()
		seen.Set(n + 1)
		op.Emit(result{ID: e.ID, Total: n + 1})
		return nil
	}
}

func remember(op *tp.KeyedOp[string, result]) func(event) error {
	last := tp.Value[string](op, "last")
	return func(e event) error {
		note, _ := last.Get()
		op.Emit(result{ID: e.ID, Total: int64(len(note))})
		last.Set(e.Note)
		return nil
	}
}

func remind(op *tp.KeyedOp[string, result]) func(event) error {
	due := op.Timer("due", tp.EventTime, func(at time.Time) error {
		op.Emit(result{op.Key(), at.UnixMilli(), 1})
		return nil
	})
	return func(event) error {
		due.Set(op.Record().Time().Add(wait))
		return nil
	}
}

func lookUp(op *tp.Op[result]) (onEvent, onBonus func(event) error) {
	bonuses := tp.BroadcastMap[string, int64](op, "bonuses")
	onEvent = func(e event) error {
		bonus, _ := bonuses.Get(e.ID)
		op.Emit(result{e.ID, e.At, e.Amount + bonus})
		return nil
	}
	onBonus = func(e event) error {
		bonuses.Put(e.ID, e.Amount)
		return nil
	}
	return onEvent, onBonus
}
