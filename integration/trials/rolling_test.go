//go:build linux

package trials

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
)

// The pauses are figures to read, against an aim of 2 seconds. They depend on the machine, so they fail nothing.
func TestARollingRestart(t *testing.T) {
	const (
		sensors, perSecond, seconds = 10_000, 50_000, 50
		readings                    = perSecond * seconds
	)
	j := ofExample(t, "tally", "readings", "readings-tally")
	instances := []*instance{j.start("--instance", "a"), j.start("--instance", "b"), j.start("--instance", "c")}
	for _, in := range instances {
		in.awaitTasks(partitions / len(instances))
	}
	fed := j.feed(readings, perSecond, func(i int) []*kgo.Record {
		key := fmt.Appendf(nil, "s%d", i%sensors)
		return []*kgo.Record{{Topic: "readings", Key: key, Value: fmt.Appendf(nil, `{"id":"%s","timestamp":%d,"temperature":20.5}`, key, i)}}
	})

	var longest atomic.Int64
	watched := j.watchTallies(readings, &longest)
	report := func(stage string, length time.Duration) {
		time.Sleep(length)
		t.Logf("%s: the longest pause of a key was %v, at a load of %s", stage, time.Duration(longest.Swap(0)).Round(time.Millisecond), loadAverage(t))
	}
	report("warming up", 5*time.Second)
	report("before the restarts", 5*time.Second)
	for _, in := range instances {
		began := time.Now()
		in.Stop()
		stopped := time.Since(began)
		in.spawn()
		in.awaitReady()
		t.Logf("%s had stopped after %v, and was ready after %v", in.flags[1], stopped.Round(time.Millisecond), time.Since(began).Round(time.Millisecond))
		report("restarting "+in.flags[1], 8*time.Second)
	}
	select {
	case <-fed:
		t.Fatal("the input ended before the restarts did")
	default:
	}
	<-watched
	report("after the restarts", 0)
	for _, in := range instances {
		in.Stop()
	}
	total := 0
	j.kafka.Scan(t, "readings-tally", func(*kgo.Record) { total++ })
	if total != readings {
		t.Errorf("there are %d tallies, want %d", total, readings)
	}
}

// watchTallies checks n committed tallies as they come, and keeps the longest time between two of one key.
func (j *trial) watchTallies(n int, longest *atomic.Int64) <-chan struct{} {
	type sensor struct {
		count int
		seen  time.Time
	}
	reader := j.kafka.Client(j.t, kgo.ConsumeTopics("readings-tally"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	return j.background(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, kafkatest.Patience)
		defer cancel()
		for sensors := map[string]*sensor{}; n > 0; {
			fetches := reader.PollFetches(ctx)
			now := time.Now()
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("%d tallies are missing: %w", n, err)
			}
			for r := range fetches.RecordsAll() {
				s := sensors[string(r.Key)]
				if s == nil {
					s = &sensor{seen: now}
					sensors[string(r.Key)] = s
				}
				if pause := int64(now.Sub(s.seen)); pause > longest.Load() {
					longest.Store(pause)
				}
				s.count, s.seen, n = s.count+1, now, n-1
				if !bytes.HasSuffix(r.Value, fmt.Appendf(nil, `"count":%d}`, s.count)) {
					return fmt.Errorf("got %s, want the count %d", r.Value, s.count)
				}
			}
		}
		return nil
	})
}
