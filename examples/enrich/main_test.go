package main

import (
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/braid/braid/codecs/registry"
	"github.com/braid/braid/topology/topologytest"
)

const (
	keySchema      = `{"type":"record","name":"Key","fields":[{"name":"id","type":"long"}]}`
	envelopeSchema = `{"type":"record","name":"Envelope","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Row","fields":[
			{"name":"id","type":"long"},{"name":"name","type":"string"},{"name":"tier","type":"string"}]}]},
		{"name":"after","type":["null","Row"]},
		{"name":"op","type":"string"}]}`
)

func TestACustomerIsKnownUntilDeleted(t *testing.T) {
	server := srfake.New()
	defer server.Close()
	server.SeedSchema("customers-key", 1, 1, sr.Schema{Schema: keySchema})
	server.SeedSchema("customers-value", 1, 2, sr.Schema{Schema: envelopeSchema})
	const row = "\x02\x0e\x06tom\x08gold" // not null: 7, "tom", "gold"
	key := []byte("\x00\x00\x00\x00\x01\x0e")
	created := topologytest.Message{Key: key, Value: []byte("\x00\x00\x00\x00\x02" + "\x00" + row + "\x02c")}
	deleted := topologytest.Message{Key: key, Value: []byte("\x00\x00\x00\x00\x02" + row + "\x00" + "\x02d")}

	j := topologytest.StartWith(t, topologytest.Options{Context: registry.NewContext(t.Context(), server.URL())}, job)
	const purchase = `{"purchase_id":"p", "customer_id":7, "cents":5}`
	for _, removal := range []topologytest.Message{deleted, {Key: key}} {
		j.Send("customers", created)
		j.SendText("purchases", purchase)
		j.ExpectKeyed("purchases-enriched", `7={"purchase_id":"p","cents":5,"name":"tom","tier":"gold"}`)

		j.Send("customers", removal)
		j.SendText("purchases", purchase)
		j.ExpectKeyed("purchases-unknown", "null="+purchase)
	}
}
