// Tally counts each sensor's readings, and emits the count so far for every one.
package main

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

type Reading struct {
	ID          string  `json:"id"`
	Timestamp   int64   `json:"timestamp"`
	Temperature float64 `json:"temperature"`
}

type Tally struct {
	ID    string `json:"id"`
	Count int64  `json:"count"`
}

func main() { braid.Main("tally", job) }

func job(g *tp.Graph) {
	readings := tp.KeyBy(tp.Source(g, "readings", codecs.JSON[Reading]()), func(r Reading) string { return r.ID })
	tp.KeyedProcess(readings, "tally", func(op *tp.KeyedOp[string, Tally]) func(Reading) error {
		count := tp.Value[int64](op, "count")
		return func(r Reading) error {
			n, _ := count.Get()
			count.Set(n + 1)
			op.SetKey(r.ID)
			op.Emit(Tally{r.ID, n + 1})
			return nil
		}
	}).Sink("readings-tally", codecs.JSON[Tally]())
}
