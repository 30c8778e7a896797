package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestEachSideHasItsOwnSeparator(t *testing.T) {
	j := topologytest.Start(t, job)
	j.SendText("users-comma", "user:tom,age:18", "a_b,c")
	j.SendText("users-underscore", "user:jack_age:18", "a_b,c")
	j.Expect("users", "user:tom-age:18", "a_b-c", "user:jack-age:18", "a-b,c")
}
