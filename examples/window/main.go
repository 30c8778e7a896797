// Window gives the count and the highest temperature of each sensor's readings for each minute.
package main

import (
	"time"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

type Reading struct {
	ID          string  `json:"id"`
	Timestamp   int64   `json:"timestamp"`
	Temperature float64 `json:"temperature"`
}

type Minute struct {
	ID    string  `json:"id"`
	Start int64   `json:"start"`
	Count int64   `json:"count"`
	Max   float64 `json:"max"`
}

func main() { braid.Main("window", job) }

func job(g *tp.Graph) {
	readings := tp.Source(g, "readings", codecs.JSON[Reading]()).
		EventTimeFrom(func(r Reading) time.Time { return time.UnixMilli(r.Timestamp) }, 5*time.Second, time.Minute)
	bySensor := tp.KeyBy(readings, func(r Reading) string { return r.ID })
	window.Aggregate(bySensor, "minutely", window.Tumbling(time.Minute), add, result).
		Sink("readings-minutely", codecs.JSON[Minute]())
}

func add(m Minute, r Reading) Minute {
	if m.Count++; m.Count == 1 || r.Temperature > m.Max {
		m.Max = r.Temperature
	}
	return m
}

func result(id string, span window.Span, m Minute) Minute {
	m.ID, m.Start = id, span.Start.UnixMilli()
	return m
}
