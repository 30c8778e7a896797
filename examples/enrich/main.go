// Enrich adds to each purchase its customer, from a table that Debezium's Avro changes keep up to date.
package main

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/avro"
	tp "github.com/braid/braid/topology"
)

type Customer struct {
	Name string `json:"name"`
	Tier string `json:"tier"`
}

type CustomerKey struct {
	ID int64 `json:"id"`
}

// A Change has no row after a delete.
type Change struct {
	After *Customer `json:"after"`
}

type Purchase struct {
	ID         string `json:"purchase_id"`
	CustomerID int64  `json:"customer_id"`
	Cents      int64  `json:"cents"`
}

type Enriched struct {
	PurchaseID string `json:"purchase_id"`
	Cents      int64  `json:"cents"`
	Customer
}

var unknown = tp.NewTag[Purchase]("unknown")

func main() { braid.Main("enrich", job) }

func job(g *tp.Graph) {
	keys := avro.New[CustomerKey]()
	changes := tp.KeyByRecord(tp.Source(g, "customers", avro.New[Change]()).LoadFirst(true), func(r tp.Record) (int64, error) {
		key, err := tp.DecodeKey(r, keys)
		return key.ID, err
	})
	purchases := tp.KeyBy(tp.Source(g, "purchases", codecs.JSON[Purchase]()), func(p Purchase) int64 { return p.CustomerID })

	enriched := tp.KeyedCoProcess(tp.ConnectKeyed(changes, purchases), "lookup", lookup)
	enriched.Sink("purchases-enriched", codecs.JSON[Enriched]())
	unknown.From(enriched).Sink("purchases-unknown", codecs.JSON[Purchase]())
}

func lookup(op *tp.KeyedOp[int64, Enriched]) (onChange func(Change) error, onPurchase func(Purchase) error) {
	customer, unknowns := tp.Value[Customer](op, "customer"), unknown.Bind(op)
	onChange = func(c Change) error {
		if c.After == nil {
			customer.Clear()
		} else {
			customer.Set(*c.After)
		}
		return nil
	}
	op.OnLeftTombstone(func() error { return onChange(Change{}) })
	onPurchase = func(p Purchase) error {
		if c, found := customer.Get(); found {
			op.SetKey(op.KeyText())
			op.Emit(Enriched{p.ID, p.Cents, c})
		} else {
			unknowns.Emit(p)
		}
		return nil
	}
	return onChange, onPurchase
}
