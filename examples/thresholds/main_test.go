package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestALimitHoldsUntilItsTombstone(t *testing.T) {
	hot, atLimit := `{"id":"a", "timestamp":1, "temperature":60}`, `{"id":"a","timestamp":2,"temperature":50}`
	j := topologytest.Start(t, job)
	j.Send("limits", topologytest.Message{Key: []byte("a"), Value: []byte(`{"max":50}`)})
	j.SendText("readings", hot, atLimit)
	j.Expect("alerts", `{"id":"a","temperature":60,"max":50}`)
	j.Expect("readings-unlimited")

	j.Send("limits", topologytest.Message{Key: []byte("a")})
	j.SendText("readings", hot)
	j.Expect("alerts")
	j.Expect("readings-unlimited", hot)
}
