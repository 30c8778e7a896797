package topology_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/window"
	"github.com/braid/braid/topology/wire"
)

// A bareHost has one task, and throws its output away.
type bareHost struct {
	tp.Host
	store state.Memory
}

func (h *bareHost) Output(string) (tp.Output, error)         { return h, nil }
func (h *bareHost) Write(*wire.Record, tp.Partitioner) error { return nil }
func (h *bareHost) Store(string) state.Store                 { return &h.store }
func (h *bareHost) Changelog(string) state.Put               { return h.store.Put }

func bareTask(tb testing.TB, host tp.Host, build func(*tp.Graph)) *tp.Task {
	tb.Helper()
	g := new(tp.Graph)
	build(g)
	p, err := g.Plan()
	if err != nil {
		tb.Fatal(err)
	}
	task, err := p.NewTask(tb.Context(), host, tp.TaskOptions{Tasks: 1})
	if err != nil {
		tb.Fatal(err)
	}
	return task
}

// A ready codec costs next to nothing, so that what is measured is the task.
type ready []reading

type reading struct {
	ID          string
	Temperature float64
}

func (r ready) Decode(data []byte, into *reading) error {
	*into = r[int(data[0])<<8|int(data[1])]
	return nil
}
func (ready) Encode(dst []byte, _ *reading) ([]byte, error) { return dst, nil }

func id(r reading) string { return r.ID }

var hotPaths = map[string]func(in tp.SourceStream[reading], out codecs.Codec[reading]){
	"split": func(in tp.SourceStream[reading], out codecs.Codec[reading]) {
		tp.Split(tp.Union(in), func(r reading) bool { return r.Temperature < 50 }).Select(true).Sink("out", out)
	},
	"count": func(in tp.SourceStream[reading], out codecs.Codec[reading]) {
		tp.KeyedProcess(tp.KeyBy(in, id), "count", func(op *tp.KeyedOp[string, reading]) func(reading) error {
			count := tp.Value[int](op, "count")
			return func(r reading) error {
				n, _ := count.Get()
				count.Set(n + 1)
				op.SetKey(op.Key())
				op.Emit(r)
				return nil
			}
		}).Sink("out", out)
	},
	"window": func(in tp.SourceStream[reading], out codecs.Codec[reading]) {
		window.Aggregate(tp.KeyBy(in.EventTime(0, tp.Forever), id), "max", window.Tumbling(time.Minute),
			func(highest float64, r reading) float64 { return max(highest, r.Temperature) },
			func(id string, _ window.Span, highest float64) reading { return reading{id, highest} }).Sink("out", out)
	},
}

// warm returns a function that processes one record, of a key that the task has met.
func warm(tb testing.TB, path string) func() {
	tb.Helper()
	codec := make(ready, 2000)
	for i := range codec {
		codec[i].ID = fmt.Sprint("sensor_", i)
	}
	task := bareTask(tb, new(bareHost), func(g *tp.Graph) { hotPaths[path](tp.Source(g, "in", codec), codec) })
	intake, record, n := task.Intake("in", 0), &wire.Record{Topic: "in", Value: make([]byte, 2)}, 0
	process := func() {
		n = (n + 7) % len(codec)
		record.Value[0], record.Value[1] = byte(n>>8), byte(n)
		if err := intake.Process(record); err != nil {
			tb.Fatal(err)
		}
	}
	for range codec {
		process()
	}
	return process
}

func TestARecordCostsNoAllocation(t *testing.T) {
	for path := range hotPaths {
		if n := testing.AllocsPerRun(1000, warm(t, path)); n > 0 {
			t.Errorf("%s allocates %v times a record", path, n)
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	for path := range hotPaths {
		b.Run(path, func(b *testing.B) {
			for process := warm(b, path); b.Loop(); {
				process()
			}
		})
	}
}
