package kafkaio_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/integration/simulation/testbed"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

// noise does not compress.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return string(data)
}

func (b *bed) onlyLetter() (letter *kgo.Record, headers map[string]string) {
	b.Helper()
	letters := b.Read(deadLetters)
	if len(letters) != 1 {
		b.Fatalf("there are %d dead letters, want 1", len(letters))
	}
	headers = map[string]string{}
	for _, h := range letters[0].Headers {
		headers[h.Key] = string(h.Value)
	}
	return letters[0], headers
}

func TestAnOutputThatIsTooLargeIsADeadLetter(t *testing.T) {
	for name, limit := range map[string]string{"that holds it": "100000", "that holds its position": "2000"} {
		t.Run(name, func(t *testing.T) {
			run(t, func(b *bed) {
				b.job = copying
				testbed.Check(b.CreateTopic("out", 1, map[string]string{"max.message.bytes": "2000"}))
				testbed.Check(b.CreateTopic(deadLetters, 1, map[string]string{"max.message.bytes": limit}))
				large, compressible := noise(5000), strings.Repeat("x", 5000)
				b.Write(input("a", large, compressible, "b")...)
				b.runToEnd("")
				b.holds("out", "a", compressible, "b")
				letter, headers := b.onlyLetter()
				if string(letter.Value) == large != (limit != "2000") || headers["braid.offset"] != "1" || !strings.Contains(headers["braid.reason"], "too large") {
					b.Errorf("the letter has %d bytes and %q", len(letter.Value), headers)
				}
			})
		})
	}
}

func TestStateThatIsTooLargeStopsTheJob(t *testing.T) {
	run(t, func(b *bed) {
		b.job = func(g *tp.Graph) {
			tp.KeyedProcess(tp.Global(tp.Source(g, "in", text)), "count", func(op *tp.KeyedOp[string, string]) func(string) error {
				state := tp.Value[[]byte](op, "large")
				return func(v string) error { state.Set([]byte(noise(5000))); op.Emit(v); return nil }
			}).Sink("out", text)
		}
		testbed.Check(b.CreateTopic(changelog, partitions, map[string]string{"max.message.bytes": "2000", "cleanup.policy": "compact"}))
		b.Write(input("a")...)
		b.exits(b.start(kafkaio.Settings{}), "too large", changelog)
		b.holds("out")
	})
}

func TestAWriteRefusedForGoodStopsTheJob(t *testing.T) {
	for _, refusal := range []*kerr.Error{kerr.MessageTooLarge, kerr.TopicAuthorizationFailed} {
		runOnBothProtocols(t, func(b *bed) {
			in := b.underWay(kafkaio.Settings{})
			fault := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: refusal, Count: -1})
			b.feed(24)
			b.exits(in, "topic out", refusal.Message)
			fault.Remove()
			b.runToEnd(in.Settings.StateDir)
			b.exact()
		})
	}
}

func TestAnOutputThatMayNotBeCreatedListsTheNeeds(t *testing.T) {
	run(t, func(b *bed) {
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Topic: "out", Err: kerr.TopicAuthorizationFailed, Count: -1})
		b.exits(b.start(kafkaio.Settings{}), "topic out is missing", "The job needs these topics", changelog)
	})
}

func TestAMostlyFailingInputStopsTheJob(t *testing.T) {
	run(t, func(b *bed) {
		b.job = func(g *tp.Graph) { tp.Source(g, "in", codecs.Number[int]()).Sink("out", codecs.Number[int]()) }
		b.Write(input(append(slices.Repeat([]string{"not a number"}, 1500), "7")...)...)
		b.exits(b.start(kafkaio.Settings{UntilEnd: true}), `source "in"`, "--max-failure-rate")
		b.exits(b.start(kafkaio.Settings{UntilEnd: true, MaxFailureRate: 1}))
		if b.holds("out", "7"); len(b.Read(deadLetters)) != 1500 {
			b.Errorf("there are %d dead letters", len(b.Read(deadLetters)))
		}
	})
}

func TestADecompressionBombStopsTheJob(t *testing.T) {
	run(t, func(b *bed) {
		b.job = copying
		testbed.Check(b.CreateTopic("out", 1, nil))
		client := b.NewClient(kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerBatchMaxBytes(200<<20), kgo.BrokerMaxWriteBytes(256<<20))
		defer client.Close()
		testbed.Check(client.ProduceSync(b.Context(), &kgo.Record{Topic: "in", Partition: 2, Value: make([]byte, 129<<20)}).FirstErr())
		b.exits(b.start(kafkaio.Settings{}), "topic in, partition 2, offset 0", "128 MiB")
	})
}

func TestOddRecordsComeThroughAShuffleUnchanged(t *testing.T) {
	run(t, func(b *bed) {
		b.job = func(g *tp.Graph) {
			tp.KeyedProcess(tp.Global(tp.Source(g, "in", codecs.Bytes())), "pass", func(op *tp.KeyedOp[string, []byte]) func([]byte) error {
				op.OnTombstone(func() error { op.EmitTombstone(); return nil })
				return func(v []byte) error { op.Emit(v); return nil }
			}).Sink("out", codecs.Bytes())
		}
		testbed.Check(b.CreateTopic("out", 1, map[string]string{"message.timestamp.after.max.ms": "9223372036854775807"}))
		type content struct {
			key, value []byte
			headers    []kgo.RecordHeader
			timestamp  int64
		}
		var want []content
		headers := []kgo.RecordHeader{{Key: "h"}, {Key: "h", Value: []byte{}}, {Key: "", Value: []byte("v")}}
		for _, key := range [][]byte{nil, {}, []byte("k")} {
			for _, value := range [][]byte{nil, {}, []byte("v")} {
				for i, timestamp := range []int64{-1, 0, 1, time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()} {
					want = append(want, content{key, value, append([]kgo.RecordHeader(nil), headers[:i]...), timestamp})
				}
			}
		}
		for p := range int32(partitions) { // one of them is the key's owner
			for _, c := range want {
				b.Write(&kgo.Record{Topic: "in", Partition: p, Key: c.key, Value: c.value, Headers: c.headers, Timestamp: time.UnixMilli(c.timestamp)})
			}
			b.runToEnd("")
			var got []content
			for _, r := range b.Read("out")[int(p)*len(want):] {
				got = append(got, content{r.Key, r.Value, append([]kgo.RecordHeader(nil), r.Headers...), r.Timestamp.UnixMilli()})
			}
			if !reflect.DeepEqual(got, want) {
				b.Fatalf("from partition %d came\n%#v, want\n%#v", p, got, want)
			}
		}
	})
}

func TestAPatternDoesNotReadTheJobsOwnTopics(t *testing.T) {
	run(t, func(b *bed) {
		b.job = func(g *tp.Graph) { tp.SourceMatching(g, ".*", text).Sink("out", text) }
		b.Write(input("a")...)
		b.runToEnd("")
		b.runToEnd("")
		b.holds("out", "a")
	})
}
