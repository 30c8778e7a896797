package topology_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
	"github.com/braid/braid/topology/wire"
)

var errBroken = errors.New("broken")

func TestADeadLetterHoldsTheRecordAndTheNextGoesOn(t *testing.T) {
	run(t, func(g *tp.Graph) { tp.Source(g, "in", number).Sink("out", number) }, func(t *testing.T, j *job) {
		bad := at(77, 1, "two")
		bad.Key, bad.Headers = []byte("k"), []tp.Header{{Key: "braid.step", Value: []byte("the record's own")}}
		j.Send("in", at(1, 1, "1"), bad, at(1, 1, "3"))
		j.Expect("out", "1", "3")

		l := j.Driver.DeadLetters()[0]
		equal(t, l.Record, wire.Record{
			Topic: "in", Partition: 1, Offset: 1, Timestamp: 77, Key: bad.Key, Value: bad.Value, Headers: wire.AppendHeaders(nil, bad.Headers),
		})
		equal(t, []string{l.Step, l.Cause, string(l.Encoding)}, []string{"in", "undecodable", "original"})
		equal(t, count(j, "in", tp.Undecodable), 1)
		equal(t, count(j, "in", tp.Failed), 1)
	})
}

func TestOtherBranchesKeepARecordAndAReplayEntersAtTheStep(t *testing.T) {
	type wrapped struct{ Word string }
	var mended bool
	run(t, func(g *tp.Graph) {
		mended = false
		in := tp.Source(g, "in", text)
		in.Sink("copy", text)
		made := tp.Map(in, func(v string) wrapped { return wrapped{v} }).WithKey(func(wrapped) string { return "new" })
		both := tp.ConnectKeyed(tp.Global(tp.Source(g, "unused", number)), tp.Global(made))
		tp.KeyedCoProcess(both, "picky", func(op *textOp) (func(int) error, func(wrapped) error) {
			return always(func(int) { op.Emit("wrong side") }), func(w wrapped) error {
				if op.SetKey("newer"); !mended {
					return tp.Rejectf("not yet")
				}
				op.Emit(w.Word)
				return nil
			}
		}).Sink("out", text)
	}, func(t *testing.T, j *job) {
		j.Send("in", keyed("old", "x"))
		j.Expect("copy", "x")
		letters := j.Driver.DeadLetters()
		equal(t, fmt.Sprintf("%s %s=%s", letters[0].Reason, letters[0].Key, letters[0].Value), `not yet new={"Word":"x"}`)

		equal(t, j.Driver.Replay(letters...), nil)
		letters, mended = j.Driver.DeadLetters(), true
		equal(t, j.Driver.Replay(letters...), nil)
		j.ExpectKeyed("out", "newer=x")
		j.Expect("copy")
	})
}

func TestAValueThatJSONCannotHoldIsStillReplayedWhole(t *testing.T) {
	var mended bool
	run(t, func(g *tp.Graph) {
		mended = false
		infinite := tp.Map(tp.Source(g, "in", number), math.Inf)
		tp.TryMap(infinite, func(_ context.Context, f float64) (string, error) {
			if !mended {
				return "", tp.Reject(errBroken)
			}
			return fmt.Sprint(f), nil
		}).Sink("out", text)
	}, func(t *testing.T, j *job) {
		j.SendText("in", "-1")
		letters := j.Driver.DeadLetters()
		equal(t, letters[0].Encoding, wire.AsCarried)
		mended = true
		equal(t, j.Driver.Replay(letters...), nil)
		j.Expect("out", "-Inf")
	})
}

