// Reconcile pairs each order with its payment. Whichever comes first waits in shared state.
package main

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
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

var disputed = tp.NewTag[PaidOrder]("disputed")

func main() { braid.Main("reconcile", job) }

func job(g *tp.Graph) {
	orders := tp.KeyBy(tp.Source(g, "orders", codecs.JSON[Order]()), func(o Order) string { return o.ID })
	payments := tp.KeyBy(tp.Source(g, "payments", codecs.CSV[Payment]()), func(p Payment) string { return p.OrderID })

	settled := tp.KeyedCoProcess(tp.ConnectKeyed(orders, payments), "match", match)
	settled.Sink("orders-settled", codecs.JSON[PaidOrder]())
	disputed.From(settled).Sink("orders-disputed", codecs.JSON[PaidOrder]())
}

func match(op *tp.KeyedOp[string, PaidOrder]) (onOrder func(Order) error, onPayment func(Payment) error) {
	order, paid, disputes := tp.Value[Order](op, "order"), tp.Value[int64](op, "paid"), disputed.Bind(op)
	emit := func(pair PaidOrder) {
		op.SetKey(pair.ID)
		if pair.Paid == pair.Cents {
			op.Emit(pair)
		} else {
			disputes.Emit(pair)
		}
	}
	onOrder = func(o Order) error {
		if cents, found := paid.Get(); found {
			paid.Clear()
			emit(PaidOrder{o, cents})
		} else {
			order.Set(o)
		}
		return nil
	}
	onPayment = func(p Payment) error {
		if o, found := order.Get(); found {
			order.Clear()
			emit(PaidOrder{o, p.Paid})
		} else {
			paid.Set(p.Paid)
		}
		return nil
	}
	return onOrder, onPayment
}
