//go:build unix

package integration

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
)

var compacted = map[string]string{"cleanup.policy": "compact"}

func at(when time.Time, r *kgo.Record) *kgo.Record {
	r.Timestamp = when
	return r
}

func reading(id string, temperature int) string {
	return fmt.Sprintf(`{"id": %q, "timestamp": 1, "temperature": %d}`, id, temperature)
}

func order(id string, cents int) *kgo.Record {
	return keyed("orders", id, fmt.Sprintf(`{"order_id":%q,"customer":"ada","cents":%d}`, id, cents))
}

func payment(id string, paid int) *kgo.Record {
	return keyed("payments", id, fmt.Sprintf("%s,%d", id, paid))
}

func pair(id string, cents, paid int) string {
	return fmt.Sprintf(`%s={"order_id":%[1]q,"customer":"ada","cents":%d,"paid":%d}`, id, cents, paid)
}

// The topics have 3 and 5 partitions. Payments are placed as Java does, as librdkafka does, or have no key.
func TestReconcileMatchesEveryPairHoweverTheyArePlaced(t *testing.T) {
	inBothForms(t, "reconcile", []string{"orders", "payments", "orders-settled", "orders-disputed"}, func(t *testing.T, j *job) {
		j.kafka.Create(t, 3, "orders")
		j.kafka.Create(t, 5, "payments")
		var settled, disputed []string
		// A pair's halves come in either run, so that some wait in state while the job is down.
		var byJava, byLibrdkafka [2][]*kgo.Record
		for i := range 3000 {
			id, paid, result := fmt.Sprint("order-", i), i, &settled
			if i%7 == 0 {
				paid, result = i+1, &disputed
			}
			*result = append(*result, pair(id, i, paid))
			byJava[i%2] = append(byJava[i%2], order(id, i))
			p, producer := payment(id, paid), &byJava[i/2%2]
			switch i % 3 {
			case 0:
				p.Key = nil
			case 1:
				producer = &byLibrdkafka[i/2%2]
			}
			*producer = append(*producer, p)
		}
		for run := range 2 {
			j.kafka.Write(t, byJava[run]...)
			j.kafka.WriteWith(t, byLibrdkafka[run], kgo.RecordPartitioner(kgo.StickyKeyPartitioner(kgo.SaramaHasher(crc32.ChecksumIEEE))))
			j.runToEnd()
			j.loseDisk()
		}
		j.expectKeyed("orders-settled", settled...)
		j.expectKeyed("orders-disputed", disputed...)
	})
}

func TestRelayKeepsKeyHeadersTimestampAndBytes(t *testing.T) {
	inBothForms(t, "relay", []string{"events", "events-errors", "events-eu", "events-other"}, func(t *testing.T, j *job) {
		headers := []kgo.RecordHeader{{Key: "a", Value: []byte("1")}, {Key: "null"}, {Key: "a", Value: []byte{}}}
		sent := map[string]*kgo.Record{
			"events-errors": {Key: []byte{0, 0xff}, Value: []byte(`{ "level":"error", "geo":{"country":"DE"}, "n":9007199254740993 }`), Headers: headers},
			"events-eu":     {Key: []byte{}, Value: []byte(`{"price":12.340,"geo":{"city":null,"country":"FR"},"level":"info"}`)},
			"events-other":  {Value: []byte(`{"level":"info","geo":{"country":"JP"},"text":"\u00e9"}`)},
		}
		j.kafka.Create(t, 2, "events")
		for _, r := range sent {
			r.Topic = "events"
			j.kafka.Write(t, at(time.Now().Add(-time.Hour), r))
		}
		j.runToEnd()
		parts := func(r *kgo.Record) []any {
			return []any{r.Key, string(r.Value), append([]kgo.RecordHeader{}, r.Headers...), r.Timestamp.UnixMilli()}
		}
		for topic, want := range sent {
			if got := j.kafka.Read(t, topic); len(got) != 1 {
				t.Errorf("%s has %d records, want 1", topic, len(got))
			} else if !reflect.DeepEqual(parts(got[0]), parts(want)) {
				t.Errorf("%s has %#v, want %#v", topic, parts(got[0]), parts(want))
			}
		}
	})
}

