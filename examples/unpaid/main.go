// Unpaid joins orders with the payments that come within 15 minutes, and reports those left over.
package main

import (
	"time"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/window"
)

type Order struct {
	ID       string `json:"order_id"`
	Customer string `json:"customer"`
	Cents    int64  `json:"cents"`
}

type Payment struct {
	OrderID string `json:"order_id"`
	Paid    int64  `json:"paid"`
}

type PaidOrder struct {
	Order
	Paid int64 `json:"paid"`
}

func main() { braid.Main("unpaid", job) }

func job(g *tp.Graph) {
	const disorder, quiet = 5 * time.Second, time.Minute
	orders := tp.Source(g, "orders", codecs.JSON[Order]()).EventTime(disorder, quiet).WithKey(orderID)
	payments := tp.Source(g, "payments", codecs.CSV[Payment]()).EventTime(disorder, quiet).WithKey(paidID)

	paid := window.Join(tp.KeyBy(orders, orderID), tp.KeyBy(payments, paidID), "match", window.Within(15*time.Minute),
		func(o Order, p Payment) PaidOrder { return PaidOrder{o, p.Paid} })
	paid.Sink("orders-paid", codecs.JSON[PaidOrder]())
	paid.UnmatchedLeft().Sink("orders-unpaid", codecs.JSON[Order]())
	paid.UnmatchedRight().Sink("payments-orphaned", codecs.JSON[Payment]())
}

func orderID(o Order) string  { return o.ID }
func paidID(p Payment) string { return p.OrderID }
