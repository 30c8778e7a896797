package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestEventsGoOutUnchanged(t *testing.T) {
	failed := `{"level":"error", "geo":{"country":"DE"}}`
	french := `{"name":"Zo\u00eb","geo":{"lat":1.50,"country":"FR"},"level":"info"}`
	other := `{"level":"warn","geo":{"country":"US"},"tags":[]}`
	j := topologytest.Start(t, job)
	j.SendText("events", failed, french, other, `{"level":"info"}`)

	j.Expect("events-errors", failed)
	j.Expect("events-eu", french)
	j.Expect("events-other", other)
	j.ExpectDeadLetters("events: undecodable")
}
