package topology_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

func TestARecordKeepsItsEnvelopeAndNullIsNotEmpty(t *testing.T) {
	headers := []tp.Header{{Key: "b", Value: []byte("1")}, {Key: "a"}, {Key: "b", Value: []byte{}}, {Key: "", Value: []byte("2")}}
	run(t, func(g *tp.Graph) {
		upper := tp.Map(tp.Source(g, "in", text), strings.ToUpper)
		tp.KeyedProcess(tp.Global(upper), "echo", func(op *textOp) func(string) error { return always(op.Emit) }).Sink("out", text)
	}, func(t *testing.T, j *job) {
		for partition, key := range [][]byte{nil, {}, []byte("k")} {
			for _, value := range []string{"", "V"} {
				sent := message{Key: key, Value: []byte(value), Headers: headers, Time: time.UnixMilli(1234).UTC(), Partition: &partition}
				j.Send("in", sent)
				got := j.Driver.Read("out")[0]
				got.Partition = sent.Partition
				equal(t, got, sent)
			}
		}
	})
}

func TestAnEditReachesOnlyWhatTheStepEmitsAfterIt(t *testing.T) {
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		tp.Process(in, "edit", func(op *tp.Op[string]) func(string) error {
			return func(string) error {
				op.Emit("before")
				op.SetKey("new")
				op.SetHeader("h", "2")
				op.SetTimestamp(time.UnixMilli(2))
				op.Emit("after")
				op.ClearKey()
				op.Emit("cleared")
				err := tp.EncodeKey(op, number, 7)
				op.Emit("encoded")
				return err
			}
		}).Sink("edited", text)
		in.WithKey(strings.ToUpper).Sink("keyed", text)
		in.Sink("untouched", text)
	}, func(t *testing.T, j *job) {
		sent := keyed("old", "v")
		sent.Headers, sent.Time = []tp.Header{{Key: "h", Value: []byte("1")}, {Key: "i", Value: []byte("1")}}, time.UnixMilli(1)
		j.Send("in", sent)
		var got []string
		for _, topic := range []string{"edited", "keyed", "untouched"} {
			for _, m := range j.Driver.Read(topic) {
				got = append(got, fmt.Sprintf("%s=%s %s %d", m.Key, m.Value, m.Headers, m.Time.UnixMilli()))
			}
		}
		equal(t, got, []string{
			"old=before [{h 1} {i 1}] 1", "new=after [{i 1} {h 2}] 2", "=cleared [{i 1} {h 2}] 2", "7=encoded [{i 1} {h 2}] 2",
			"V=v [{h 1} {i 1}] 1", "old=v [{h 1} {i 1}] 1",
		})
	})
}

type item struct {
	ID   string   `json:"id"`
	Tags []string `json:"tags"`
}

func TestAnUnchangedValueGoesOutAsItsOriginalBytes(t *testing.T) {
	const original = `{ "tags": ["a"], "extra": 1.0, "id": "x" }`
	json := codecs.JSON[item]()
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", json)
		in.Filter(func(item) bool { return true }).WithKey(func(i item) string { return i.ID }).Sink("filtered", json)
		tp.KeyedProcess(tp.Global(in), "echo", func(op *tp.KeyedOp[string, item]) func(item) error {
			return always(op.Emit)
		}).Sink("shuffled", json)
		tp.Map(in, func(i item) item { return item{"y", i.Tags} }).Sink("changed", json)
		tp.Map(tp.Source(g, "other", json), func(i item) item { i.Tags[0] = "b"; return i }).Sink("in-place", json)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", original)
		j.SendText("other", original)
		j.Expect("filtered", original)
		j.Expect("shuffled", original)
		j.Expect("changed", `{"id":"y","tags":["a"]}`)
		j.Expect("in-place", `{"id":"x","tags":["b"]}`)
	})
}

