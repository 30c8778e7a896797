package main

import (
	"testing"
	"time"

	"github.com/braid/braid/topology/topologytest"
)

func TestAMinuteClosesWhenTheTopicGoesQuiet(t *testing.T) {
	j := topologytest.Start(t, job)
	j.SendText("readings",
		`{"id":"a","timestamp":60000,"temperature":-7}`,
		`{"id":"a","timestamp":120000,"temperature":9}`,
		`{"id":"a","timestamp":119999,"temperature":-3}`)
	j.Expect("readings-minutely")

	j.Advance(70 * time.Second)
	j.ExpectKeyed("readings-minutely", `a={"id":"a","start":60000,"count":2,"max":-3}`)
	j.Drain()
	j.ExpectKeyed("readings-minutely", `a={"id":"a","start":120000,"count":1,"max":9}`)
}
