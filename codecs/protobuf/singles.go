package protobuf

import (
	"errors"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// A single is a field's value seen as one Go value: a scalar, an enum, or a message that stands for one.
type single struct {
	natural reflect.Type
	get     func(protoreflect.Value) (any, error)
	set     func(any) (protoreflect.Value, error)
}

// singleOf takes our type into account only for an enum, which is its number or its name.
func singleOf(f protoreflect.FieldDescriptor, ours reflect.Type) (single, bool) {
	switch m := f.Message(); {
	case f.Enum() != nil && ours.Kind() == reflect.String:
		return enumByName(f.Enum().Values()), true
	case f.Enum() != nil:
		return single{
			reflect.TypeFor[protoreflect.EnumNumber](),
			func(v protoreflect.Value) (any, error) { return v.Enum(), nil }, setScalar,
		}, true
	case m == nil:
		return single{scalarTypes[f.Kind()], func(v protoreflect.Value) (any, error) { return v.Interface(), nil }, setScalar}, true
	case m.FullName() == "google.protobuf.Timestamp":
		return timestamp(m), true
	case m.FullName() == "confluent.type.Decimal":
		return confluentDecimal(m), true
	case m.FullName() == "google.type.Decimal":
		return wrapper(m, decimalText), true
	case m.ParentFile().Path() == "google/protobuf/wrappers.proto":
		inner, _ := singleOf(m.Fields().Get(0), ours)
		return wrapper(m, inner), true
	}
	return single{}, false
}

var (
	int32Type, int64Type   = reflect.TypeFor[int32](), reflect.TypeFor[int64]()
	uint32Type, uint64Type = reflect.TypeFor[uint32](), reflect.TypeFor[uint64]()

	scalarTypes = map[protoreflect.Kind]reflect.Type{
		protoreflect.BoolKind:   reflect.TypeFor[bool](),
		protoreflect.StringKind: reflect.TypeFor[string](), protoreflect.BytesKind: reflect.TypeFor[[]byte](),
		protoreflect.FloatKind: reflect.TypeFor[float32](), protoreflect.DoubleKind: reflect.TypeFor[float64](),
		protoreflect.Int32Kind: int32Type, protoreflect.Sint32Kind: int32Type, protoreflect.Sfixed32Kind: int32Type,
		protoreflect.Int64Kind: int64Type, protoreflect.Sint64Kind: int64Type, protoreflect.Sfixed64Kind: int64Type,
		protoreflect.Uint32Kind: uint32Type, protoreflect.Fixed32Kind: uint32Type,
		protoreflect.Uint64Kind: uint64Type, protoreflect.Fixed64Kind: uint64Type,
	}
)

func setScalar(v any) (protoreflect.Value, error) { return protoreflect.ValueOf(v), nil }

// enumByName gives a number that has no name as its digits, so that it is written again as it came.
func enumByName(values protoreflect.EnumValueDescriptors) single {
	return single{
		natural: reflect.TypeFor[string](),
		get: func(v protoreflect.Value) (any, error) {
			if known := values.ByNumber(v.Enum()); known != nil {
				return string(known.Name()), nil
			}
			return strconv.Itoa(int(v.Enum())), nil
		},
		set: func(v any) (protoreflect.Value, error) {
			if known := values.ByName(protoreflect.Name(v.(string))); known != nil {
				return protoreflect.ValueOfEnum(known.Number()), nil
			}
			n, err := strconv.ParseInt(v.(string), 10, 32)
			if err != nil {
				return protoreflect.Value{}, errors.New("is none of its enum's names")
			}
			return protoreflect.ValueOfEnum(protoreflect.EnumNumber(n)), nil
		},
	}
}

// build makes a message from the values of its fields, in order.
func build(m protoreflect.MessageDescriptor, values ...any) protoreflect.Value {
	message := dynamicpb.NewMessage(m)
	for i, v := range values {
		message.Set(m.Fields().Get(i), protoreflect.ValueOf(v))
	}
	return protoreflect.ValueOfMessage(message)
}

// part returns a field of a message by its position.
func part(v protoreflect.Value, i int) protoreflect.Value {
	return v.Message().Get(v.Message().Descriptor().Fields().Get(i))
}

func wrapper(m protoreflect.MessageDescriptor, inner single) single {
	return single{
		natural: inner.natural,
		get:     func(v protoreflect.Value) (any, error) { return inner.get(part(v, 0)) },
		set: func(v any) (protoreflect.Value, error) {
			value, err := inner.set(v)
			return build(m, value.Interface()), err
		},
	}
}

func timestamp(m protoreflect.MessageDescriptor) single {
	return single{
		natural: fields.Time,
		get: func(v protoreflect.Value) (any, error) {
			return time.Unix(part(v, 0).Int(), part(v, 1).Int()).UTC(), nil
		},
		set: func(v any) (protoreflect.Value, error) {
			return build(m, v.(time.Time).Unix(), int32(v.(time.Time).Nanosecond())), nil
		},
	}
}

var decimalText = single{
	natural: fields.Decimal,
	get:     func(v protoreflect.Value) (any, error) { return scalar.ParseDecimal([]byte(v.String()), '.') },
	set: func(v any) (protoreflect.Value, error) {
		return setScalar(string(scalar.AppendDecimal(nil, v.(decimal.Decimal))))
	},
}

// confluentDecimal is an unscaled value in big-endian two's complement, a precision and a scale.
func confluentDecimal(m protoreflect.MessageDescriptor) single {
	modulus := func(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*size)) }
	return single{
		natural: fields.Decimal,
		get: func(v protoreflect.Value) (any, error) {
			data, scale := part(v, 0).Bytes(), int(part(v, 2).Int())
			if len(data) > scalar.MaxNumberLength || max(scale, -scale) > decimal.MaxDecodeExponent {
				return nil, scalar.ErrRange
			}
			unscaled := new(big.Int).SetBytes(data)
			if len(data) > 0 && data[0] >= 0x80 {
				unscaled.Sub(unscaled, modulus(len(data)))
			}
			return decimal.NewFromBigInt(unscaled, int32(-scale)), nil
		},
		set: func(v any) (protoreflect.Value, error) {
			d := v.(decimal.Decimal)
			unscaled := d.Coefficient()
			size := unscaled.BitLen()/8 + 1
			return build(m, unscaled.Mod(unscaled, modulus(size)).FillBytes(make([]byte, size)), uint32(d.NumDigits()), -d.Exponent()), nil
		},
	}
}