func TestAnotherFormatIsEncodedAfresh(t *testing.T) {
	type pair struct{ A, B int }
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", codecs.CSV[pair]())
		in.Sink("same", codecs.CSV[pair]())
		in.Sink("other", codecs.CSV[pair](codecs.Separator(';')))
	}, func(_ *testing.T, j *job) {
		j.SendText("in", `01,"2"`)
		j.Expect("same", `01,"2"`)
		j.Expect("other", "1;2")
	})
}

func TestATombstoneReachesEveryBranchAndNoFunction(t *testing.T) {
	side := tp.NewTag[int]("side")
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		mapped := tp.Map(in.Filter(func(string) bool { panic("filter") }), func(string) int { panic("map") })
		split := tp.Split(mapped.WithKey(func(int) string { panic("key") }), func(int) bool { panic("split") })
		split.Select(true).Sink("yes", number)
		split.Otherwise().Sink("no", number)
		main := tp.Process(in, "process", func(op *tp.Op[string]) func(string) error {
			side.Bind(op)
			side.Bind(op)
			return func(string) error { panic("process") }
		})
		main.Sink("main", text)
		side.From(main).Sink("side", number)
	}, func(_ *testing.T, j *job) {
		j.Send("in", tombstone("k"))
		for _, topic := range []string{"yes", "no", "main", "side"} {
			j.ExpectKeyed(topic, "k=null")
		}
	})
}

func TestStepsThatNeedNoValueJudgeTombstones(t *testing.T) {
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		in.FilterRecords(func(r tp.Record) bool { return r.KeyText() == "a" }).Sink("filtered", text)
		tp.SplitRecords(in, tp.Record.KeyText).Select("b").Sink("split", text)
		in.SinkByRecord(func(r tp.Record) (string, error) { return "to-" + r.KeyText(), nil }, text)
		in.SinkTo(func(_ tp.Record, v string) (string, error) { return v, nil }, text).Named("by-value")
	}, func(_ *testing.T, j *job) {
		j.Send("in", tombstone("a"), tombstone("b"))
		j.ExpectKeyed("filtered", "a=null")
		j.ExpectKeyed("split", "b=null")
		j.ExpectKeyed("to-a", "a=null")
		j.ExpectDeadLetters("by-value: unwritable", "by-value: unwritable")
	})
}

func TestAStatefulStepGetsTombstonesInItsHandler(t *testing.T) {
	handling := func(op *textOp) func(string) error {
		op.OnTombstone(func() error {
			op.Emit("deleted " + op.Key())
			op.EmitTombstone()
			return nil
		})
		return always(op.Emit)
	}
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		tp.KeyedProcess(tp.KeyByKafkaKey(in, text), "handled", handling).Sink("a", text)
		tp.KeyedProcess(byInitial(in), "key-from-value", handling).Sink("b", text)
		tp.KeyedProcess(tp.KeyByKafkaKey(in, text), "no-handler", counting).Sink("c", number)
	}, func(t *testing.T, j *job) {
		j.Send("in", tombstone("k"))
		j.ExpectKeyed("a", "k=deleted k", "k=null")
		equal(t, j.Driver.Unread(), []string{})
		equal(t, count(j, "key-from-value", tp.Skipped), 1)
		equal(t, count(j, "no-handler", tp.Skipped), 1)
	})
}

func TestASinkPlacesKeysAsItsClientWould(t *testing.T) {
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		in.Sink("java", text)
		in.Sink("c", text).PartitionedLike(tp.Librdkafka)
	}, func(t *testing.T, j *job) {
		for key := range strings.FieldsSeq("a b c d e f") {
			j.Send("in", keyed(key, "v"))
			equal(t, *j.Driver.Read("java")[0].Partition, tp.Java.Place([]byte(key), 3))
			equal(t, *j.Driver.Read("c")[0].Partition, tp.Librdkafka.Place([]byte(key), 3))
		}
		j.Send("in", at(1, 2, "no key"))
		equal(t, *j.Driver.Read("java")[0].Partition, 2)
	})
}
