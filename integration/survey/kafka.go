//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A broker says where a trial runs. The scratch broker has no TLS, so the embedded pair shows what TLS costs.
type broker int

const (
	scratch broker = iota
	embedded
	embeddedTLS
)

// A kafka is a broker with one trial's topics, which share a fresh prefix.
type kafka struct {
	prefix  string
	flags   []string  // with which a job connects
	options []kgo.Opt // with which we do
	admin   *kadm.Client
	fake    *kfake.Cluster
}

func (s *survey) openKafka(b broker) (k *kafka, err error) {
	k = &kafka{prefix: fmt.Sprintf("survey%d-", time.Now().UnixMilli())}
	address, options := s.brokers, []kfake.Opt{kfake.NumBrokers(1)}
	if b == embeddedTLS {
		lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
		defer lender.Close()
		authority := filepath.Join(s.dir, "ca.pem")
		if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600); err != nil {
			return nil, err
		}
		options = append(options, kfake.TLS(&tls.Config{Certificates: lender.TLS.Certificates}))
		k.flags = []string{"--tls-ca", authority}
		k.options = []kgo.Opt{kgo.DialTLSConfig(lender.Client().Transport.(*http.Transport).TLSClientConfig)}
	}
	if b != scratch {
		if k.fake, err = kfake.NewCluster(options...); err != nil {
			return nil, err
		}
		address = k.fake.ListenAddrs()[0]
	}
	k.flags = append(k.flags, "--brokers", address)
	k.options = append(k.options, kgo.SeedBrokers(strings.Split(address, ",")...), kgo.MetadataMinAge(50*time.Millisecond))
	k.admin, err = kadm.NewOptClient(k.options...)
	return k, err
}

func (k *kafka) name(suffix string) string { return k.prefix + suffix }

// close deletes the trial's topics, and those that its jobs made.
func (k *kafka) close(ctx context.Context) error {
	if k.fake != nil {
		defer k.fake.Close()
	}
	defer k.admin.Close()
	topics, err := k.admin.ListTopics(ctx)
	if err == nil {
		_, err = k.admin.DeleteTopics(ctx, slices.DeleteFunc(topics.Names(), func(t string) bool { return !strings.HasPrefix(t, k.prefix) })...)
	}
	return err
}

// create returns once the topics are served, so that no job is timed waiting for them.
func (k *kafka) create(ctx context.Context, partitions int32, topics ...string) error {
	created, err := k.admin.CreateTopics(ctx, partitions, -1, nil, topics...)
	if err := errors.Join(err, created.Error()); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		ends, err := k.admin.ListEndOffsets(ctx, topics...)
		if err = errors.Join(err, ends.Error()); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// fill writes the input and returns what it must give. Each record with no key goes to a random partition.
func (k *kafka) fill(ctx context.Context, p plan, feed feed, records int) (expected, error) {
	client, err := kgo.NewClient(append(k.options, kgo.RecordPartitioner(kgo.UniformBytesPartitioner(1, false, true, nil)),
		kgo.MaxBufferedRecords(200_000), kgo.MaxBufferedBytes(64<<20))...)
	if err != nil {
		return expected{}, err
	}
	defer client.Close()
	var failed kgo.FirstErrPromise
	f := feeder{Rand: rand.New(rand.NewPCG(1, 0)), plan: p, put: func(topic string, key, value []byte) {
		client.Produce(ctx, &kgo.Record{Topic: topic, Key: key, Value: value}, failed.Promise())
	}}
	feed(&f, records)
	return f.expected, failed.Err()
}

// verify compares all that is committed in a topic with what is wanted.
func (k *kafka) verify(ctx context.Context, topic string, want digest) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	ends, err := k.admin.ListEndOffsets(ctx, topic)
	if err := errors.Join(err, ends.Error()); err != nil {
		return fmt.Errorf("listing %s: %w", topic, err)
	}
	reader, err := kgo.NewClient(append(k.options, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())...)
	if err != nil {
		return err
	}
	defer reader.Close()
	var got digest
	unread, next := int64(0), map[int32]int64{}
	ends.Each(func(end kadm.ListedOffset) { unread += end.Offset })
	for unread > 0 {
		fetches := reader.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading %s: %w", topic, err)
		}
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				got.add(r.Value)
			}
			reached := min(r.Offset+1, ends[topic][r.Partition].Offset)
			unread, next[r.Partition] = unread-(reached-next[r.Partition]), reached
		}
	}
	if got != want {
		return fmt.Errorf("wrong output in %s: %d records with digest %x, want %d with %x", topic, got.count, got.sum, want.count, want.sum)
	}
	return nil
}