func TestALetterThatCannotBeReplayedStaysALetter(t *testing.T) {
	run(t, func(g *tp.Graph) { tp.Source(g, "in", number).Sink("out", number) }, func(t *testing.T, j *job) {
		entry := wire.Entry{Record: wire.Record{Topic: "gone", Value: []byte(`"text"`)}}
		equal(t, j.Driver.Replay(
			&wire.Letter{Entry: entry, Step: "gone", Cause: "rejected", Encoding: wire.AsOriginal, Broadcast: true},
			&wire.Letter{Entry: entry, Step: "out", Cause: "rejected", Encoding: wire.Omitted},
			&wire.Letter{Entry: entry, Step: "out", Encoding: wire.AsOriginal},
			&wire.Letter{Entry: entry, Step: "out", Encoding: wire.AsJSON},
		), nil)
		j.ExpectDeadLetters("gone: rejected", "out: rejected", "out: undecodable", "out: undecodable")
		j.Expect("out")
	})
}

func TestALetterFromASourceOfAnotherRunTimeTypeStaysALetter(t *testing.T) {
	word, whole := reflect.TypeFor[string](), reflect.TypeFor[int64]()
	run(t, func(g *tp.Graph) {
		tp.Source(g, "before", codecs.TextOf(whole)).Discard()
		in := tp.Source(g, "now", codecs.TextOf(word)).CarriedBy(codecs.BinaryOf(word))
		tp.Map(in, func(v any) string { return *v.(*string) }).Named("edited").Sink("out", text)
	}, func(t *testing.T, j *job) {
		for _, topic := range []string{"before", "now"} {
			entry := wire.Entry{Record: wire.Record{Topic: topic, Value: []byte("1")}}
			equal(t, j.Driver.Replay(&wire.Letter{Entry: entry, Step: "edited", Encoding: wire.AsOriginal}), nil)
		}
		j.ExpectDeadLetters("edited: undecodable")
		j.Expect("out", "1")
	})
}

func TestWhatASinkCannotWriteIsADeadLetter(t *testing.T) {
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		tp.Map(in, func(string) float64 { return math.NaN() }).Sink("json", codecs.JSON[float64]())
		in.SinkTo(func(_ tp.Record, v string) (string, error) { return v, nil }, text).Named("computed")
	}, func(_ *testing.T, j *job) {
		j.SendText("in", "no spaces", "in", "fine")
		j.ExpectDeadLetters("json: unwritable", "computed: unwritable", "json: unwritable", "computed: unwritable", "json: unwritable")
		j.Expect("fine", "fine")
	})
}

// flaky is a codec whose registry is away for some calls.
type flaky struct {
	codecs.Codec[string]
	outages *int
}

func (f flaky) Decode(data []byte, into *string) error {
	if *f.outages--; *f.outages >= 0 {
		return codecs.ErrUnavailable
	}
	return f.Codec.Decode(data, into)
}

func TestARetryKeepsTheOrderAndMakesNoLetter(t *testing.T) {
	run(t, func(g *tp.Graph) {
		calls := 0
		tp.TryMap(tp.Source(g, "in", flaky{text, new(5)}), func(_ context.Context, v string) (string, error) {
			if calls++; calls%3 != 0 {
				return "", tp.Retry(errBroken)
			}
			return fmt.Sprint(v, calls), nil
		}).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		j.Send("in", at(1, 0, "a"), at(1, 0, "b"))
		j.Expect("out", "a3", "b6")
	})
}