func TestThresholds(t *testing.T) {
	inBothForms(t, "thresholds", []string{"limits", "readings", "alerts", "readings-unlimited"}, func(t *testing.T, j *job) {
		j.kafka.Create(t, 3, "readings")
		j.kafka.CreateWith(t, 2, compacted, "limits")
		// The readings are older than the limits, which are loaded first all the same.
		j.kafka.Write(t, kafkatest.Records("readings", reading("a", 11), reading("a", 10), reading("c", 99))...)
		j.kafka.Write(t, keyed("readings", "any", reading("b", 21)), keyed("readings", "other", reading("gone", 99)))
		j.kafka.Write(t, keyed("limits", "a", `{"max":10}`), keyed("limits", "b", `{"max":30}`), keyed("limits", "b", `{"max":20.5}`),
			keyed("limits", "gone", `{"max":1}`), &kgo.Record{Topic: "limits", Key: []byte("gone")})
		j.runToEnd()
		j.loseDisk()
		j.kafka.Write(t, kafkatest.Records("readings", reading("a", 12))...)
		j.runToEnd()
		j.expect("alerts", `{"id":"a","temperature":11,"max":10}`, `{"id":"a","temperature":12,"max":10}`, `{"id":"b","temperature":21,"max":20.5}`)
		j.expectBytes("readings-unlimited", reading("c", 99), reading("gone", 99))
	})
}

func TestUnpaid(t *testing.T) {
	inBothForms(t, "unpaid", []string{"orders", "payments", "orders-paid", "orders-unpaid", "payments-orphaned"}, func(t *testing.T, j *job) {
		start := time.Now().Add(-3 * time.Hour)
		minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
		j.kafka.Create(t, 3, "orders")
		j.kafka.Create(t, 2, "payments")
		j.kafka.Write(t,
			at(minute(0), order("prompt", 1)), at(minute(1), payment("prompt", 1)),
			at(minute(2), payment("early", 2)), at(minute(3), order("just", 3)), at(minute(4), order("slow", 4)),
			at(minute(5), order("never", 5)), at(minute(6), payment("stray", 6)), at(minute(10), order("early", 2)))
		j.runToEnd()
		j.expectKeyed("orders-unpaid") // the timers wait in state
		j.loseDisk()
		j.kafka.Write(t, at(minute(18), payment("just", 3)), at(minute(19).Add(time.Millisecond), payment("slow", 4)))
		j.runToEnd("--drain")
		j.expectKeyed("orders-paid", pair("prompt", 1, 1), pair("early", 2, 2), pair("just", 3, 3))
		j.expectKeyed("orders-unpaid", "slow="+string(order("slow", 4).Value), "never="+string(order("never", 5).Value))
		j.expectKeyed("payments-orphaned", `slow={"order_id":"slow","paid":4}`, `stray={"order_id":"stray","paid":6}`)
	})
}

func TestDedup(t *testing.T) {
	inBothForms(t, "dedup", []string{"clicks", "clicks-unique"}, func(t *testing.T, j *job) {
		const week = 7 * 24 * time.Hour
		start := time.Now().Add(-2 * week)
		click := func(id, note string, after time.Duration) *kgo.Record {
			return at(start.Add(after), keyed("clicks", "page-"+id, fmt.Sprintf(`{"click_id": %q, "note": %q}`, id, note)))
		}
		// Retention goes by the records' own times, which are old.
		j.kafka.CreateWith(t, 3, map[string]string{"retention.ms": "-1"}, "clicks", "clicks-unique")
		a, b, again := click("a", "first", 0), click("b", "first", time.Second), click("a", "first again", week+time.Millisecond)
		j.kafka.Write(t, a, b, click("a", "repeat", time.Minute))
		j.runToEnd()
		j.loseDisk()
		j.kafka.Write(t, click("b", "repeat", time.Hour), click("a", "repeat at the bound", week), again, click("a", "repeat", week+time.Hour))
		j.runToEnd()
		j.expectBytes("clicks-unique", kafkatest.Values([]*kgo.Record{a, b, again})...)
	})
}

func TestTenants(t *testing.T) {
	topics := []string{"events.web", "events.later", "old.events.web", "tenant.acme", "tenant.globex", "tenant.unknown"}
	inBothForms(t, "tenants", topics, func(t *testing.T, j *job) {
		event := func(topic, value string, tenants ...string) *kgo.Record {
			r := keyed(topic, "key", value)
			for _, tenant := range tenants {
				r.Headers = append(r.Headers, kgo.RecordHeader{Key: "tenant", Value: []byte(tenant)})
			}
			return r
		}
		j.kafka.Create(t, 2, "events.web", "old.events.web")
		j.kafka.Write(t, event("events.web", "\xff\x00", "acme"), event("events.web", "last wins", "acme", "globex"),
			event("events.web", "stranger", "initech"), event("events.web", "nobody"), event("old.events.web", "no match", "acme"))
		p := j.start("run")
		j.kafka.Await(t, "tenant.acme", 1)
		j.kafka.Create(t, 3, "events.later")
		j.kafka.Write(t, event("events.later", "from a new topic", "acme"))
		j.kafka.Await(t, "tenant.acme", 2)
		p.Stop()
		j.expectBytes("tenant.acme", "\xff\x00", "from a new topic")
		j.expectBytes("tenant.globex", "last wins")
		j.expectBytes("tenant.unknown", "stranger", "nobody")
	})
}
