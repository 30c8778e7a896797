package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestNumbers(t *testing.T) {
	j := topologytest.Start(t, job)
	j.SendText("numbers-a", "1", "2", "3", "4", "5")
	j.SendText("numbers-b", "6", "7", "8", "9", "10", "-3")

	j.Expect("numbers-all", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "-3")
	j.Expect("numbers-odd", "1", "3", "5", "7", "9", "-3")
	j.Expect("numbers-even-low", "2", "4")
	j.Expect("numbers-even-high", "6", "8", "10")
}
