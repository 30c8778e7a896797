package protobuf_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/protobuf"
	"github.com/braid/braid/codecs/registry"
)

// A scrambler writes fields in any order, any number of times, packed or not.
type scrambler struct{ *rand.Rand }

func (r scrambler) message(m protoreflect.MessageDescriptor) (data []byte) {
	for range r.IntN(min(2*m.Fields().Len(), 12) + 1) {
		data = r.field(data, m.Fields().Get(r.IntN(m.Fields().Len())))
	}
	if m.RequiredNumbers().Len() > 0 && r.IntN(10) > 0 {
		data = r.field(data, m.Fields().ByNumber(m.RequiredNumbers().Get(0)))
	}
	return data
}

func (r scrambler) field(data []byte, f protoreflect.FieldDescriptor) []byte {
	wire, value := r.value(f)
	if f.IsList() && wire != protowire.BytesType && wire != protowire.StartGroupType && r.IntN(2) == 0 {
		_, second := r.value(f)
		wire, value = protowire.BytesType, protowire.AppendBytes(nil, slices.Repeat(append(value, second...), r.IntN(3)*r.IntN(6)))
	}
	return append(protowire.AppendTag(data, f.Number(), wire), value...)
}

func (r scrambler) value(f protoreflect.FieldDescriptor) (protowire.Type, []byte) {
	bits := r.Uint64() >> r.IntN(65)
	if r.IntN(8) == 0 {
		bits = -bits
	}
	switch f.Kind() {
	case protoreflect.GroupKind:
		return protowire.StartGroupType, protowire.AppendTag(r.message(f.Message()), f.Number(), protowire.EndGroupType)
	case protoreflect.MessageKind:
		return protowire.BytesType, protowire.AppendBytes(nil, r.message(f.Message()))
	case protoreflect.StringKind, protoreflect.BytesKind:
		return protowire.BytesType, protowire.AppendString(nil, []string{"", "a", "é", strings.Repeat("long", 40)}[r.IntN(4)])
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type, protowire.AppendFixed32(nil, uint32(bits))
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type, protowire.AppendFixed64(nil, bits)
	}
	return protowire.VarintType, protowire.AppendVarint(nil, bits)
}

func (r scrambler) corrupt(data []byte) []byte {
	if len(data) == 0 {
		return data
	}
	switch i := r.IntN(len(data)); r.IntN(6) {
	case 0:
		return data[:i]
	case 1:
		data[i] ^= 1 << r.IntN(8)
	case 2:
		data[i] = byte(r.Uint32())
	}
	return data
}

// An expectation spells out a dynamic message as show spells out its job-file value.
type expectation struct{ unfit bool }

func (e *expectation) message(m protoreflect.Message) (all []any) {
	for i := range m.Descriptor().Fields().Len() {
		switch f := m.Descriptor().Fields().Get(i); {
		case f.IsMap():
			entries := map[string]any{}
			for k, v := range m.Get(f).Map().Range {
				e.value(f.MapKey(), k.Value())
				entries[k.String()] = e.value(f.MapValue(), v)
			}
			all = append(all, entries)
		case f.IsList():
			var list []any
			for j := range m.Get(f).List().Len() {
				list = append(list, e.value(f, m.Get(f).List().Get(j)))
			}
			all = append(all, list)
		case f.HasPresence() && !m.Has(f):
			all = append(all, nil)
		default:
			all = append(all, e.value(f, m.Get(f)))
		}
	}
	return all
}

func (e *expectation) value(f protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch v := v.Interface().(type) {
	case protoreflect.Message:
		switch parts := e.message(v); v.Descriptor().Name() {
		case "Timestamp":
			return time.Unix(parts[0].(int64), int64(parts[1].(int32))).UTC()
		case "StringValue":
			return parts[0]
		default:
			return parts
		}
	case protoreflect.EnumNumber:
		if named := f.Enum().Values().ByNumber(v); named != nil {
			return named.Name()
		}
	case float32:
		return float64(v)
	case uint64:
		e.unfit = e.unfit || v > math.MaxInt64
	case string:
		e.unfit = e.unfit || !utf8.ValidString(v)
	}
	return v.Interface()
}

func show(v reflect.Value) any {
	var parts []any
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return nil
	case v.Kind() == reflect.Map:
		entries := map[string]any{}
		for k, each := range v.Seq2() {
			entries[k.String()] = show(each)
		}
		return entries
	case v.Kind() == reflect.Slice:
		for _, each := range v.Seq2() {
			parts = append(parts, show(each))
		}
	case v.Kind() == reflect.Struct && v.Type().Name() == "":
		for _, each := range v.Fields() {
			parts = append(parts, show(each))
		}
	default:
		return v.Interface()
	}
	return parts
}

