package braid_test

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

// A whole job. Build it, and start it with --brokers localhost:9092.
func ExampleMain() {
	type Reading struct {
		ID          string  `json:"id"`
		Temperature float64 `json:"temperature"`
	}
	braid.Main("hot", func(g *tp.Graph) {
		tp.Source(g, "readings", codecs.JSON[Reading]()).
			Filter(func(r Reading) bool { return r.Temperature >= 50 }).
			Sink("readings-hot", codecs.JSON[Reading]())
	})
}
