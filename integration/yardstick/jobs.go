//go:build linux

package main

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A job is a workload's topics, its input, and the output which that input must give.
type job struct {
	inputs, outputs []string
	records         int
	// fields are the output's JSON fields that are compared; none means its exact bytes.
	fields []string
	// rising names an output field that must not fall within one key of one topic.
	rising string
	// feed writes n input records and notes each output record that they must cause.
	feed func(f *feeder, n int)
}

var jobs = map[string]job{
	"route": {
		inputs: []string{"sensors-east", "sensors-west"}, outputs: []string{"temperature-low", "temperature-high"},
		records: 12_000_000, fields: []string{"id", "timestamp", "temperature"}, rising: "timestamp", feed: feedRoute,
	},
	"relay": {
		inputs: []string{"events"}, outputs: []string{"events-errors", "events-eu", "events-other"},
		records: 4_000_000, feed: feedRelay,
	},
	"reconcile":         reconcile(false),
	"reconcile-foreign": reconcile(true),
	"tally": {
		inputs: []string{"readings"}, outputs: []string{"readings-tally"},
		records: 6_000_000, fields: []string{"id", "count"}, rising: "count", feed: feedTally,
	},
	"window": {
		inputs: []string{"readings"}, outputs: []string{"readings-minutely"},
		records: 8_000_000, fields: []string{"id", "start", "count", "max"}, feed: feedWindow,
	},
}

// A feeder is what a job's feed writes its input and its expectations to.
type feeder struct {
	*rand.Rand
	partitions int
	start      time.Time
	send       func(*kgo.Record)
	want       digest
}

// placedByClient leaves a record's partition to the Java client's default rule.
const placedByClient = -1

func (f *feeder) put(topic string, partition, i int, key, value []byte) {
	f.send(&kgo.Record{
		Topic: topic, Partition: int32(partition), Key: key, Value: value,
		Timestamp: f.start.Add(time.Duration(i) * time.Microsecond * 50),
	})
}

const firstMillis = 1_624_006_020_000 // a whole minute

func sensor(n int) string { return "sensor_" + strconv.Itoa(n) }

func feedRoute(f *feeder, n int) {
	for i := range n {
		number := f.IntN(10_000)
		id, millis, temperature := sensor(number), firstMillis+i, 1+f.Float64()*99
		input, output := "sensors-east", "temperature-high"
		if number%2 == 1 {
			input = "sensors-west"
		}
		if temperature < 50 {
			output = "temperature-low"
		}
		f.put(input, placedByClient, i, []byte(id), fmt.Appendf(nil, "%s,%d,%v", id, millis, temperature))
		f.want.add(output, id, id, float64(millis), temperature)
	}
}

const eventFormat = `{"event_id":"%016x","at":%d,"service":"checkout-%d","message":"request %d finished after %d retries",` +
	`"http":{"method":"POST","path":"/api/v2/carts/%d/items","status":%d,"bytes":%d,` +
	`"user_agent":"Mozilla/5.0 (X11; Linux x86_64; rv:%d.0) Gecko/20100101 Firefox"},` +
	`"user":{"id":%d,"name":"Zo\u00eb \"%d\"","roles":["buyer","beta"]},"level":%q,` +
	`"geo":{"lat":%.5f,"lon":%.5f,"country":%q},"trace":"%016x%016x","tags":["web","v2","cart"]}`

func feedRelay(f *feeder, n int) {
	levels := []string{"error", "warn", "info", "info", "info", "debug"}
	countries := []string{"DE", "FR", "US", "US", "BR", "JP", "IN"}
	for i := range n {
		level, country := levels[f.IntN(len(levels))], countries[f.IntN(len(countries))]
		user := f.IntN(1_000_000)
		key := strconv.Itoa(user)
		value := fmt.Appendf(nil, eventFormat, f.Uint64(), firstMillis+i, f.IntN(40), i, f.IntN(4), f.IntN(1e7),
			200+f.IntN(4), f.IntN(9000), 100+f.IntN(40), user, user, level,
			f.Float64()*90, f.Float64()*180, country, f.Uint64(), f.Uint64())
		output := "events-other"
		if level == "error" {
			output = "events-errors"
		} else if country == "DE" || country == "FR" {
			output = "events-eu"
		}
		f.put("events", placedByClient, i, []byte(key), value)
		f.want.add(output, key, string(value))
	}
}

