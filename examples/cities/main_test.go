package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestCities(t *testing.T) {
	shanghai, sichuan, shenzheng := `{"city":"shanghai","value":15}`, `{"city":"sichuan","value":35}`, `{"city":"shenzheng","value":55}`
	j := topologytest.Start(t, job)
	j.SendText("cities-1", shanghai)
	j.SendText("cities-2", sichuan, `{"city":"xian","value":30}`)
	j.SendText("cities-3", shenzheng)
	j.SendText("integers", "2", "3")

	j.Expect("cities-over-30", sichuan, shenzheng)
	j.Expect("cities-twice", shanghai, shanghai)
	j.Expect("cities-text", "(shanghai,15)", "2", "3")
}
