package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

var compressions = []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newDecompressor returns the one that a job's client has. That client never connects.
func newDecompressor(t testing.TB) kgo.Decompressor {
	client := must(kgo.NewClient(append(ClientOptions(), kgo.DisableClientMetrics())...))
	t.Cleanup(client.Close)
	return client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
}

func randomRecords(seed uint64, n int) []wire.Record {
	r := rand.New(rand.NewPCG(seed, 0))
	some := func() []byte {
		if r.IntN(6) == 0 {
			return nil
		}
		return bytes.Repeat([]byte{byte(r.Uint32())}, r.IntN(1<<r.IntN(12)))
	}
	records := make([]wire.Record, n)
	for i := range records {
		headers := make([]wire.Header, r.IntN(3))
		for h := range headers {
			headers[h] = wire.Header{Key: string(some()), Value: some()}
		}
		records[i] = wire.Record{Offset: int64(i), Timestamp: r.Int64N(1<<r.IntN(43)) - 1, Key: some(), Value: some(), Headers: wire.AppendHeaders(nil, headers)}
	}
	return records
}

// write takes records the way that a task's do, and returns them as a broker would, less those that were too large.
func write(t testing.TB, codec kgo.CompressionCodec, limit, perDelivery int, records []wire.Record) (log []byte, taken []wire.Record) {
	compressor := must(kgo.DefaultCompressor(codec))
	task, committer := NewWriter(compressor), NewWriter(compressor)
	for delivery := range slices.Chunk(records, perDelivery) {
		for _, r := range delivery {
			r.Offset = int64(len(taken))
			if err := task.Lane(progress.Partition{}, limit).Add(&r); err == nil {
				taken = append(taken, r)
			} else if !errors.Is(err, ErrTooLarge) || headerSize+recordOverhead+len(r.Key)+len(r.Value)+len(r.Headers) <= limit {
				t.Fatal(err)
			}
		}
		if err := committer.Absorb(task.Take()); err != nil || task.Size() != 0 {
			t.Fatalf("%v, with %d bytes left", err, task.Size())
		}
	}
	offset := int32(0)
	for _, b := range committer.Close() {
		if b.Stamp(7, 1, offset); len(b.Data) > limit {
			t.Fatalf("a batch has %d bytes, and the limit is %d", len(b.Data), limit)
		}
		binary.BigEndian.PutUint64(b.Data, uint64(offset))
		log, offset = append(log, b.Data...), offset+b.Records
	}
	return log, taken
}

func read(d kgo.Decompressor, log []byte, from int64, aborted ...Aborted) (records []wire.Record, next int64, err error) {
	r := NewReader(d, "", 0, from)
	for r.Load(log, aborted); ; {
		if found, err := r.Next(); !found {
			return records, r.Offset, err
		}
		record := r.Record
		record.Key, record.Value, record.Headers = bytes.Clone(record.Key), bytes.Clone(record.Value), wire.AppendHeaders(nil, record.Headers.List())
		records = append(records, record)
	}
}

func readByFranz(t testing.TB, log []byte) (records []wire.Record) {
	fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &kmsg.FetchResponseTopicPartition{RecordBatches: log}, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		t.Fatal(fetched.Err)
	}
	for _, r := range fetched.Records {
		var headers []wire.Header
		for _, h := range r.Headers {
			headers = append(headers, wire.Header{Key: h.Key, Value: h.Value})
		}
		records = append(records, wire.Record{Offset: r.Offset, Timestamp: r.Timestamp.UnixMilli(), Key: r.Key, Value: r.Value, Headers: wire.AppendHeaders(nil, headers)})
	}
	return records
}

func same(t testing.TB, got, want []wire.Record) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("record %d is %#v, want %#v", i, got[i], want[i])
		}
	}
}