// reconcile pairs orders with payments. Foreign payments are placed as librdkafka
// places them (CRC32 of the key), so they are not co-partitioned with the orders.
func reconcile(foreign bool) job {
	const block = 50_000 // a payment comes at most this many orders before or after its own
	feed := func(f *feeder, n int) {
		for first := 0; first < n/2; first += block {
			size := min(block, n/2-first)
			cents := make([]int, size)
			for i := range cents {
				cents[i] = 100 + f.IntN(100_000)
			}
			for i, paidFor := range f.Perm(size) {
				id := "order_" + strconv.Itoa(first+i)
				f.put("orders", placedByClient, 2*(first+i), []byte(id),
					fmt.Appendf(nil, `{"order_id":%q,"customer":%q,"cents":%d}`, id, customer(first+i), cents[i]))

				id = "order_" + strconv.Itoa(first+paidFor)
				paid, output, partition := cents[paidFor], "orders-settled", placedByClient
				if f.IntN(10) == 0 {
					paid, output = paid-1-f.IntN(99), "orders-disputed"
				}
				if foreign {
					partition = int(crc32.ChecksumIEEE([]byte(id)) % uint32(f.partitions))
				}
				f.put("payments", partition, 2*(first+i)+1, []byte(id), fmt.Appendf(nil, "%s,%d", id, paid))
				f.want.add(output, id, id, customer(first+paidFor), float64(cents[paidFor]), float64(paid))
			}
		}
	}
	return job{
		inputs: []string{"orders", "payments"}, outputs: []string{"orders-settled", "orders-disputed"},
		records: 8_000_000, fields: []string{"order_id", "customer", "cents", "paid"}, feed: feed,
	}
}

func customer(order int) string { return "customer_" + strconv.Itoa(order*7919%50_000) }

// putReading writes a reading with no key, so that its partition says nothing of its sensor.
func (f *feeder) putReading(partition, i int, id string, millis int, temperature float64) {
	f.put("readings", partition, i, nil,
		fmt.Appendf(nil, `{"id":%q,"timestamp":%d,"temperature":%v}`, id, millis, temperature))
}

func feedTally(f *feeder, n int) {
	counts := make([]int, 100_000)
	for i := range n {
		number := f.IntN(len(counts))
		counts[number]++
		id := sensor(number)
		f.putReading(f.IntN(f.partitions), i, id, firstMillis+i, 1+f.Float64()*99)
		f.want.add("readings-tally", id, id, float64(counts[number]))
	}
}

func feedWindow(f *feeder, n int) {
	type pane struct{ sensor, start int }
	type summary struct{ count, max float64 }
	panes := map[pane]summary{}
	for i := range n {
		// Disorder stays inside the job's 5 s bound, so no reading is late.
		number, millis, temperature := f.IntN(2000), firstMillis+i+f.IntN(4000), 1+f.Float64()*99
		f.putReading(f.IntN(f.partitions), i, sensor(number), millis, temperature)
		p := pane{number, millis - millis%60_000}
		panes[p] = summary{panes[p].count + 1, max(panes[p].max, temperature)}
	}
	for partition := range f.partitions { // closes every window but its own
		f.putReading(partition, n, "end", firstMillis+n+600_000, 1)
	}
	for p, s := range panes {
		id := sensor(p.sensor)
		f.want.add("readings-minutely", id, id, float64(p.start), s.count, s.max)
	}
}
