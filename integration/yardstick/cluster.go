//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A cluster is the scratch broker, with one trial's topics on it.
type cluster struct {
	settings
	id      string // the engine's application id, new for each trial
	admin   *kadm.Client
	sendErr atomic.Pointer[error]
}

func openCluster(ctx context.Context, s settings) (*cluster, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.brokers), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return nil, err
	}
	c := &cluster{settings: s, id: fmt.Sprint("yard", time.Now().UnixMilli()), admin: kadm.NewClient(client)}
	if err := c.deleteTopics(ctx); err != nil {
		return nil, err
	}
	for _, topic := range slices.Concat(s.job.inputs, s.job.outputs) {
		for {
			_, err := c.admin.CreateTopic(ctx, int32(s.partitions), -1, nil, topic)
			if err == nil {
				break
			}
			if !errors.Is(err, kerr.TopicAlreadyExists) { // its deletion is still under way
				return nil, err
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	for ctx.Err() == nil { // a broker that is still deleting large logs is slow to serve new ones
		ends, err := c.admin.ListEndOffsets(ctx, slices.Concat(s.job.inputs, s.job.outputs)...)
		if err == nil && ends.Error() == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return c, ctx.Err()
}

// deleteTopics removes the job's topics and those that engines made in earlier trials.
func (c *cluster) deleteTopics(ctx context.Context) error {
	topics, err := c.admin.ListTopics(ctx)
	if err != nil {
		return err
	}
	ours := slices.DeleteFunc(topics.Names(), func(topic string) bool {
		return !strings.Contains(topic, "yard1") && !slices.Contains(slices.Concat(c.job.inputs, c.job.outputs), topic)
	})
	_, err = c.admin.DeleteTopics(ctx, ours...)
	return err
}

func (c *cluster) readOutputs(opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(opts, kgo.SeedBrokers(c.brokers), kgo.ConsumeTopics(c.job.outputs...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()))...)
}

// poll gives up on a reader that stays silent for 15 seconds.
func poll(ctx context.Context, reader *kgo.Client) (kgo.Fetches, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	fetches := reader.PollFetches(ctx)
	return fetches, fetches.Err()
}

func (c *cluster) writeInputs(opts ...kgo.Opt) (*kgo.Client, error) {
	byKey := kgo.StickyKeyPartitioner(nil).ForTopic("")
	return kgo.NewClient(append(opts, kgo.SeedBrokers(c.brokers), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.MaxBufferedRecords(100_000),
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(func(string) func(*kgo.Record, int) int {
			return func(r *kgo.Record, n int) int {
				if r.Partition == placedByClient {
					return byKey.Partition(r, n)
				}
				return int(r.Partition)
			}
		})))...)
}

func (c *cluster) produce(ctx context.Context, client *kgo.Client, r *kgo.Record) {
	client.Produce(ctx, r, func(_ *kgo.Record, err error) {
		if err != nil {
			c.failSend(err)
		}
	})
}

func (c *cluster) failSend(err error) { c.sendErr.CompareAndSwap(nil, &err) }

func (c *cluster) flush(ctx context.Context, client *kgo.Client) error {
	if err := client.Flush(ctx); err != nil {
		return err
	}
	if err := c.sendErr.Load(); err != nil {
		return *err
	}
	return nil
}

// feed sends n records of the job's input and returns what they must give.
func (c *cluster) feed(n int, send func(i int, r *kgo.Record)) digest {
	f := feeder{Rand: rand.New(rand.NewPCG(c.seed, 0)), partitions: c.partitions, start: time.Now().Add(-time.Hour)}
	sent := 0
	f.send = func(r *kgo.Record) {
		send(sent, r)
		sent++
	}
	c.job.feed(&f, n)
	return f.want
}

// pace holds record i back until its turn at the trial's rate.
func (c *cluster) pace(start time.Time, i int) {
	time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(c.rate))))
}

// A sample is the output's progress at one moment.
type sample struct {
	at      time.Time
	written int64 // the sum of the output topics' end offsets
	cpu     time.Duration
}

// awaitOutput samples until the output has reached atLeast offsets and has then stood
// still for quiet. Output that stops short for a whole minute is an error.
func (c *cluster) awaitOutput(ctx context.Context, e *engine, atLeast int64, quiet time.Duration) ([]sample, error) {
	var samples []sample
	for moved := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		ends, err := c.admin.ListEndOffsets(ctx, c.job.outputs...)
		if err != nil {
			return nil, err
		}
		now := sample{at: time.Now(), cpu: e.cpu()}
		ends.Each(func(end kadm.ListedOffset) { now.written += max(end.Offset, 0) })
		if len(samples) > 0 && now.written != samples[len(samples)-1].written {
			moved = now.at
		}
		samples = append(samples, now)
		switch still := now.at.Sub(moved); {
		case now.written >= atLeast && still > quiet:
			return samples, nil
		case e.exited():
			return nil, fmt.Errorf("the engine exited; its output is in %s", e.log)
		case still > time.Minute:
			return nil, fmt.Errorf("wrong output: it stopped at %d of %d records; see %s", now.written, atLeast, e.log)
		}
	}
}

// reaching returns the first sample with at least n offsets written.
func reaching(samples []sample, n int64) sample {
	return samples[slices.IndexFunc(samples, func(s sample) bool { return s.written >= n })]
}
