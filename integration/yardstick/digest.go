//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A digest identifies a multiset of records, whatever their order.
type digest struct {
	count int64
	sum   uint64
}

var digestSeed = maphash.MakeSeed()

// add takes one record; each field is a string or a float64.
func (d *digest) add(topic, key string, fields ...any) {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	maphash.WriteComparable(&h, [2]string{topic, key})
	for _, field := range fields {
		maphash.WriteComparable(&h, field)
	}
	d.count++
	d.sum += h.Sum64()
}

// verify reads the committed output and compares it with what the input must give.
func (c *cluster) verify(ctx context.Context, want digest) error {
	ends, err := c.admin.ListCommittedOffsets(ctx, c.job.outputs...)
	if err != nil {
		return err
	}
	open := 0
	ends.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			open++
		}
	})
	reader, err := c.readOutputs(kgo.KeepControlRecords())
	if err != nil {
		return err
	}
	defer reader.Close()

	var got digest
	disordered, last := 0, map[[2]string]float64{}
	for open > 0 {
		fetches, err := poll(ctx, reader)
		if err != nil { // also when aborted records, which a reader never sees, end a partition
			return fmt.Errorf("output unfinished after %d of %d records: %w", got.count, want.count, err)
		}
		for r := range fetches.RecordsAll() {
			if r.Offset+1 == ends[r.Topic][r.Partition].Offset {
				open--
			}
			if r.Attrs.IsControl() {
				continue
			}
			key, value := string(r.Key), string(r.Value)
			got.add(r.Topic, key, c.job.compared(value)...)
			if c.job.rising != "" {
				stream, now := [2]string{r.Topic, key}, gjson.Get(value, c.job.rising).Num
				if now < last[stream] {
					disordered++
				}
				last[stream] = now
			}
		}
	}
	switch {
	case got.count != want.count:
		return fmt.Errorf("wrong output: %d records, want %d", got.count, want.count)
	case got.sum != want.sum:
		return errors.New("wrong output: the count is right, but a topic, key or value is not")
	case disordered > 0:
		return fmt.Errorf("wrong output: %d records are out of order within their key", disordered)
	}
	return nil
}

func (j job) compared(value string) []any {
	if j.fields == nil {
		return []any{value}
	}
	fields := make([]any, len(j.fields))
	for i, name := range j.fields {
		switch field := gjson.Get(value, name); field.Type {
		case gjson.Number:
			fields[i] = field.Num
		default:
			fields[i] = field.String()
		}
	}
	return fields
}
