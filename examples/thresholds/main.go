// Thresholds checks readings against limits that every task holds, and that are loaded first.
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

type Limit struct {
	Max float64 `json:"max"`
}

type Alert struct {
	ID          string  `json:"id"`
	Temperature float64 `json:"temperature"`
	Max         float64 `json:"max"`
}

var unlimited = tp.NewTag[Reading]("unlimited")

func main() { braid.Main("thresholds", job) }

func job(g *tp.Graph) {
	readings := tp.Source(g, "readings", codecs.JSON[Reading]())
	limits := tp.Broadcast(tp.Source(g, "limits", codecs.JSON[Limit]()))

	alerts := tp.BroadcastProcess(readings, limits, "check", check)
	alerts.Sink("alerts", codecs.JSON[Alert]())
	unlimited.From(alerts).Sink("readings-unlimited", codecs.JSON[Reading]())
}

func check(op *tp.Op[Alert]) (onReading func(Reading) error, onLimit func(Limit) error) {
	limits, unchecked := tp.BroadcastMap[string, float64](op, "limits"), unlimited.Bind(op)
	onReading = func(r Reading) error {
		if limit, found := limits.Get(r.ID); !found {
			unchecked.Emit(r)
		} else if r.Temperature > limit {
			op.Emit(Alert{r.ID, r.Temperature, limit})
		}
		return nil
	}
	onLimit = func(l Limit) error {
		id, err := tp.DecodeKey(op.Record(), codecs.Text())
		if err == nil {
			limits.Put(id, l.Max)
		}
		return err
	}
	op.OnRightTombstone(func() error {
		limits.Delete(op.Record().KeyText())
		return nil
	})
	return onReading, onLimit
}
