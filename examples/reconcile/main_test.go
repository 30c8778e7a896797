package main

import (
	"testing"

	"github.com/braid/braid/topology/topologytest"
)

func TestEitherSideMayComeFirst(t *testing.T) {
	j := topologytest.Start(t, job)
	j.SendText("orders", `{"order_id":"a","customer":"tom","cents":100}`)
	j.SendText("payments", "b,150")
	j.Restart()
	j.SendText("payments", "a,100")
	j.SendText("orders", `{"order_id":"b","customer":"jack","cents":200}`)

	j.ExpectKeyed("orders-settled", `a={"order_id":"a","customer":"tom","cents":100,"paid":100}`)
	j.ExpectKeyed("orders-disputed", `b={"order_id":"b","customer":"jack","cents":200,"paid":150}`)
	if left := j.Driver.Stored("match"); left != 0 {
		t.Errorf("%d entries are left in state", left)
	}
}
