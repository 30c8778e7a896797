package wire

import "encoding/binary"

// AppendInt appends Kafka's zigzag varint.
func AppendInt(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

// AppendBytes appends a length, which is -1 for nil, and then the bytes.
func AppendBytes(dst, b []byte) []byte {
	if b == nil {
		return append(dst, 1)
	}
	return append(AppendInt(dst, int64(len(b))), b...)
}

// AppendText appends a length and then the text.
func AppendText(dst []byte, s string) []byte { return append(AppendInt(dst, int64(len(s))), s...) }

// A Reader reads what the Append functions wrote.
type Reader struct {
	Data []byte
	// Corrupt is set once a read has run past the data. Later reads give zeros.
	Corrupt bool
}

// Int reads a zigzag varint.
func (r *Reader) Int() int64 {
	var u uint64
	for i, b := range r.Data {
		u |= uint64(b&0x7f) << (7 * uint(i) & 63)
		if b < 0x80 {
			r.Data = r.Data[i+1:]
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	r.Data, r.Corrupt = nil, true
	return 0
}

// Bytes reads a length and returns that many bytes, without copying them.
func (r *Reader) Bytes() []byte {
	n := r.Int()
	if n < 0 {
		return nil
	}
	if n > int64(len(r.Data)) {
		r.Data, r.Corrupt = nil, true
		return nil
	}
	b := r.Data[:n:n]
	r.Data = r.Data[n:]
	return b
}
