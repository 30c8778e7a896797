package batch

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Snappy is written in blocks, framed as Java's client frames them. Each is compressed while it is still
// in the processor's cache, and a broker checks it without a buffer of the whole batch's size.
const (
	blockSize    = 32 << 10
	blocksHeader = "\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01"
	// blockOverhead is the most that a block adds to bytes that do not compress.
	blockOverhead = 64
)

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func writesBlocks(c kgo.Compressor) bool {
	if c == nil {
		return false
	}
	_, codec := c.Compress(new(bytes.Buffer), nil)
	return codec == kgo.CodecSnappy
}

// packBlock compresses the records that have been added since the last block.
func (b *records) packBlock(c kgo.Compressor) {
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	if len(b.blocks) == 0 {
		b.blocks = append(b.blocks, blocksHeader...)
	}
	block, _ := c.Compress(buffer, b.data)
	b.blocks = append(binary.BigEndian.AppendUint32(b.blocks, uint32(len(block))), block...)
	b.packed, b.data = b.packed+len(b.data), b.data[:0]
}

// compress returns the whole body, which may lie in the buffer, and its codec.
func (b *records) compress(c kgo.Compressor, buffer *bytes.Buffer) ([]byte, kgo.CompressionCodecType) {
	if b.packed > 0 {
		b.packBlock(c)
		return b.blocks, kgo.CodecSnappy
	}
	if c != nil {
		buffer.Reset()
		if small, codec := c.Compress(buffer, b.data); codec > 0 && len(small) < len(b.data) {
			return small, codec
		}
	}
	return b.data, kgo.CodecNone
}
