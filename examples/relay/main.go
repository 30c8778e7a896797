// Relay routes large JSON events by two of their fields. They go out as the bytes that came in.
package main

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

type Event struct {
	Level string `json:"level"`
	Geo   struct {
		Country string `json:"country"`
	} `json:"geo"`
}

func main() { braid.Main("relay", job) }

func job(g *tp.Graph) {
	event := codecs.JSON[Event]()
	routes := tp.Split(tp.Source(g, "events", event), route)
	routes.Select("errors").Sink("events-errors", event)
	routes.Select("eu").Sink("events-eu", event)
	routes.Select("other").Sink("events-other", event)
}

func route(e Event) string {
	switch {
	case e.Level == "error":
		return "errors"
	case e.Geo.Country == "DE" || e.Geo.Country == "FR":
		return "eu"
	default:
		return "other"
	}
}
