package avro

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
)

var (
	stringType   = reflect.TypeFor[string]()
	bytesType    = reflect.TypeFor[[]byte]()
	ratType      = reflect.TypeFor[big.Rat]()
	durationType = reflect.TypeFor[time.Duration]()

	convertText, _ = exact.Between(stringType, stringType)
)

var primitives = map[string]reflect.Type{
	"boolean": reflect.TypeFor[bool](),
	"int":     reflect.TypeFor[int32](), "long": reflect.TypeFor[int64](),
	"float": reflect.TypeFor[float32](), "double": reflect.TypeFor[float64](),
	"string": stringType, "enum": stringType,
	"bytes": bytesType, "fixed": bytesType,
}

// naturalType returns the type that holds n's values with their logical meaning, or nil if n is no single value.
func naturalType(n *avro.SchemaNode) reflect.Type {
	switch plain := primitives[n.Type]; {
	case n.LogicalType == "decimal" && plain == bytesType && n.Precision > 0:
		return fields.Decimal
	case n.LogicalType == "date" && n.Type == "int", strings.Contains(n.LogicalType, "timestamp-") && n.Type == "long":
		return fields.Time
	case n.LogicalType == "uuid" && n.Size == 16:
		return stringType
	default:
		return plain
	}
}

func (l linker) single(n *avro.SchemaNode, t reflect.Type) (link, error) {
	wire := naturalType(n)
	switch {
	case wire == nil:
		return link{}, mismatch(n, t)
	case wire == fields.Time && reflect.Zero(t).CanInt():
		wire = primitives[n.Type]
	case t == durationType && strings.HasPrefix(n.LogicalType, "time-"):
		wire = durationType
	}
	to, from := t, wire
	if l.writing {
		to, from = wire, t
	}
	convert, ok := exact.Between(to, from)
	switch {
	case !ok:
		return link{}, mismatch(n, t)
	case wire == fields.Decimal && l.writing:
		return link{ratType, writeDecimal(convert, n.Scale)}, nil
	case wire == fields.Decimal:
		return link{ratType, readDecimal(convert, n.Scale)}, nil
	case l.writing:
		return link{wire, convert}, nil
	}
	return link{wire, func(dst, src reflect.Value) error {
		if src.Type() == wire {
			return convert(dst, src)
		}
		return convertBranch(dst, src)
	}}, nil
}

// convertBranch converts a value whose type only the record tells.
func convertBranch(dst, src reflect.Value) error {
	if id, ok := reflect.TypeAssert[[16]byte](src); ok {
		src = reflect.ValueOf(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	}
	convert, ok := exact.Between(dst.Type(), src.Type())
	if !ok {
		return errOtherBranch
	}
	return convert(dst, src)
}

func readDecimal(convert exact.Conversion, scale int) exact.Conversion {
	return func(dst, src reflect.Value) error {
		if src.Type() != ratType {
			return convertBranch(dst, src)
		}
		return convert(dst, reflect.ValueOf(decimal.NewFromBigRat(src.Addr().Interface().(*big.Rat), int32(scale))))
	}
}

func writeDecimal(convert exact.Conversion, scale int) exact.Conversion {
	return func(dst, src reflect.Value) error {
		var d decimal.Decimal
		if err := convert(reflect.ValueOf(&d).Elem(), src); err != nil {
			return err
		}
		if !d.Truncate(int32(scale)).Equal(d) {
			return fmt.Errorf("has more than the schema's %d decimal places; round it", scale)
		}
		dst.Addr().Interface().(*big.Rat).Set(d.Rat())
		return nil
	}
}
