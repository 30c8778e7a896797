package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestReadingsKeepTheirKeys(t *testing.T) {
	j := topologytest.Start(t, job)
	j.Send("sensors-east", topologytest.Message{Key: []byte("a"), Value: []byte("a,1,49.5")})
	j.Send("sensors-west", topologytest.Message{Key: []byte("b"), Value: []byte("b,2,50")})
	j.ExpectKeyed("temperature-low", `a={"id":"a","timestamp":1,"temperature":49.5}`)
	j.ExpectKeyed("temperature-high", `b={"id":"b","timestamp":2,"temperature":50}`)
}
