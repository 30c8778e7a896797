package topology_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/window"
	"github.com/braid/braid/topology/wire"
)

// Stored data outlives the version that wrote it. Add samples for a new format; never change these.
var (
	stateFormat1 = map[string]string{
		"\x06map\x02a\x7f\xff\xff\xff\xff\xff\xff\xfd": "\x00\x00\x00\x00\x00\x00\x00\xe0?",
		"\blist\x02a\x80\x00\x00\x00\x00\x00\x00\x00":  "\x00\x02ab",
		"\ntimer\x80\x00\x00\x00\x00\x00\x01\xf4a":     "\x00",
		"\nvaluea":         "\x98\x11\x96\xeb\xa0\x02\x03tag\xb8j\xe0\x02ab\x00",
		"\x14/watermark":   "\x00\xc6\x01",
		"\x16list/lengtha": "\x00\x02",
		"\x18value/expiry\x80\x00\x00\x00\x00\x00\x04La": "\x00",
	}
	windowFormat1 = map[string]string{
		"\x14/watermark": "\x00\xc6\x01",
		"\x16window ends\x80\x00\x00\x00\x00\x00\x03\xe7a":                     "\x00",
		"<windows of 1s every 1s from 0s\x02a\x80\x00\x00\x00\x00\x00\x03\xe7": "\x00\x02ab",
	}
)

const markFormat1 = `{"positions":[{"topic":"in","partition":2,"offset":7,"latest":1000}],` +
	`"steps":{"step":{"watermark":999,"next_timer":9223372036854775807,"seen":{"in":7}}}}`

func everyKindOfState(g *tp.Graph) {
	in := byInitial(tp.Source(g, "in", text).EventTime(0, tp.Forever))
	tp.KeyedProcess(in, "step", func(op *textOp) func(string) error {
		value := tp.Value[item](op, "value", tp.ExpireAfter(time.Second, tp.EventTime))
		list, elements := tp.List[string](op, "list"), tp.MapOf[int, float64](op, "map")
		timer := op.Timer("timer", tp.EventTime, always(func(time.Time) {
			v, _ := value.Get()
			op.Emit(fmt.Sprint(v, slices.Collect(list.All()), listing(elements.All()), " ", op.Watermark().UnixMilli()))
		}))
		return always(func(v string) {
			value.Set(item{v, []string{"tag"}})
			list.Append(v)
			elements.Put(-3, 0.5)
			timer.Set(time.UnixMilli(500))
		})
	}).Sink("out", text)
}

func windowed(g *tp.Graph) {
	window.Aggregate(byInitial(tp.Source(g, "in", text).EventTime(0, tp.Forever)), "step", window.Tumbling(time.Second),
		func(all, v string) string { return all + v },
		func(_ string, _ window.Span, all string) string { return all }).Sink("out", text)
}

// A recordingHost keeps the values that its task writes, and the causes of its dead letters.
type recordingHost struct {
	bareHost
	values []string
}

func (h *recordingHost) Output(string) (tp.Output, error) { return h, nil }

func (h *recordingHost) Write(r *wire.Record, _ tp.Partitioner) error {
	h.values = append(h.values, string(r.Value))
	return nil
}

func (h *recordingHost) DeadLetter(l *wire.Letter) error {
	h.values = append(h.values, l.Cause)
	return nil
}

func advance(t *testing.T, task *tp.Task, watermark int64) {
	t.Helper()
	task.Apply(progress.Frontiers{"step": {Watermark: watermark}})
	done, err := task.Advance(0)
	equal(t, []any{done, err, task.Flush()}, []any{true, nil, nil})
}

func restored(entries map[string]string) *recordingHost {
	host := new(recordingHost)
	for key, value := range entries {
		_ = host.store.Put([]byte(key), []byte(value))
	}
	return host
}

func TestStoredStateOpens(t *testing.T) {
	host := restored(stateFormat1)
	advance(t, bareTask(t, host, everyKindOfState), 600)
	equal(t, host.values, []string{"{ab [tag]} [ab]-3:0.5 600"})
}

func TestAStoredWindowFiresOnceAndStaysClosed(t *testing.T) {
	host := restored(windowFormat1)
	advance(t, bareTask(t, host, windowed), 999)

	task := bareTask(t, host, windowed) // it has heard no watermark yet
	equal(t, task.Intake("in", progress.Start).Process(&wire.Record{Topic: "in", Timestamp: 100, Value: []byte("ac")}), nil)
	advance(t, task, 5000)
	equal(t, host.values, []string{"ab", "late"})
}

func TestAStoredMarkOpens(t *testing.T) {
	var mark progress.Mark
	equal(t, json.Unmarshal([]byte(markFormat1), &mark), nil)
	equal(t, mark, progress.Mark{
		Positions: []progress.Position{{Partition: progress.Partition{Topic: "in", Index: 2}, Offset: 7, Latest: 1000}},
		Steps:     map[string]progress.StepMark{"step": {Watermark: 999, NextTimer: progress.End, Seen: map[string]int64{"in": 7}}},
	})
}
