// Route unites two topics of CSV readings, and splits them by temperature into two of JSON.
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

func main() { braid.Main("route", job) }

func job(g *tp.Graph) {
	east := tp.Source(g, "sensors-east", codecs.CSV[Reading]())
	west := tp.Source(g, "sensors-west", codecs.CSV[Reading]())

	low := tp.Split(tp.Union(east, west), func(r Reading) bool { return r.Temperature < 50 })
	low.Select(true).Sink("temperature-low", codecs.JSON[Reading]())
	low.Select(false).Sink("temperature-high", codecs.JSON[Reading]())
}
