package binfmt

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

var primitives = map[reflect.Kind]coder{
	reflect.Bool:   {writeBool, readBool},
	reflect.String: {writeString, readString},
	reflect.Int:    signed[int](), reflect.Int8: signed[int8](), reflect.Int16: signed[int16](),
	reflect.Int32: signed[int32](), reflect.Int64: signed[int64](),
	reflect.Uint: unsigned[uint](), reflect.Uint8: unsigned[uint8](), reflect.Uint16: unsigned[uint16](),
	reflect.Uint32: unsigned[uint32](), reflect.Uint64: unsigned[uint64](),
	reflect.Float32: {write32, read32}, reflect.Float64: {write64, read64},
	reflect.Complex64:  array(reflect.TypeFor[[2]float32](), &coder{write32, read32}),
	reflect.Complex128: array(reflect.TypeFor[[2]float64](), &coder{write64, read64}),
}

func signed[T int | int8 | int16 | int32 | int64]() coder {
	return coder{
		write: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			return binary.AppendVarint(dst, int64(*(*T)(p))), nil
		},
		read: func(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			n, size := binary.Varint(src)
			if size <= 0 || int64(T(n)) != n {
				return nil, errCorrupt
			}
			*(*T)(p) = T(n)
			return src[size:], nil
		},
	}
}

func unsigned[T uint | uint8 | uint16 | uint32 | uint64]() coder {
	return coder{
		write: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			return binary.AppendUvarint(dst, uint64(*(*T)(p))), nil
		},
		read: func(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			n, size := binary.Uvarint(src)
			if size <= 0 || uint64(T(n)) != n {
				return nil, errCorrupt
			}
			*(*T)(p) = T(n)
			return src[size:], nil
		},
	}
}

func writeBool(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	return append(dst, *(*byte)(p)), nil
}

func readBool(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	if len(src) == 0 || src[0] > 1 {
		return nil, errCorrupt
	}
	*(*bool)(p) = src[0] == 1
	return src[1:], nil
}

func write32(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	return binary.LittleEndian.AppendUint32(dst, *(*uint32)(p)), nil
}

func read32(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	if len(src) < 4 {
		return nil, errCorrupt
	}
	*(*uint32)(p) = binary.LittleEndian.Uint32(src)
	return src[4:], nil
}

func write64(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(dst, *(*uint64)(p)), nil
}

func read64(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	if len(src) < 8 {
		return nil, errCorrupt
	}
	*(*uint64)(p) = binary.LittleEndian.Uint64(src)
	return src[8:], nil
}

func appendSized[T string | []byte](dst []byte, data T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func cutSized(src []byte) (data, rest []byte, err error) {
	n, size := binary.Uvarint(src)
	if size <= 0 || n > uint64(len(src)-size) {
		return nil, nil, errCorrupt
	}
	return src[size:][:n], src[size:][n:], nil
}

func writeString(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	return appendSized(dst, *(*string)(p)), nil
}

func readString(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	data, rest, err := cutSized(src)
	*(*string)(p) = string(data)
	return rest, err
}

// appendCount writes the length of a slice or map, keeping 0 for nil.
func appendCount(dst []byte, n int, isNil bool) []byte {
	if isNil {
		return append(dst, 0)
	}
	return binary.AppendUvarint(dst, uint64(n)+1)
}

// cutCount reads what appendCount wrote, with -1 for nil.
func cutCount(src []byte, depth int) (n int, rest []byte, err error) {
	count, size := binary.Uvarint(src)
	switch {
	case size <= 0 || count > uint64(len(src)-size)+1:
		return -1, nil, errCorrupt
	case depth > MaxDepth:
		return -1, nil, errDeep
	}
	return int(count) - 1, src[size:], nil
}

func writeBytes(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	b := *(*[]byte)(p)
	return append(appendCount(dst, len(b), b == nil), b...), nil
}

func readBytes(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	n, src, err := cutCount(src, 0)
	if n < 0 {
		return src, err
	}
	*(*[]byte)(p) = append([]byte{}, src[:n]...)
	return src[n:], nil
}
