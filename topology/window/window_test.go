package window_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
	"github.com/braid/braid/topology/window"
)

const ms = time.Millisecond

var text = codecs.Text()

// start runs a job on one partition, so that its watermark is always just behind its latest record.
func start(t *testing.T, build func(*tp.Graph)) *topologytest.Job {
	t.Helper()
	return topologytest.StartWith(t, topologytest.Options{Partitions: 1}, build)
}

// source reads text, keyed by its first letter. A dot only moves time on.
func source(g *tp.Graph, topic string, disorder time.Duration) tp.Keyed[string, string] {
	in := tp.Source(g, topic, text).EventTime(disorder, tp.Forever).Filter(func(v string) bool { return v[0] != '.' })
	return tp.KeyBy(in, func(v string) string { return v[:1] })
}

// send takes records such as "a12": a key, and a time in milliseconds.
func send(j *topologytest.Job, topic, records string) {
	for record := range strings.FieldsSeq(records) {
		var at int64
		_, _ = fmt.Sscan(record[1:], &at)
		j.Send(topic, topologytest.Message{Value: []byte(record), Time: time.UnixMilli(at)})
	}
}

func concat(a, b string) string { return a + b }

func describe(_ string, span window.Span, records string) string {
	return fmt.Sprintf("%d-%d %s", span.Start.UnixMilli(), span.End.UnixMilli(), records)
}

func listing(windows window.Windows, disorder time.Duration) func(*tp.Graph) {
	return func(g *tp.Graph) {
		out := window.AggregateMerging(source(g, "in", disorder), "step", windows, concat, concat, describe)
		out.Sink("out", text)
		out.Late().Sink("late", text)
	}
}

func expectNothingStored(t *testing.T, j *topologytest.Job) {
	t.Helper()
	if n := j.Driver.Stored("step"); n != 1 {
		t.Errorf("%d entries are stored, want only the watermark", n)
	}
}

func TestWindows(t *testing.T) {
	for name, c := range map[string]struct {
		windows  window.Windows
		disorder time.Duration
		in       string
		out      []string
		late     string
	}{
		"tumbling": {window.Tumbling(10 * ms), 0, "a0 a9 a5 b10 a9 a19", []string{"0-10 a0a9a5", "10-20 a19", "10-20 b10"}, "a9"},
		"offset":   {window.Tumbling(10 * ms).Offset(3 * ms), 0, "a2 a3", []string{"-7-3 a2", "3-13 a3"}, ""},
		"sliding":  {window.Sliding(10*ms, 5*ms), 0, "a4 a5 .10 a6 a4", []string{"-5-5 a4", "0-10 a4a5", "5-15 a5a6"}, "a4"},
		"uneven":   {window.Sliding(10*ms, 4*ms), 0, "a9 a10", []string{"0-10 a9", "4-14 a9a10", "8-18 a9a10"}, ""},
		"lateness": {
			window.Tumbling(10 * ms).AllowLateness(5 * ms), 0, "a1 .14 a2 b3 .15 a4", []string{"0-10 a1", "0-10 a1a2", "0-10 b3"}, "a4",
		},
		"sessions that touch merge": {window.Sessions(5 * ms), 99 * ms, "a10 a15 a21 a5", []string{"5-20 a10a15a5", "21-26 a21"}, ""},
		"a record bridges sessions": {window.Sessions(5 * ms), 99 * ms, "a10 a20 b15 a15", []string{"15-20 b15", "10-25 a10a15a20"}, ""},
		"an old record joins an open session": {
			window.Sessions(5 * ms), 0, "a10 a14 a18 a6 b6", []string{"6-23 a10a14a18a6"}, "b6",
		},
		"a session that has fired grows": {
			window.Sessions(5 * ms).AllowLateness(10 * ms), 0, "a10 .18 a11 a16 .25 a1", []string{"10-15 a10", "10-16 a10a11", "10-21 a10a11a16"}, "a1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := start(t, listing(c.windows, c.disorder))
			for record := range strings.FieldsSeq(c.in) {
				send(j, "in", record)
				j.Restart()
			}
			send(j, "in", ".1000")
			j.Expect("out", c.out...)
			j.Expect("late", strings.Fields(c.late)...)
			expectNothingStored(t, j)
		})
	}
}

func TestADrainFiresOnceAndLeavesNothing(t *testing.T) {
	j := start(t, listing(window.Tumbling(10*ms).AllowLateness(time.Hour), 0))
	send(j, "in", "a1 a11")
	j.Drain()
	j.Restart()
	j.Drain()
	j.ExpectKeyed("out", "a=0-10 a1", "a=10-20 a11")
	expectNothingStored(t, j)
}

func TestALateFiringHasTheWindowsKeyAndTime(t *testing.T) {
	j := start(t, func(g *tp.Graph) {
		out := window.Aggregate(source(g, "in", 0), "step", window.Tumbling(10*ms).AllowLateness(10*ms), concat, describe)
		tp.Process(out, "times", func(op *tp.Op[int64]) func(string) error {
			return func(string) error { op.Emit(op.Record().Time().UnixMilli()); return nil }
		}).Sink("out", codecs.Number[int64]())
	})
	send(j, "in", "a1 .10 a2 .20 a3")
	j.ExpectKeyed("out", "a=9", "a=9")
	j.ExpectDeadLetters("step: late") // as nothing reads the late output
}

func TestARejectionLeavesNothingBehind(t *testing.T) {
	j := start(t, func(g *tp.Graph) {
		window.Process(source(g, "in", 99*ms), "step", window.Sliding(10*ms, 5*ms), func(op *tp.KeyedOp[string, string]) window.Fold[string, string] {
			return window.Fold[string, string]{
				Add: func(acc, v string) (string, error) {
					if acc != "" {
						return "", tp.Rejectf("full")
					}
					return v, nil
				},
				Result: func(span window.Span, acc string) error {
					if span.Start.UnixMilli() < 0 {
						return tp.Rejectf("too early")
					}
					op.Emit(describe("", span, acc))
					return nil
				},
			}
		}, tp.StoredAs(text)).Sink("out", text)
	})
	send(j, "in", "a1 a6 .1000") // the later of a6's two windows would have taken it
	j.Expect("out", "0-10 a1")
	j.ExpectDeadLetters("step: rejected", "step: rejected")
	expectNothingStored(t, j)
}

func TestAbsurdWindowsAreRefused(t *testing.T) {
	for want, windows := range map[string]window.Windows{
		"above zero":           window.Tumbling(0),
		"must not be negative": window.Tumbling(ms).AllowLateness(-ms),
		"drop the records":     window.Sliding(ms, 2*ms),
		"the limit is":         window.Sliding(24*time.Hour, ms),
		"whole number":         window.Tumbling(60),
		"offset must be":       window.Tumbling(ms).Offset(-ms),
		"have no offset":       window.Sessions(time.Second).Offset(ms),
		"function that merges": window.Sessions(ms),
	} {
		g := new(tp.Graph)
		window.Aggregate(source(g, "in", 0), "step", windows, concat, describe)
		if _, err := g.Plan(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
