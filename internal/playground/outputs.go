package playground

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/internal/terminal"
)

// PrintTopics prints the committed records of each topic that show accepts. The broker must have
// one partition a topic, and nothing may be writing.
func (b *Broker) PrintTopics(ctx context.Context, w io.Writer, show func(topic string) bool) error {
	ends, err := kadm.NewClient(b.client).ListEndOffsets(ctx)
	if err != nil {
		return err
	}
	for _, topic := range slices.Sorted(maps.Keys(ends)) {
		if !show(topic) {
			continue
		}
		lines, err := b.read(ctx, topic, ends[topic][0].Offset)
		if err != nil {
			return fmt.Errorf("reading %s: %w", topic, err)
		}
		fmt.Fprintf(w, "\n%s: %s\n%s", topic, terminal.Count(len(lines), "record"), strings.Join(lines, ""))
	}
	return nil
}

func (b *Broker) read(ctx context.Context, topic string, end int64) (lines []string, err error) {
	// The last offset is a commit marker, so the markers are needed to see the end.
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Address()), kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for next := int64(0); next < end; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			if next = record.Offset + 1; !record.Attrs.IsControl() {
				lines = append(lines, "  "+Describe(record.Key, record.Value)+"\n")
			}
		}
	}
	return lines, nil
}

// Describe returns a record as one line.
func Describe(key, value []byte) string {
	line := terminal.Text(string(value))
	if value == nil {
		line = "(tombstone)"
	}
	if key != nil {
		line = terminal.Text(string(key)) + " => " + line
	}
	return line
}
