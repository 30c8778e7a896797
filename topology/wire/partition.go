package wire

import (
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
)

// A Partitioner is a Kafka client's rule for placing a key.
type Partitioner int

// The default rules of the common clients.
const (
	Java Partitioner = iota
	Librdkafka
	Sarama
)

// Place returns the key's partition among n.
func (p Partitioner) Place(key []byte, n int) int {
	switch p {
	case Librdkafka:
		return int(crc32.ChecksumIEEE(key) % uint32(n))
	case Sarama:
		h := fnv.New32a()
		_, _ = h.Write(key) // a hash takes any bytes
		place := int32(h.Sum32()) % int32(n)
		return int(max(place, -place))
	default:
		return int(murmur2(key) & 0x7fffffff % uint32(n))
	}
}

// PlaceRecord returns the record's partition among n. Records with no key follow their input
// partition, which keeps them in order.
func (p Partitioner) PlaceRecord(r *Record, n int) int {
	if r.Key == nil {
		return int(r.Partition) % n
	}
	return p.Place(r.Key, n)
}

// murmur2 is Kafka's variant of the hash, which franz-go does not export.
func murmur2(b []byte) uint32 {
	const seed, mix = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(b))
	for ; len(b) >= 4; b = b[4:] {
		k := binary.LittleEndian.Uint32(b) * mix
		h = h*mix ^ (k^k>>24)*mix
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint32(c) << (8 * i)
		}
		h *= mix
	}
	h = (h ^ h>>13) * mix
	return h ^ h>>15
}
