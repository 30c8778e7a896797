package batch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// MaxDecompressed is the most bytes that one batch may grow to.
const MaxDecompressed = 128 << 20

// ClientOptions give a franz-go client the decompressor that a Reader needs.
func ClientOptions() []kgo.Opt {
	return []kgo.Opt{kgo.WithPools(buffers), kgo.MaxDecompressBatchBytes(MaxDecompressed)}
}

type bufferPool struct{ sync.Pool }

var buffers = new(bufferPool)

func (p *bufferPool) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	if b, ok := p.Get().(*[]byte); ok {
		return *b
	}
	return nil
}

func (p *bufferPool) PutDecompressBytes(b []byte) {
	if cap(b) <= 4<<20 {
		p.Put(&b)
	}
}

// An Aborted transaction is one whose batches a fetch holds but a reader must skip.
type Aborted = kmsg.FetchResponseTopicPartitionAbortedTransaction

// ErrCorrupt is the error for a batch whose bytes are not those that were written.
var ErrCorrupt = errors.New("a batch is corrupt")

// A Reader gives the committed records of one partition's fetches.
type Reader struct {
	// Record is the one that Next found. Its bytes last until the next call.
	Record wire.Record
	// Offset is below no record that is still to come. It moves past markers, gaps and aborted records.
	Offset int64

	decompressor kgo.Decompressor
	data         []byte
	aborted      []Aborted
	header       kmsg.RecordBatch
	body         []byte
	ahead        prefetch.Bytes
	left         int32
	buffer       []byte
}

// NewReader returns a reader that skips what lies before an offset.
func NewReader(decompressor kgo.Decompressor, topic string, partition int32, offset int64) *Reader {
	return &Reader{Record: wire.Record{Topic: topic, Partition: partition}, Offset: offset, decompressor: decompressor}
}

// Load gives the reader the next fetch, once Next has found nothing.
func (r *Reader) Load(data []byte, aborted []Aborted) {
	r.data, r.aborted = data, slices.Clone(aborted)
}

// Next finds the next record, or reports that the fetch is used up.
func (r *Reader) Next() (bool, error) {
	for {
		for r.left > 0 {
			r.left--
			r.ahead.Reach(r.body)
			record := &r.Record
			if r.body = cutRecord(r.body, record); r.body == nil {
				return false, ErrCorrupt
			}
			record.Offset += r.header.FirstOffset
			if record.Timestamp += r.header.FirstTimestamp; r.header.Attributes&appendTime != 0 {
				record.Timestamp = r.header.MaxTimestamp
			}
			if record.Offset >= r.Offset {
				r.Offset = record.Offset + 1
				return true, nil
			}
		}
		r.endBatch()
		var batch []byte
		if batch, r.data = cut(r.data); batch == nil {
			return false, nil
		}
		if err := r.beginBatch(batch); err != nil {
			return false, err
		}
	}
}

// Upcoming fills keys with those of the batch's next records, as far as it has any. They last as the Record does.
func (r *Reader) Upcoming(keys []string) []string {
	var next wire.Record
	keys = keys[:min(len(keys), int(r.left))]
	for i, body := 0, r.body; i < len(keys); i++ {
		body = cutRecord(body, &next)
		keys[i] = unsafe.String(unsafe.SliceData(next.Key), len(next.Key))
	}
	return keys
}

func (r *Reader) endBatch() {
	if r.header.Magic == magic {
		r.Offset = max(r.Offset, r.header.FirstOffset+int64(r.header.LastOffsetDelta)+1)
	}
	if r.buffer != nil {
		buffers.PutDecompressBytes(r.buffer)
	}
	r.header, r.body, r.ahead, r.buffer = kmsg.RecordBatch{}, nil, prefetch.Bytes{}, nil
	r.Record.Key, r.Record.Value, r.Record.Headers = nil, nil, nil // or an idle partition would pin a whole fetch
}

func (r *Reader) beginBatch(batch []byte) error {
	if batch[atMagic] != magic {
		return fmt.Errorf("its records are in message format %d, from before Kafka 0.11, which Braid does not read", batch[atMagic])
	}
	h := &r.header
	if h.ReadFrom(batch) != nil || uint32(h.CRC) != crc32.Checksum(batch[atAttributes:], castagnoli) {
		return ErrCorrupt
	}
	aborted := slices.IndexFunc(r.aborted, func(a Aborted) bool {
		return a.ProducerID == h.ProducerID && a.FirstOffset <= h.FirstOffset+int64(h.LastOffsetDelta)
	})
	isControl := h.Attributes&control != 0
	if isControl && aborted < 0 || !isControl && aborted >= 0 && h.Attributes&transactional != 0 {
		return nil
	}
	r.body = h.Records
	if codec := kgo.CompressionCodecType(h.Attributes & codecBits); codec != kgo.CodecNone {
		var err error
		if r.buffer, err = r.decompressor.Decompress(h.Records, codec); err != nil {
			return fmt.Errorf("a batch cannot be decompressed within %d MiB: %w", MaxDecompressed>>20, err)
		}
		r.body = r.buffer
	}
	if !isControl {
		r.left = h.NumRecords
	} else if marker := new(wire.Record); cutRecord(r.body, marker) != nil && string(marker.Key) == abortMarker {
		r.aborted = slices.Delete(r.aborted, aborted, aborted+1)
	}
	return nil
}

// abortMarker is the key of the control record that ends an aborted transaction: version 0, type 0.
const abortMarker = "\x00\x00\x00\x00"
