package topology_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
)

type (
	message = topologytest.Message
	job     = topologytest.Job
	textOp  = tp.KeyedOp[string, string]
)

var (
	text   = codecs.Text()
	number = codecs.Number[int]()
)

// run tests a job twice: with everything going through codecs, and with the shortcuts of production.
func run(t *testing.T, build func(*tp.Graph), test func(t *testing.T, j *job)) {
	t.Helper()
	for name, lenient := range map[string]bool{"strict": false, "lenient": true} {
		t.Run(name, func(t *testing.T) { test(t, topologytest.StartWith(t, topologytest.Options{Lenient: lenient}, build)) })
	}
}

func keyed(key, value string) message { return message{Key: []byte(key), Value: []byte(value)} }
func tombstone(key string) message    { return message{Key: []byte(key)} }

// at is a message with a timestamp in milliseconds, on a partition.
func at(ms int64, partition int, value string) message {
	return message{Value: []byte(value), Time: time.UnixMilli(ms), Partition: &partition}
}

// reach brings each of a topic's partitions to a time, with a message that jobs here ignore.
func reach(j *job, topic string, ms int64) {
	j.Send(topic, at(ms, 0, "tick"), at(ms, 1, "tick"), at(ms, 2, "tick"))
}

func notTick(v string) bool { return v != "tick" }

// byInitial keys text by its first letter.
func byInitial(in tp.Input[string]) tp.Keyed[string, string] {
	return tp.KeyBy(in, func(v string) string { return v[:1] })
}

// always turns a function that cannot fail into a step's.
func always[T any](f func(T)) func(T) error {
	return func(v T) error {
		f(v)
		return nil
	}
}

// counting numbers each key's values.
func counting(op *tp.KeyedOp[string, int]) func(string) error {
	count := tp.Value[int](op, "count")
	return always(func(string) {
		n, _ := count.Get()
		count.Set(n + 1)
		op.Emit(n + 1)
	})
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

// stops sends messages that must stop the job.
func stops(t *testing.T, j *job, topic string, messages ...message) *tp.Failure {
	t.Helper()
	err := errors.Join(j.Driver.Send(topic, messages...), j.Driver.Run())
	failure, failed := errors.AsType[*tp.Failure](err)
	if !failed {
		t.Fatalf("got %v, want a failure", err)
	}
	return failure
}

func count(j *job, step string, kind tp.Count) int64 {
	return j.Driver.Count(tp.Counter{Step: step, Kind: kind})
}
