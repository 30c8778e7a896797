package batch

import (
	"math/bits"

	"github.com/braid/braid/topology/wire"
)

// records is the body of a batch.
type records struct {
	blocks       []byte // the first of them, compressed
	packed       int    // the bytes that those had
	data         []byte // the rest
	count        int32
	first, later int64 // the first timestamp, and the greatest
}

// size is the bytes that it holds.
func (b *records) size() int { return len(b.blocks) + len(b.data) }

func (b *records) add(r *wire.Record) {
	if b.count == 0 {
		b.first, b.later = r.Timestamp, r.Timestamp
	}
	delta := r.Timestamp - b.first
	size := 1 + intSize(delta) + intSize(int64(b.count)) + bytesSize(r.Key) + bytesSize(r.Value) + max(1, len(r.Headers))
	data := append(wire.AppendInt(b.data, int64(size)), 0) // no attributes
	data = wire.AppendInt(wire.AppendInt(data, delta), int64(b.count))
	data = wire.AppendBytes(wire.AppendBytes(data, r.Key), r.Value)
	if len(r.Headers) == 0 {
		data = append(data, 0)
	} else {
		data = append(data, r.Headers...)
	}
	b.data, b.count, b.later = data, b.count+1, max(b.later, r.Timestamp)
}

func intSize(n int64) int { return (bits.Len64(uint64(n<<1^n>>63)|1) + 6) / 7 }

func bytesSize(b []byte) int { return intSize(int64(len(b))) + len(b) }

// cutRecord reads the first record of a batch's body, with its offset and timestamp as differences
// from the batch's. It returns what follows, or nil if there was no whole record.
func cutRecord(body []byte, into *wire.Record) []byte {
	record, body := wire.CutBytes(body)
	if len(record) == 0 {
		return nil
	}
	into.Timestamp, record = wire.CutInt(record[1:]) // past the attributes
	into.Offset, record = wire.CutInt(record)
	into.Key, record = wire.CutBytes(record)
	if into.Value, record = wire.CutBytes(record); record == nil {
		return nil
	}
	into.Headers = nil
	if len(record) > 1 {
		into.Headers = record
	}
	return body
}
