// Tenants reads every topic that matches a pattern, and sends each record to its tenant's topic.
package main

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

func main() { braid.Main("tenants", job) }

func job(g *tp.Graph) {
	tp.SourceMatching(g, `events\..+`, codecs.Bytes()).Named("events").SinkByRecord(topic, codecs.Bytes())
}

func topic(r tp.Record) (string, error) {
	if tenant, _ := r.Header("tenant"); tenant == "acme" || tenant == "globex" {
		return "tenant." + tenant, nil
	}
	return "tenant.unknown", nil
}
