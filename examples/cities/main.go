// Cities shows a union of three streams, a stream united with itself, and a connect of two types.
package main

import (
	"fmt"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

type City struct {
	City  string `json:"city"`
	Value int64  `json:"value"`
}

func main() { braid.Main("cities", job) }

func job(g *tp.Graph) {
	city := codecs.JSON[City]()
	first, second, third := tp.Source(g, "cities-1", city), tp.Source(g, "cities-2", city), tp.Source(g, "cities-3", city)
	integers := tp.Source(g, "integers", codecs.Number[int64]())

	tp.Union(first, second, third).Filter(func(c City) bool { return c.Value > 30 }).Sink("cities-over-30", city)
	tp.Union(first, first).Sink("cities-twice", city)
	tp.CoFlatMap(tp.Connect(first, integers),
		func(c City, emit func(string)) error { emit(fmt.Sprintf("(%s,%d)", c.City, c.Value)); return nil },
		func(n int64, emit func(string)) error { emit(fmt.Sprint(n)); return nil },
	).Sink("cities-text", codecs.Text())
}
