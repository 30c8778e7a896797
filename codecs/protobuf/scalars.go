package protobuf

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/scalar"
	"github.com/braid/braid/codecs/protobuf/internal/slot"
)

// Kinds that are not here are varints.
var wireTypes = map[protoreflect.Kind]protowire.Type{
	protoreflect.Fixed32Kind: protowire.Fixed32Type, protoreflect.Sfixed32Kind: protowire.Fixed32Type, protoreflect.FloatKind: protowire.Fixed32Type,
	protoreflect.Fixed64Kind: protowire.Fixed64Type, protoreflect.Sfixed64Kind: protowire.Fixed64Type, protoreflect.DoubleKind: protowire.Fixed64Type,
	protoreflect.StringKind: protowire.BytesType, protoreflect.BytesKind: protowire.BytesType, protoreflect.MessageKind: protowire.BytesType,
	protoreflect.GroupKind: protowire.StartGroupType,
}

// A kind is a scalar type of Protobuf: the Go type that holds it, and how to link it to ours.
type kind struct {
	natural reflect.Type
	link    func(f protoreflect.FieldDescriptor, t reflect.Type) (link, bool)
}

var kinds = map[protoreflect.Kind]kind{
	protoreflect.Int32Kind: integer[int32](), protoreflect.Sfixed32Kind: integer[int32](), protoreflect.EnumKind: integer[int32](),
	protoreflect.Int64Kind: integer[int64](), protoreflect.Sfixed64Kind: integer[int64](),
	protoreflect.Uint32Kind: integer[uint32](), protoreflect.Fixed32Kind: integer[uint32](),
	protoreflect.Uint64Kind: integer[uint64](), protoreflect.Fixed64Kind: integer[uint64](),
	protoreflect.Sint32Kind: number(
		func(bits uint64) int32 { return int32(protowire.DecodeZigZag(bits & math.MaxUint32)) },
		func(n int32) uint64 { return protowire.EncodeZigZag(int64(n)) }),
	protoreflect.Sint64Kind: number(protowire.DecodeZigZag, protowire.EncodeZigZag),
	protoreflect.BoolKind:   number(protowire.DecodeBool, protowire.EncodeBool),
	protoreflect.DoubleKind: number(math.Float64frombits, math.Float64bits),
	protoreflect.FloatKind: number(
		func(bits uint64) float32 { return math.Float32frombits(uint32(bits)) },
		func(f float32) uint64 { return uint64(math.Float32bits(f)) }),
	protoreflect.StringKind: {reflect.TypeFor[string](), delimited[string]},
	protoreflect.BytesKind:  {reflect.TypeFor[[]byte](), delimited[[]byte]},
}

func scalarLink(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	k := kinds[f.Kind()]
	if f.Enum() != nil && t.Kind() == reflect.String {
		return numberLink(f, enumByName(f.Enum().Values()), fromBits[int32], toBits[int32]), nil
	}
	if made, ok := k.link(f, t); ok {
		return made, nil
	}
	return link{}, exact.Mismatch(k.natural, t)
}

// omitsZero reports whether the field's zero goes unwritten, which it never does in a list or a map.
func omitsZero(f protoreflect.FieldDescriptor) bool {
	return !f.HasPresence() && !f.IsList() && !f.ContainingMessage().IsMapEntry()
}

func defaultOf[T any](f protoreflect.FieldDescriptor) (value T) {
	if v := f.Default(); v.IsValid() {
		value = reflect.ValueOf(v.Interface()).Convert(reflect.TypeFor[T]()).Interface().(T)
	}
	return value
}

type whole interface {
	int32 | int64 | uint32 | uint64
}

func fromBits[T whole](bits uint64) T { return T(bits) }
func toBits[T whole](n T) uint64      { return uint64(n) }
func integer[T whole]() kind          { return number(fromBits[T], toBits[T]) }

