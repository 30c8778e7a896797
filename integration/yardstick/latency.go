//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"
)

type latencyResult struct {
	Rate       int     `json:"rate"`
	P50Ms      float64 `json:"p50_ms"`
	P99Ms      float64 `json:"p99_ms"`
	CPUPercent int     `json:"cpu_percent"`
}

// latency runs the route job at a steady rate and times each record from its turn to be
// sent until a read-committed consumer has its output. The first half is warm-up.
func latency(ctx context.Context, s settings) (any, error) {
	s.job = jobs["route"]
	c, err := openCluster(ctx, s)
	if err != nil {
		return nil, err
	}
	writer, err := c.writeInputs(kgo.ProducerLinger(2 * time.Millisecond))
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	reader, err := c.readOutputs(kgo.FetchMaxWait(100 * time.Millisecond))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	e, err := c.startEngine(0)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(c.stateDir(0))
	defer e.stop(syscall.SIGKILL)

	// A record's timestamp field carries its number, which gives its turn.
	send := func(i int) {
		id := sensor(i % 1000)
		value := id + "," + strconv.Itoa(i) + "," + strconv.Itoa(i%100) + ".5"
		c.produce(ctx, writer, &kgo.Record{Topic: s.job.inputs[i%2], Partition: placedByClient, Key: []byte(id), Value: []byte(value)})
	}
	send(0)
	if _, err := c.awaitOutput(ctx, e, 1, time.Second); err != nil {
		return nil, err
	}
	total, start := s.rate*int(s.duration.Seconds()), time.Now()
	go func() {
		for i := 1; i < total; i++ {
			c.pace(start, i)
			send(i)
		}
	}()

	var delays []float64
	var half sample
	for len(delays) < total-total/2 {
		fetches, err := poll(ctx, reader)
		if err != nil {
			return nil, fmt.Errorf("output stopped after %d timed records; see %s: %w", len(delays), e.log, err)
		}
		elapsed := time.Since(start).Seconds()
		for r := range fetches.RecordsAll() {
			if i := gjson.GetBytes(r.Value, "timestamp").Num; int(i) >= total/2 {
				delays = append(delays, 1000*(elapsed-i/float64(s.rate)))
			}
		}
		if half.at.IsZero() && len(delays) > 0 {
			half = sample{at: time.Now(), cpu: e.cpu()}
		}
	}
	slices.Sort(delays)
	quantile := func(q float64) float64 { return float64(int(10*delays[int(q*float64(len(delays)))])) / 10 }
	return latencyResult{s.rate, quantile(0.5), quantile(0.99), int(100 * (e.cpu() - half.cpu) / time.Since(half.at))}, nil
}
