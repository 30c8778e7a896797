//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type throughputResult struct {
	Records       int   `json:"records"`
	PerSecond     int   `json:"per_second"`
	PerCPUSecond  int   `json:"per_cpu_second"`
	PeakMiB       int   `json:"peak_mib"`
	FirstOutputMs int64 `json:"first_output_ms"`
	Exact         bool  `json:"exact"`
}

// throughput warms the engine up on a quarter of the input, then times the rest. That
// rest is loaded in one transaction, so it appears at once and loading is not timed.
func throughput(ctx context.Context, s settings) (any, error) {
	c, err := openCluster(ctx, s)
	if err != nil {
		return nil, err
	}
	loader, err := c.writeInputs(kgo.TransactionalID(c.id+"-loader"), kgo.TransactionTimeout(10*time.Minute))
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	commit := func() error { return errors.Join(c.flush(ctx, loader), loader.EndTransaction(ctx, kgo.TryCommit)) }

	var e *engine
	var result throughputResult
	defer func() {
		if e != nil {
			e.stop(syscall.SIGKILL)
		}
		_ = os.RemoveAll(c.stateDir(0))
	}()
	warmUp := func() error {
		if err := commit(); err != nil {
			return err
		}
		started := time.Now()
		if e, err = c.startEngine(0); err != nil {
			return err
		}
		samples, err := c.awaitOutput(ctx, e, 1, 3*time.Second)
		if err != nil {
			return err
		}
		result.FirstOutputMs = reaching(samples, 1).at.Sub(started).Milliseconds()
		return loader.BeginTransaction()
	}

	failed := loader.BeginTransaction()
	want := c.feed(s.records, func(i int, r *kgo.Record) {
		if failed == nil && i == s.records/4 {
			failed = warmUp()
		}
		if failed == nil {
			c.produce(ctx, loader, r)
		}
	})
	if failed != nil {
		return nil, failed
	}
	if err := commit(); err != nil {
		return nil, err
	}
	start := sample{at: time.Now(), cpu: e.cpu()}
	samples, err := c.awaitOutput(ctx, e, want.count, 3*time.Second)
	if err != nil {
		return nil, err
	}

	end := reaching(samples, want.count) // written, so that a long commit interval costs nothing
	result.Records = s.records - s.records/4
	result.PerSecond = int(float64(result.Records) / end.at.Sub(start.at).Seconds())
	result.PerCPUSecond = int(float64(result.Records) / (end.cpu - start.cpu).Seconds())
	result.PeakMiB = int(e.peakMiB())
	if err = c.verify(ctx, want); err != nil {
		time.Sleep(10 * time.Second) // the last transaction may still be open
		err = c.verify(ctx, want)
	}
	result.Exact = err == nil
	return result, err
}
