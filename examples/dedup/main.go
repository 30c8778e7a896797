// Dedup passes on the first click of each id, and forgets the id after 7 days.
package main

import (
	"time"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

type Click struct {
	ID string `json:"click_id"`
}

func main() { braid.Main("dedup", job) }

func job(g *tp.Graph) {
	click := codecs.JSON[Click]()
	clicks := tp.KeyBy(tp.Source(g, "clicks", click).EventTime(time.Hour, time.Minute), func(c Click) string { return c.ID })
	tp.KeyedProcess(clicks, "first", func(op *tp.KeyedOp[string, Click]) func(Click) error {
		seen := tp.Value[bool](op, "seen", tp.ExpireAfter(7*24*time.Hour, tp.EventTime))
		return func(c Click) error {
			if _, again := seen.Get(); !again {
				seen.Set(true)
				op.Emit(c)
			}
			return nil
		}
	}).Sink("clicks-unique", click)
}
