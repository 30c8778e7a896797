// Temperature splits sensor readings into low and high, and brings them together again in three ways.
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

type Status struct {
	ID          string  `json:"id"`
	Temperature float64 `json:"temperature"`
	Status      string  `json:"status"`
}

func main() { braid.Main("temperature", job) }

func job(g *tp.Graph) {
	bands := tp.Split(tp.Source(g, "sensors", codecs.CSV[Reading]()), band)
	low, high := bands.Select("low"), bands.Select("high")

	low.Sink("temperature-low", codecs.JSON[Reading]())
	high.Sink("temperature-high", codecs.JSON[Reading]())
	bands.Select("low", "high").Sink("temperature-all", codecs.JSON[Reading]())

	tp.Union(tp.Map(low, status("Normal")), tp.Map(high, status("Warning"))).
		Sink("temperature-labelled", codecs.JSON[Status]())
	tp.CoMap(tp.Connect(low, high), status("healthy"), status("warning")).
		Sink("temperature-status", codecs.JSON[Status]())
}

func band(r Reading) string {
	if r.Temperature < 50 {
		return "low"
	}
	return "high"
}

func status(word string) func(Reading) Status {
	return func(r Reading) Status { return Status{r.ID, r.Temperature, word} }
}
