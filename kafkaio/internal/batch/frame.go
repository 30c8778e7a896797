// Package batch reads and writes Kafka's record batches, with no allocation for each record.
package batch

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/braid/braid/topology/progress"
)

// Where the fields of a batch's header begin.
const (
	atLength        = 8
	atLeaderEpoch   = 12
	atMagic         = 16
	atCRC           = 17
	atAttributes    = 21
	atLastDelta     = 23
	atProducerID    = 43
	atProducerEpoch = 51
	atSequence      = 53
	headerSize      = 61
)

// The bits of a batch's attributes.
const (
	codecBits     = 0b111
	appendTime    = 1 << 3
	transactional = 1 << 4
	control       = 1 << 5
)

const magic = 2

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Batch is ready to send, but for its stamp.
type Batch struct {
	progress.Partition
	Data    []byte
	Records int32
}

// Stamp says whose batch it is, and where in that producer's sequence.
func (b Batch) Stamp(producerID int64, epoch int16, sequence int32) {
	binary.BigEndian.PutUint64(b.Data[atProducerID:], uint64(producerID))
	binary.BigEndian.PutUint16(b.Data[atProducerEpoch:], uint16(epoch))
	binary.BigEndian.PutUint32(b.Data[atSequence:], uint32(sequence))
	binary.BigEndian.PutUint32(b.Data[atCRC:], crc32.Checksum(b.Data[atAttributes:], castagnoli))
}

// cut splits off the first batch. A fetch may end in part of one, which gives nil.
func cut(data []byte) (first, rest []byte) {
	if len(data) <= atMagic {
		return nil, nil
	}
	size := atLeaderEpoch + int(binary.BigEndian.Uint32(data[atLength:]))
	if size <= atMagic || size > len(data) {
		return nil, nil
	}
	return data[:size], data[size:]
}

// Span returns the offset after the whole batches in data, and the last one's leader epoch.
// Both are -1 if there is none.
func Span(data []byte) (next int64, epoch int32) {
	next, epoch = -1, -1
	for b, rest := cut(data); b != nil; b, rest = cut(rest) {
		next = int64(binary.BigEndian.Uint64(b)) + 1
		if b[atMagic] == magic && len(b) >= headerSize {
			next += int64(binary.BigEndian.Uint32(b[atLastDelta:]))
			epoch = int32(binary.BigEndian.Uint32(b[atLeaderEpoch:]))
		}
	}
	return next, epoch
}
