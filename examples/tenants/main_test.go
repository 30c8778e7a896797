package main

import (
	"testing"

	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
)

func TestTheLastTenantHeaderCounts(t *testing.T) {
	from := func(value string, tenants ...string) topologytest.Message {
		m := topologytest.Message{Value: []byte(value)}
		for _, tenant := range tenants {
			m.Headers = append(m.Headers, tp.Header{Key: "tenant", Value: []byte(tenant)})
		}
		return m
	}
	j := topologytest.Start(t, job)
	j.Send("events.web", from("1", "acme"), from("2", "acme", "globex"))
	j.Send("events.app", from("3", "initech"), from("\xff"))

	j.Expect("tenant.acme", "1")
	j.Expect("tenant.globex", "2")
	j.Expect("tenant.unknown", "3", "\xff")
}