// oracle has no answer where it panics, as it does for a map's key sent twice with different wire types.
func oracle(data []byte, m protoreflect.MessageDescriptor) (message *dynamicpb.Message, answered bool, err error) {
	defer func() { answered = recover() == nil }()
	message = dynamicpb.NewMessage(m)
	return message, true, proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, message)
}

func TestAgreesWithDynamicMessages(t *testing.T) {
	for _, file := range []string{"Every", "Legacy"} {
		message, err := protobuf.Load("testdata/"+strings.ToLower(file)+".proto", file)
		require.NoError(t, err)
		typ, err := protobuf.TypeOf(message)
		require.NoError(t, err)
		whole := protobuf.Of(typ, message, registry.Bare())
		first := protobuf.Of(reflect.StructOf([]reflect.StructField{typ.Field(0)}), message, registry.Bare())
		r, accepted := scrambler{rand.New(rand.NewPCG(1, 2))}, 0
		const rounds = 5000
		for range rounds {
			data := r.corrupt(r.message(message))
			theirs, answered, invalid := oracle(data, message)
			var ours, few any
			err, fewErr := whole.Decode(data, &ours), first.Decode(data, &few)
			if !answered {
				continue
			}
			var e expectation
			want := e.message(theirs)
			require.Equal(t, invalid != nil, fewErr != nil, "%x: %v, %v", data, invalid, fewErr)
			require.Equal(t, invalid != nil || e.unfit, err != nil, "%x: %v, %v", data, invalid, err)
			if err != nil {
				continue
			}
			accepted++
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(show(reflect.ValueOf(ours))), "%x", data)
			require.Equal(t, fmt.Sprint(want[:1]), fmt.Sprint(show(reflect.ValueOf(few))), "%x", data)

			written, err := whole.Encode(nil, &ours)
			require.NoError(t, err)
			again, _, err := oracle(written, message)
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(e.message(again)), "%x", data)
			if canonical, _ := (proto.MarshalOptions{Deterministic: true}).Marshal(again); !hasNumberedKeys(again) {
				require.Equal(t, string(canonical), string(written))
			}
		}
		assert.InDelta(t, 0.6, float64(accepted)/rounds, 0.3, "both good and bad input is tried")
	}
}

// hasNumberedKeys reports whether the order of a map's keys may differ between numbers and their text.
func hasNumberedKeys(m protoreflect.Message) bool {
	f := m.Descriptor().Fields().ByName("by_number")
	return f != nil && m.Get(f).Map().Len() > 1
}

func TestProto2DefaultsAndRequiredFields(t *testing.T) {
	message, err := protobuf.Load("testdata/legacy.proto", "Legacy")
	require.NoError(t, err)
	type defaults struct {
		Name string `json:"name"`
		Size int8   `json:"size"`
	}
	c := protobuf.Of(reflect.TypeFor[defaults](), message, registry.Bare())
	var value any
	require.NoError(t, c.Decode([]byte("\x08\x01"), &value))
	assert.Equal(t, &defaults{"none", -1}, value)
	_, err = c.Encode(nil, &value)
	require.ErrorContains(t, err, "cannot be written: required field wire.Legacy.id not set")
	require.ErrorContains(t, c.Decode(nil, &value), "is not a valid wire.Legacy: required field wire.Legacy.id not set")
	require.ErrorContains(t, c.Decode([]byte("\x08\x01\x12\x01\xff"), &value), `"name" is not valid UTF-8`)
}

func TestNestingIsLimited(t *testing.T) {
	message, err := protobuf.Load("testdata/order.proto", "Tree")
	require.NoError(t, err)
	type tree struct {
		Children []*tree `json:"children"`
	}
	c, root := protobuf.Of(reflect.TypeFor[tree](), message, registry.Bare()), new(tree)
	require.NoError(t, codecs.CheckWrite(c))
	for range 9999 {
		root = &tree{[]*tree{root}}
	}
	data, err := c.Encode(nil, new(any(root)))
	require.NoError(t, err)
	require.NoError(t, c.Decode(data, new(any)))
	require.ErrorContains(t, c.Decode(protowire.AppendBytes([]byte{0x0a}, data), new(any)), "more than 10,000 levels")

	root.Children[0] = root
	_, err = c.Encode(nil, new(any(root)))
	require.ErrorContains(t, err, "more than 10,000 levels")
	_, err = c.Encode(nil, new(any(&tree{[]*tree{nil}})))
	require.ErrorContains(t, err, `"children[]" has no value`)
}
