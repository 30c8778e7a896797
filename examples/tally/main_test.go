package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestCountsSurviveARestart(t *testing.T) {
	a, b := `{"id":"a","timestamp":1,"temperature":20}`, `{"id":"b","timestamp":2,"temperature":30}`
	j := topologytest.Start(t, job)
	j.SendText("readings", a, b)
	j.Restart()
	j.SendText("readings", a)
	j.ExpectKeyed("readings-tally", `a={"id":"a","count":1}`, `b={"id":"b","count":1}`, `a={"id":"a","count":2}`)
}