func TestWhatStopsTheJobNamesTheStepAndTheRecord(t *testing.T) {
	for name, c := range map[string]struct {
		do   func(*textOp, *tp.ValueState[int]) error
		says string
	}{
		"error":              {func(*textOp, *tp.ValueState[int]) error { return errBroken }, "broken"},
		"panic":              {func(*textOp, *tp.ValueState[int]) error { panic("ouch") }, "panic: ouch"},
		"panic after emit":   {func(op *textOp, _ *tp.ValueState[int]) error { op.Emit("x"); panic("ouch") }, "errors_test.go"},
		"reject after emit":  {func(op *textOp, _ *tp.ValueState[int]) error { op.Emit("x"); return tp.Reject(errBroken) }, "check first"},
		"reject after write": {func(_ *textOp, v *tp.ValueState[int]) error { v.Set(1); return tp.Reject(errBroken) }, "check first"},
		"retry after write":  {func(_ *textOp, v *tp.ValueState[int]) error { v.Clear(); return tp.Retry(errBroken) }, "check first"},
		"late declaration":   {func(op *textOp, _ *tp.ValueState[int]) error { tp.Value[int](op, "w"); return nil }, "setup function"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(g *tp.Graph) {
				tp.KeyedProcess(byInitial(tp.Source(g, "in", text).Filter(notTick)), "step", func(op *textOp) func(string) error {
					value := tp.Value[int](op, "v")
					return func(string) error { return c.do(op, value) }
				}).Sink("out", text)
			}, func(t *testing.T, j *job) {
				mentions(t, stops(t, j, "in", at(1, 2, "tick"), at(1, 2, "a")), `step "step" failed on topic in, partition 2, offset 1`, c.says)
				equal(t, j.Driver.Stored("step"), 0)
			})
		})
	}
}

func TestRecoveringDoesNotHideALaterStepsFailure(t *testing.T) {
	run(t, func(g *tp.Graph) {
		guarded := tp.FlatMap(tp.Source(g, "in", text), func(v string, emit func(string)) error {
			defer func() { _ = recover() }()
			emit(v)
			return nil
		})
		tp.TryMap(guarded, func(context.Context, string) (string, error) { return "", errBroken }).Sink("out", text)
	}, func(t *testing.T, j *job) {
		if failure := stops(t, j, "in", keyed("k", "v")); !errors.Is(failure, errBroken) {
			t.Errorf("got %v", failure)
		}
	})
}

func TestACallThatWasCutShortBlamesNoRecord(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	j := topologytest.StartWith(t, topologytest.Options{Context: ctx}, func(g *tp.Graph) {
		tp.TryMap(tp.Source(g, "in", text), func(ctx context.Context, _ string) (string, error) {
			return "", tp.Reject(ctx.Err())
		}).Sink("out", text)
	})
	mentions(t, stops(t, j, "in", keyed("k", "v")), "canceled")
}

func TestATimerMayClearItsStateAndReject(t *testing.T) {
	run(t, commanded(func(op *textOp) func(string, string) {
		value := tp.Value[int](op, "value")
		timer := op.Timer("timer", tp.WallClock, func(time.Time) error {
			value.Clear()
			return tp.Rejectf("%s", strings.Repeat("é", 5000))
		})
		return func(string, string) {
			value.Set(1)
			timer.Set(op.Now())
		}
	}), func(t *testing.T, j *job) {
		j.SendText("in", "a set")
		l := j.Driver.DeadLetters()[0]
		equal(t, []string{string(l.Key), string(l.Encoding), l.Reason}, []string{"a", "omitted", strings.Repeat("é", 1000)})
		equal(t, j.Driver.Stored("step"), 0)
	})
}

func TestALetterOfAnUnnamedStepIsNotReplayedIntoOtherSteps(t *testing.T) {
	picky := func(maps int, name string, mended bool) *topologytest.Driver {
		g := new(tp.Graph)
		s := tp.Source(g, "in", text).Stream
		for range maps {
			s = tp.Map(s, strings.ToUpper)
		}
		tp.TryMap(s, func(_ context.Context, v string) (string, error) {
			if !mended {
				return "", tp.Reject(errBroken)
			}
			return v, nil
		}).Named(name).Sink("out", text)
		d, err := topologytest.New(g, topologytest.Options{})
		equal(t, err, nil)
		return d
	}
	before := picky(0, "", false)
	equal(t, errors.Join(before.Send("in", keyed("k", "x")), before.Run()), nil)
	letters := before.DeadLetters()

	edited := picky(1, "", true)
	equal(t, edited.Replay(letters...), nil)
	equal(t, len(edited.Read("out")), 0)

	named := picky(1, "map", true)
	equal(t, named.Replay(edited.DeadLetters()...), nil)
	equal(t, named.ReadText("out"), []string{"x"})
}