func TestWeReadWhatFranzGoWrites(t *testing.T) {
	for i, codec := range compressions {
		t.Run(fmt.Sprint("codec ", i), func(t *testing.T) {
			var network kfake.VirtualNetwork
			broker := kfake.MustCluster(kfake.Ports(9001), kfake.ListenFn(network.Listen), kfake.SeedTopics(1, "t"))
			defer broker.Close()
			client := must(kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.Dialer(network.DialContext),
				kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(20_000)))
			defer client.Close()
			want := randomRecords(uint64(i), 500)
			var records []*kgo.Record
			for _, r := range want {
				record := &kgo.Record{Topic: "t", Key: r.Key, Value: r.Value, Timestamp: time.UnixMilli(r.Timestamp)}
				for _, h := range r.Headers.List() {
					record.Headers = append(record.Headers, kgo.RecordHeader{Key: h.Key, Value: h.Value})
				}
				records = append(records, record)
			}
			if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
				t.Fatal(err)
			}
			ask, req := kmsg.NewFetchRequestTopicPartition(), kmsg.NewPtrFetchRequest()
			ask.PartitionMaxBytes = 10 << 20
			req.Topics = []kmsg.FetchRequestTopic{{TopicID: broker.TopicInfo("t").TopicID, Partitions: []kmsg.FetchRequestTopicPartition{ask}}}
			log := must(req.RequestWith(t.Context(), client.Broker(0))).Topics[0].Partitions[0].RecordBatches

			got, next, err := read(newDecompressor(t), log, 123)
			if span, _ := Span(log); err != nil || next != 500 || span != 500 || int(log[atAttributes+1]&codecBits) != i {
				t.Fatalf("read to %d of %d, in codec %d: %v", next, span, log[atAttributes+1]&codecBits, err)
			}
			same(t, got, want[123:])
		})
	}
}

func TestAPartialBatchWaitsAndADamagedOneIsRefused(t *testing.T) {
	d := newDecompressor(t)
	log, want := write(t, kgo.NoCompression(), 600, 100, randomRecords(1, 25))
	for end := range log {
		got, next, err := read(d, log[:end], 0)
		if span, _ := Span(log[:end]); err != nil || next != int64(len(got)) || max(span, 0) != next {
			t.Fatalf("cut at %d: %d records, next %d, span %d, %v", end, len(got), next, span, err)
		}
		same(t, got, want[:len(got)])
	}
	first, _ := cut(log)
	for at := atCRC; at < len(first); at++ {
		damaged := slices.Clone(first)
		damaged[at] ^= 4
		if got, _, err := read(d, damaged, 0); len(got) > 0 || !errors.Is(err, ErrCorrupt) {
			t.Fatalf("with byte %d changed: %d records, %v", at, len(got), err)
		}
	}
}

// FuzzWriter checks what we write against both franz-go's reader and ours.
func FuzzWriter(f *testing.F) {
	for codec := range uint8(len(compressions)) {
		f.Add(codec, uint32(1<<20), uint16(1500), uint16(700), []byte("key"), []byte("value"), int64(1700000000000))
		f.Add(codec, uint32(300), uint16(200), uint16(3), []byte{}, make([]byte, 900), int64(-1))
	}
	d := newDecompressor(f)
	f.Fuzz(func(t *testing.T, codec uint8, limit uint32, n, perDelivery uint16, key, value []byte, timestamp int64) {
		records := randomRecords(uint64(timestamp), 1+int(n%4000))
		records[len(records)/2] = wire.Record{Key: key, Value: value, Timestamp: timestamp % (1 << 42)}
		log, want := write(t, compressions[int(codec)%len(compressions)], 100+int(limit%(2<<20)), 1+int(perDelivery), records)
		same(t, readByFranz(t, log), want)
		got, _, err := read(d, log, 0)
		if err != nil {
			t.Fatal(err)
		}
		same(t, got, want)
	})
}

// FuzzReader mends the checksums, so that the damage reaches the parser. Offsets must still only rise.
func FuzzReader(f *testing.F) {
	for _, codec := range compressions {
		log, _ := write(f, codec, 600, 2, randomRecords(3, 6))
		f.Add(log, int64(1), int64(7))
		f.Add(log, int64(0), int64(8))
	}
	d := newDecompressor(f)
	f.Fuzz(func(t *testing.T, log []byte, from, abortedProducer int64) {
		log = slices.Clone(log)
		for b, rest := cut(log); len(b) >= atAttributes; b, rest = cut(rest) {
			binary.BigEndian.PutUint32(b[atCRC:], crc32.Checksum(b[atAttributes:], castagnoli))
		}
		Span(log)
		records, _, _ := read(d, log, from, Aborted{ProducerID: abortedProducer})
		for _, r := range records {
			if r.Offset < from {
				t.Fatalf("offset %d came when %d was next", r.Offset, from)
			}
			from = r.Offset + 1
		}
	})
}
