package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestFiftyIsHigh(t *testing.T) {
	j := topologytest.Start(t, job)
	j.SendText("sensors", "a,1,49.9", "b,2,50")

	low, high := `{"id":"a","timestamp":1,"temperature":49.9}`, `{"id":"b","timestamp":2,"temperature":50}`
	j.Expect("temperature-low", low)
	j.Expect("temperature-high", high)
	j.Expect("temperature-all", low, high)
	j.Expect("temperature-labelled", `{"id":"a","temperature":49.9,"status":"Normal"}`, `{"id":"b","temperature":50,"status":"Warning"}`)
	j.Expect("temperature-status", `{"id":"a","temperature":49.9,"status":"healthy"}`, `{"id":"b","temperature":50,"status":"warning"}`)
}

func TestAMissingTemperatureIsNotZero(t *testing.T) {
	j := topologytest.Start(t, job)
	j.SendText("sensors", "a,1,", "a,1,warm")
	j.Expect("temperature-all")
	j.ExpectDeadLetters("sensors: undecodable", "sensors: undecodable")
}
