package protobuf

import (
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
	"github.com/braid/braid/codecs/protobuf/internal/slot"
)

// The messages, other than wrappers, that stand for one value.
const timestampName, confluentDecimalName, googleDecimalName = "google.protobuf.Timestamp", "confluent.type.Decimal", "google.type.Decimal"

// naturalType returns the type that holds a field's values, or nil if they are messages that stand for no single value.
func naturalType(f protoreflect.FieldDescriptor) reflect.Type {
	switch m := f.Message(); {
	case f.Enum() != nil:
		return reflect.TypeFor[string]()
	case m == nil:
		return kinds[f.Kind()].natural
	case m.FullName() == timestampName:
		return fields.Time
	case m.FullName() == confluentDecimalName, m.FullName() == googleDecimalName:
		return fields.Decimal
	case m.ParentFile().Path() == "google/protobuf/wrappers.proto":
		return naturalType(m.Fields().Get(0))
	}
	return nil
}

type (
	timestamp struct {
		Seconds int64 `json:"seconds"`
		Nanos   int32 `json:"nanos"`
	}
	confluentDecimal struct {
		Unscaled  []byte `json:"value"`
		Precision uint32 `json:"precision"`
		Scale     int32  `json:"scale"`
	}
	googleDecimal struct {
		Text []byte `json:"value"`
	}
)

// single links the fields of a message that has a natural type to one value of ours.
func (l linker) single(m protoreflect.MessageDescriptor, t reflect.Type) (link, error) {
	switch m.FullName() {
	case timestampName:
		return standIn(l, m, t,
			func(w timestamp) (time.Time, error) { return time.Unix(w.Seconds, int64(w.Nanos)).UTC(), nil },
			func(at time.Time) timestamp { return timestamp{at.Unix(), int32(at.Nanosecond())} })
	case confluentDecimalName:
		return standIn(l, m, t,
			func(w confluentDecimal) (decimal.Decimal, error) { return slot.Decimal(w.Unscaled, int(w.Scale)) },
			func(d decimal.Decimal) confluentDecimal {
				return confluentDecimal{slot.TwosComplement(d.Coefficient(), 0), uint32(d.NumDigits()), -d.Exponent()}
			})
	case googleDecimalName:
		return standIn(l, m, t,
			func(w googleDecimal) (decimal.Decimal, error) { return scalar.ParseDecimal(w.Text, '.') },
			func(d decimal.Decimal) googleDecimal { return googleDecimal{scalar.AppendDecimal(nil, d)} })
	}
	value, err := scalarLink(m.Fields().Get(0), t)
	wrapper := l.assemble(new(messageLink), m, part(m.Fields().Get(0), value, 0))
	return link{wrapper.read, wrapper.write}, err
}

// standIn links a message whose fields, held in a Wire, stand for a T.
func standIn[Wire, T any](l linker, m protoreflect.MessageDescriptor, t reflect.Type, get func(Wire) (T, error), set func(T) Wire) (link, error) {
	ours, ok := slot.Of[T](t)
	if !ok {
		return link{}, exact.Mismatch(reflect.TypeFor[T](), t)
	}
	message, err := l.message(m, reflect.TypeFor[Wire]())
	return through(reflect.TypeFor[Wire](), link{message.read, message.write},
		func(p, wire unsafe.Pointer) error {
			value, err := get(*(*Wire)(wire))
			if err != nil {
				return err
			}
			return ours.Set(p, value)
		},
		func(wire, p unsafe.Pointer) error {
			value, err := ours.Get(p)
			*(*Wire)(wire) = set(value)
			return err
		}), err
}

// through links our value by way of one of type t, all of which inner reads and writes.
func through(t reflect.Type, inner link, toOurs, toTheirs func(dst, src unsafe.Pointer) error) link {
	spares := &sync.Pool{New: func() any { return reflect.New(t).UnsafePointer() }}
	return link{
		read: func(s *scanner, c chain, p unsafe.Pointer) error {
			spare := spares.Get().(unsafe.Pointer)
			defer spares.Put(spare)
			if err := inner.read(s, c, spare); err != nil {
				return err
			}
			return toOurs(p, spare)
		},
		write: func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			spare := spares.Get().(unsafe.Pointer)
			defer spares.Put(spare)
			if err := toTheirs(spare, p); err != nil {
				return dst, err
			}
			return inner.write(dst, spare, depth)
		},
	}
}
