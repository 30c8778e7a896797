//go:build unix

package integration

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/braid/braid/integration/internal/kafkatest"
)

const (
	keySchemaID, envelopeSchemaID = 7, 8

	keySchema      = `{"type":"record","name":"Key","namespace":"shop.customers","fields":[{"name":"id","type":"long"}]}`
	envelopeSchema = `{"type":"record","name":"Envelope","namespace":"shop.customers","fields":[
		{"name":"before","default":null,"type":["null",{"type":"record","name":"Value","fields":[
			{"name":"id","type":"long"},{"name":"email","type":"string"},{"name":"name","type":"string"},{"name":"tier","type":"string"}]}]},
		{"name":"after","default":null,"type":["null","Value"]},
		{"name":"op","type":"string"},{"name":"ts_ms","type":"long"}]}`
)

// The test writes Avro by hand, so that it shares no library with the job.
func avroLong(n int64) string     { return string(binary.AppendVarint(nil, n)) }
func avroText(s string) string    { return avroLong(int64(len(s))) + s }
func framed(schema uint32) string { return string(binary.BigEndian.AppendUint32([]byte{0}, schema)) }

func TestEnrichThroughARegistryOutage(t *testing.T) {
	inBothForms(t, "enrich", []string{"customers", "purchases", "purchases-enriched", "purchases-unknown"}, func(t *testing.T, j *job) {
		registry := srfake.New()
		defer registry.Close()
		registry.SeedSchema("customers-key", 1, keySchemaID, sr.Schema{Schema: keySchema})
		registry.SeedSchema("customers-value", 1, envelopeSchemaID, sr.Schema{Schema: envelopeSchema})
		var requests atomic.Int32
		registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			down := requests.Add(1) <= 3
			if down {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return down
		})

		const big = 9007199254740993
		noRow := avroLong(0)
		row := func(id int64, name, tier string) string {
			return avroLong(1) + avroLong(id) + avroText("unused") + avroText(name) + avroText(tier)
		}
		change := func(id int64, op, before, after string) *kgo.Record {
			return keyed("customers", framed(keySchemaID)+avroLong(id), framed(envelopeSchemaID)+before+after+avroText(op)+avroLong(1))
		}
		purchase := func(id string, customer int64) string {
			return fmt.Sprintf(`{"purchase_id": %q, "customer_id": %d, "cents": 250}`, id, customer)
		}
		tombstone, truncated := change(3, "", "", ""), change(4, "c", noRow, row(4, "Di", "gold"))
		tombstone.Value, truncated.Value = nil, truncated.Value[:9]

		j.kafka.Create(t, 3, "purchases")
		j.kafka.CreateWith(t, 2, compacted, "customers")
		j.kafka.Write(t, kafkatest.Records("purchases", purchase("p1", 1), purchase("p2", big), purchase("p3", 3), purchase("p4", 4))...)
		j.kafka.Write(t,
			change(1, "r", noRow, row(1, "Ada", "basic")), change(1, "u", row(1, "Ada", "basic"), row(1, "Ada", "gold")),
			change(big, "c", noRow, row(big, "Bo", "basic")), truncated,
			change(3, "c", noRow, row(3, "Cy", "gold")), change(3, "d", row(3, "Cy", "gold"), noRow), tombstone)
		j.runToEnd("--schema-registry", registry.URL())

		j.expectKeyed("purchases-enriched",
			`1={"purchase_id":"p1","cents":250,"name":"Ada","tier":"gold"}`, `9007199254740993={"purchase_id":"p2","cents":250,"name":"Bo","tier":"basic"}`)
		j.expectBytes("purchases-unknown", purchase("p3", 3), purchase("p4", 4))
		j.expectBytes(j.id+"-dead-letters", string(truncated.Value))
	})
}
