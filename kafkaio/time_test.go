package kafkaio_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

// While the input is quiet, each step's time follows the wall clock. The last one's must not overtake
// the results of the first, though the step between them has no timers to wait for.
func TestWindowResultsAreNotLateTwoStepsOn(t *testing.T) {
	run(t, func(b *bed) {
		const windows = 20
		b.job = func(g *tp.Graph) {
			byValue := func(s tp.Stream[string], salt string) tp.Keyed[string, string] {
				return tp.KeyBy(s, func(v string) string { return salt + v })
			}
			last := func(in tp.Keyed[string, string], name string) tp.Stream[string] {
				return window.Aggregate(in, name, window.Tumbling(100*time.Millisecond),
					func(_, v string) string { return v }, func(_ string, _ window.Span, v string) string { return v }).Stream
			}
			first := last(byValue(tp.Source(g, "in", text).EventTime(time.Second, time.Millisecond).Stream, ""), "first")
			between := tp.KeyedProcess(byValue(first, "a"), "between", func(op *tp.KeyedOp[string, string]) func(string) error {
				return func(v string) error { op.Emit(v); return nil }
			})
			last(byValue(between.Stream, "b"), "last").Sink("out", text)
		}
		for i := range windows {
			b.Write(&kgo.Record{Topic: "in", Value: fmt.Append(nil, i), Timestamp: time.Now().Add(time.Duration(i) * 100 * time.Millisecond)})
		}
		b.start(kafkaio.Settings{}).SetLatency(func() time.Duration { return 20 * time.Millisecond })
		b.eventually("every window has closed", func() bool { return len(b.Read("out"))+len(b.Read(deadLetters)) >= windows })
		b.holds(deadLetters)
	})
}

func TestAWallClockTimersOutputIsNotLateDownstream(t *testing.T) {
	run(t, func(b *bed) {
		const timers = 10
		b.job = func(g *tp.Graph) {
			byValue := func(s tp.Stream[string], salt string) tp.Keyed[string, string] {
				return tp.KeyBy(s, func(v string) string { return salt + v })
			}
			in := tp.Source(g, "in", text).EventTime(time.Second, time.Millisecond)
			rung := tp.KeyedProcess(byValue(in.Stream, ""), "ring", func(op *tp.KeyedOp[string, string]) func(string) error {
				bell := op.Timer("bell", tp.WallClock, func(time.Time) error { op.Emit(op.Key()); return nil })
				return func(v string) error {
					bell.Set(op.Now().Add(time.Second + time.Duration(len(v))*50*time.Millisecond))
					return nil
				}
			})
			tp.KeyedProcess(byValue(rung.Stream, "x"), "judge", func(op *tp.KeyedOp[string, string]) func(string) error {
				return func(string) error {
					op.Emit(strconv.FormatBool(op.Record().Time().After(op.Watermark())))
					return nil
				}
			}).Sink("out", text)
		}
		var onTime []string
		for i := range timers {
			b.Write(&kgo.Record{Topic: "in", Value: []byte(strings.Repeat("k", i+1))})
			onTime = append(onTime, "true")
		}
		b.start(kafkaio.Settings{}).SetLatency(func() time.Duration { return 10 * time.Millisecond })
		b.eventually("every timer has fired", func() bool { return len(b.Read("out")) >= timers })
		b.holds("out", onTime...)
	})
}
