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

// The Cut functions read what the Append functions wrote, and return what follows it. That is nil
// only if the data was too short, so a series of them needs one check, at its end.

// CutInt reads a zigzag varint.
func CutInt(data []byte) (n int64, rest []byte) {
	var u uint64
	for i, b := range data {
		u |= uint64(b&0x7f) << (7 * uint(i) & 63)
		if b < 0x80 {
			return int64(u>>1) ^ -int64(u&1), data[i+1:]
		}
	}
	return 0, nil
}

// CutBytes reads a length and returns that many bytes, without copying them.
func CutBytes(data []byte) (b, rest []byte) {
	n, rest := CutInt(data)
	if n < 0 {
		return nil, rest
	}
	if n > int64(len(rest)) {
		return nil, nil
	}
	return rest[:n:n], rest[n:]
}
