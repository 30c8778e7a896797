package batch

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

const (
	// fullSize is where a batch closes. A request takes one batch for each partition, so smaller ones cost round trips.
	fullSize = 1 << 20
	// looseSize is below what a batch is handed on open, to be merged with those of other tasks.
	looseSize = 16 << 10
	// recordOverhead is the most that framing adds to a record's key, value and headers.
	recordOverhead = 32
)

// ErrTooLarge is the error for a record that its topic would refuse.
var ErrTooLarge = errors.New("the record is too large")

var bodies = sync.Pool{New: func() any { return new(records) }}

// A Writer gathers records for many partitions into batches.
type Writer struct {
	compressor kgo.Compressor
	inBlocks   bool
	lanes      map[progress.Partition]*Lane
	open       []*Lane
	closed     []Batch
	size       int
}

// A Lane takes the records of one partition.
type Lane struct {
	writer    *Writer
	partition progress.Partition
	limit     int
	body      *records
	listed    bool // in writer.open
}

// NewWriter returns an empty writer. The compressor may be nil.
func NewWriter(compressor kgo.Compressor) *Writer {
	return &Writer{compressor: compressor, inBlocks: writesBlocks(compressor), lanes: map[progress.Partition]*Lane{}}
}

// Lane returns the lane of a partition whose topic takes batches of up to limit bytes.
func (w *Writer) Lane(p progress.Partition, limit int) *Lane {
	if w.lanes[p] == nil {
		w.lanes[p] = &Lane{writer: w, partition: p, limit: limit}
	}
	return w.lanes[p]
}

// Size returns the bytes that the writer holds.
func (w *Writer) Size() int { return w.size }

// Add copies a record into the lane.
func (l *Lane) Add(r *wire.Record) error {
	size, room := len(r.Key)+len(r.Value)+len(r.Headers)+recordOverhead, min(l.limit-headerSize-blockOverhead, fullSize)
	w := l.writer
	switch body := l.body; {
	case body == nil:
	case max(body.packed, len(body.blocks))+len(body.data)+size > room:
		l.close()
	case w.inBlocks && len(body.data) >= blockSize:
		w.size -= body.size()
		body.packBlock(w.compressor)
		w.size += body.size()
	}
	if l.body == nil {
		l.body = bodies.Get().(*records)
		if !l.listed {
			l.listed, w.open = true, append(w.open, l)
		}
	}
	before := len(l.body.data)
	l.body.add(r)
	if w.size += len(l.body.data) - before; size <= room {
		return nil
	}
	l.close() // the limit is on compressed bytes, so only trying will tell
	if alone := w.closed[len(w.closed)-1]; len(alone.Data) > l.limit {
		w.closed, w.size = w.closed[:len(w.closed)-1], w.size-len(alone.Data)
		return fmt.Errorf("%w: it takes %d bytes, and max.message.bytes of topic %s is %d", ErrTooLarge, len(alone.Data), alone.Topic, l.limit)
	}
	return nil
}

func (l *Lane) close() {
	if l.body == nil {
		return
	}
	w, body := l.writer, l.body
	w.size -= body.size()
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	data, codec := body.compress(w.compressor, buffer)
	frame := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: magic, Attributes: transactional | int16(codec), LastOffsetDelta: body.count - 1,
		FirstTimestamp: body.first, MaxTimestamp: body.later, NumRecords: body.count, Records: data,
	}
	size := headerSize + len(frame.Records)
	frame.Length = int32(size - atLeaderEpoch)
	w.closed = append(w.closed, Batch{l.partition, frame.AppendTo(make([]byte, 0, size)), body.count})
	w.size += size
	l.body = nil
	body.release()
}

func (b *records) release() {
	if cap(b.data) <= 2*fullSize {
		*b = records{blocks: b.blocks[:0], data: b.data[:0]}
		bodies.Put(b)
	}
}

// A Load is what one writer hands to another.
type Load struct {
	Size   int
	closed []Batch
	loose  []Lane
}

// Take empties the writer.
func (w *Writer) Take() Load {
	var loose []Lane
	for _, l := range w.open {
		if l.body != nil && l.body.packed == 0 && len(l.body.data) < looseSize {
			loose, l.body = append(loose, *l), nil
		}
	}
	closed := w.closeAll()
	load := Load{w.size, closed, loose}
	w.size = 0
	return load
}

// Absorb adds a load after what the writer holds. Merging small batches keeps their number from
// growing as tasks times partitions.
func (w *Writer) Absorb(load Load) error {
	for _, b := range load.closed {
		if l := w.lanes[b.Partition]; l != nil {
			l.close()
		}
		w.closed = append(w.closed, b)
	}
	for _, from := range load.loose {
		to, r := w.Lane(from.partition, from.limit), new(wire.Record)
		for rest := cutRecord(from.body.data, r); rest != nil; rest = cutRecord(rest, r) {
			r.Timestamp += from.body.first
			if err := to.Add(r); err != nil {
				return err
			}
		}
		from.body.release()
	}
	return nil
}

// Close empties the writer into batches. Those of one partition are in order.
func (w *Writer) Close() []Batch {
	closed := w.closeAll()
	w.size = 0
	return closed
}

func (w *Writer) closeAll() []Batch {
	for _, l := range w.open {
		l.close()
		l.listed = false
	}
	closed := w.closed
	w.open, w.closed = w.open[:0], nil
	return closed
}