func number[T any](decode func(uint64) T, encode func(T) uint64) kind {
	return kind{reflect.TypeFor[T](), func(f protoreflect.FieldDescriptor, t reflect.Type) (link, bool) {
		ours, ok := slot.Of[T](t)
		return numberLink(f, ours, decode, encode), ok
	}}
}

func numberLink[T any](f protoreflect.FieldDescriptor, ours slot.Slot[T], decode func(uint64) T, encode func(T) uint64) link {
	wire, absent, omit, packed := wireTypes[f.Kind()], defaultOf[T](f), omitsZero(f), f.IsPacked()
	tag := tagOf(f, wire)
	return link{
		read: func(s *scanner, c chain, p unsafe.Pointer) error {
			if c.n == 0 {
				return ours.Set(p, absent)
			}
			return ours.Set(p, decode(s.cells[c.last].bits))
		},
		write: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			value, err := ours.Get(p)
			bits := encode(value)
			if err != nil || omit && bits == 0 {
				return dst, err
			}
			if !packed {
				dst = tag.append(dst)
			}
			switch wire {
			case protowire.Fixed32Type:
				return protowire.AppendFixed32(dst, uint32(bits)), nil
			case protowire.Fixed64Type:
				return protowire.AppendFixed64(dst, bits), nil
			}
			return appendVarint(dst, bits), nil
		},
	}
}

func delimited[T string | []byte](f protoreflect.FieldDescriptor, t reflect.Type) (link, bool) {
	ours, ok := slot.Of[T](t)
	tag, absent, omit := tagOf(f, protowire.BytesType), []byte(defaultOf[T](f)), omitsZero(f)
	unchecked := t.Kind() == reflect.String && !describe(f).mustUTF8
	return link{
		read: func(s *scanner, c chain, p unsafe.Pointer) error {
			data := absent
			if c.n > 0 {
				data = s.bytes(s.cells[c.last])
			}
			if unchecked && !utf8.Valid(data) {
				return scalar.ErrUTF8
			}
			return ours.Set(p, T(data))
		},
		write: func(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
			value, err := ours.Get(p)
			if err != nil || omit && len(value) == 0 {
				return dst, err
			}
			return append(appendVarint(tag.append(dst), uint64(len(value))), value...), nil
		},
	}, ok
}

// enumByName gives a number that has no name as its digits, so that it is written again as it came.
func enumByName(values protoreflect.EnumValueDescriptors) slot.Slot[int32] {
	names, numbers := map[int32]string{}, map[string]int32{}
	for i := values.Len() - 1; i >= 0; i-- { // backwards, so that the first of a number's aliases is its name
		name, n := string(values.Get(i).Name()), int32(values.Get(i).Number())
		names[n], numbers[name] = name, n
	}
	return slot.Slot[int32]{
		Set: func(p unsafe.Pointer, n int32) error {
			if *(*string)(p) = names[n]; *(*string)(p) == "" {
				*(*string)(p) = strconv.Itoa(int(n))
			}
			return nil
		},
		Get: func(p unsafe.Pointer) (int32, error) {
			if n, ok := numbers[*(*string)(p)]; ok {
				return n, nil
			}
			n, err := strconv.ParseInt(*(*string)(p), 10, 32)
			if err != nil {
				return 0, errors.New("is none of its enum's names")
			}
			return int32(n), nil
		},
	}
}

// keyLink lets a string stand for a key of any type, as in JSON, since job files have only such maps.
func keyLink(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	if t.Kind() != reflect.String || f.Kind() == protoreflect.StringKind {
		return scalarLink(f, t)
	}
	natural := kinds[f.Kind()].natural
	key, _ := scalarLink(f, natural)
	text, err := scalar.For(natural, '.')
	return through(natural, key,
		func(ours, theirs unsafe.Pointer) error {
			written, err := text.Append(nil, theirs)
			*(*string)(ours) = string(written)
			return err
		},
		func(theirs, ours unsafe.Pointer) error { return text.Parse([]byte(*(*string)(ours)), theirs) }), err
}
