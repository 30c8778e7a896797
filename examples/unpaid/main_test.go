package main

import (
	"testing"
	"time"

	"github.com/braid/braid/topology/topologytest"
)

func TestFifteenMinutesIsInTime(t *testing.T) {
	after := func(d time.Duration, value string) topologytest.Message {
		return topologytest.Message{Value: []byte(value), Time: time.Unix(1e9, 0).Add(d)}
	}
	j := topologytest.Start(t, job)
	j.Send("orders", after(0, `{"order_id":"a","customer":"tom","cents":1}`), after(0, `{"order_id":"b","customer":"jack","cents":2}`))
	j.Send("payments", after(15*time.Minute, "a,1"), after(15*time.Minute+time.Millisecond, "b,2"))
	j.Drain()

	j.ExpectKeyed("orders-paid", `a={"order_id":"a","customer":"tom","cents":1,"paid":1}`)
	j.ExpectKeyed("orders-unpaid", `b={"order_id":"b","customer":"jack","cents":2}`)
	j.ExpectKeyed("payments-orphaned", `b={"order_id":"b","paid":2}`)
}

func TestSilenceMakesAnOrderUnpaid(t *testing.T) {
	order := `{"order_id":"a","customer":"tom","cents":1}`
	j := topologytest.Start(t, job)
	j.SendText("orders", order)
	j.Advance(15 * time.Minute)
	j.Expect("orders-unpaid")
	j.Advance(2 * time.Minute)
	j.Expect("orders-unpaid", order)
}
