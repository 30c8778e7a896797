//go:build linux

// Yardstick measures any Kafka stream processor from outside: it feeds input
// topics, runs the engine as a process, and checks every committed output
// record against a model. docs/performance.md describes the jobs and the method.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"
)

// settings are the flags that every trial shares.
type settings struct {
	brokers    string
	job        job
	records    int
	partitions int
	rate       int
	duration   time.Duration
	seed       uint64
	timeout    time.Duration
	command    []string

	// These are for compare.
	jobs, engines []string
	runs          int
}

// with returns the settings for one job.
func (s settings) with(job string) settings {
	s.job = jobs[job]
	s.records = cmp.Or(s.records, s.job.records)
	return s
}

type trial func(context.Context, settings) (any, error)

func limited(ctx context.Context, run trial, s settings) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return run(ctx, s)
}

var trials = map[string]trial{
	"throughput": throughput,
	"latency":    latency,
	"faults":     faults,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "yardstick:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || trials[args[0]] == nil && args[0] != "compare" {
		return errors.New("usage: yardstick compare [flags], or yardstick throughput|latency|faults [flags] -- COMMAND {brokers} {id} {dir}")
	}
	var s settings
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	names := flags.String("job", "route,relay,reconcile,reconcile-foreign,tally,window", "the jobs; all trials but compare run the first")
	engines := flags.String("engines", "flink,streams,go,yaml", "compare: the engines")
	flags.IntVar(&s.runs, "runs", 3, "compare: how many runs each median is of")
	flags.StringVar(&s.brokers, "brokers", "127.0.0.1:19092", "a scratch broker: the job's topics are deleted there")
	flags.IntVar(&s.records, "records", 0, "throughput: input records (default: the job's own size)")
	flags.IntVar(&s.partitions, "partitions", 8, "partitions of each topic")
	flags.IntVar(&s.rate, "rate", 10_000, "latency, faults: input records a second")
	flags.DurationVar(&s.duration, "for", 20*time.Second, "latency, faults: how long input keeps coming")
	flags.Uint64Var(&s.seed, "seed", 1, "seed of the input and of the faults")
	flags.DurationVar(&s.timeout, "timeout", 8*time.Minute, "limit on one trial")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	s.jobs, s.engines, s.command = strings.Split(*names, ","), strings.Split(*engines, ","), flags.Args()
	for _, name := range s.jobs {
		if _, known := jobs[name]; !known {
			return fmt.Errorf("no job named %q", name)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if args[0] == "compare" {
		return compare(ctx, s)
	}
	result, err := limited(ctx, trials[args[0]], s.with(s.jobs[0]))
	if result != nil {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(result))
	}
	return err
}
