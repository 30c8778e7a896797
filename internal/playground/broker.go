// Package playground is an embedded broker on which to try a job with no Kafka.
package playground

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// maxLine is a little under Kafka's default limit on a batch.
const maxLine = 1_000_000

// A Broker speaks Kafka's protocol on loopback, and keeps its records in memory.
type Broker struct {
	cluster *kfake.Cluster
	client  *kgo.Client
	address string
	// clock is the timestamp of the last line that was loaded.
	clock time.Time
}

// Start starts a broker with the topics. Port 0 means any free one.
func Start(port, partitions int, topics []string) (*Broker, error) {
	cluster, err := kfake.NewCluster(
		kfake.Ports(port), kfake.SeedTopics(int32(partitions), topics...),
		kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(partitions))
	if err != nil {
		return nil, fmt.Errorf("the embedded broker cannot start: %w", err)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.AllowAutoTopicCreation())
	if err != nil {
		cluster.Close()
		return nil, err
	}
	return &Broker{cluster: cluster, client: client, address: cluster.ListenAddrs()[0]}, nil
}

// Address returns the broker's HOST:PORT.
func (b *Broker) Address() string { return b.address }

// Close stops the broker.
func (b *Broker) Close() {
	b.client.Close()
	b.cluster.Close()
}

// Load writes each line that is not blank as a record, and returns their number. With a separator,
// what comes before the first one is the key, and nothing after it makes a tombstone.
func (b *Broker) Load(ctx context.Context, topic string, text io.Reader, separator string) (int, error) {
	// All lines of one call share a timestamp, and a later call's is later, so that a job reads files in the order given.
	if b.clock = b.clock.Add(time.Millisecond); b.clock.Before(time.Now()) {
		b.clock = time.Now()
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLine)
	writes := kgo.AbortingFirstErrPromise(b.client)
	number, loaded := 0, 0
	for lines.Scan() {
		line := bytes.Clone(lines.Bytes())
		if number++; number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		record := &kgo.Record{Topic: topic, Value: line, Timestamp: b.clock}
		if key, value, found := bytes.Cut(line, []byte(separator)); found && separator != "" {
			if record.Key, record.Value = key, value; len(value) == 0 {
				record.Value = nil
			}
		}
		b.client.Produce(ctx, record, writes.Promise())
		loaded++
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return 0, fmt.Errorf("line %d is longer than 1 MB", number+1)
	}
	return loaded, errors.Join(lines.Err(), b.client.Flush(ctx), writes.Err())
}
