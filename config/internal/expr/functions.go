package expr

import (
	"errors"
	"math"
	"reflect"
	"time"
	_ "time/tzdata" // so that time zones work where the system has none

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/shopspring/decimal"
)

// maxDigits bounds a decimal's text and exponent, since 1e999999999 + 1 would fill the memory.
const maxDigits = 1000

var decimalType = types.NewOpaqueType("decimal").WithTraits(traits.AdderType | traits.SubtractorType |
	traits.MultiplierType | traits.DividerType | traits.NegatorType | traits.ComparerType)

// ownFunctions declares what job files add to CEL: decimals, and times in milliseconds.
func ownFunctions() []cel.EnvOption {
	one, two := []*cel.Type{decimalType}, []*cel.Type{decimalType, decimalType}
	options := []cel.EnvOption{
		conversion("millis", "timestamp_to_millis", cel.TimestampType, cel.IntType, infallible(time.Time.UnixMilli)),
		conversion("fromMillis", "millis_to_timestamp", cel.IntType, cel.TimestampType, fromMillis),
		conversion("decimal", "string_to_decimal", cel.StringType, decimalType, parseDecimal),
		conversion("decimal", "int64_to_decimal", cel.IntType, decimalType, infallible(decimal.NewFromInt)),
		conversion("decimal", "double_to_decimal", cel.DoubleType, decimalType, doubleToDecimal),
		conversion("string", "decimal_to_string", decimalType, cel.StringType, infallible(decimal.Decimal.String)),
		conversion("double", "decimal_to_double", decimalType, cel.DoubleType, infallible(decimal.Decimal.InexactFloat64)),
		conversion("int", "decimal_to_int64", decimalType, cel.IntType, decimalToInt),
		cel.Function("round", cel.MemberOverload("decimal_round", []*cel.Type{decimalType, cel.IntType}, decimalType,
			cel.BinaryBinding(func(d, places ref.Val) ref.Val {
				return decimalValue{asDecimal(d).Round(int32(max(-maxDigits, min(places.(types.Int), maxDigits))))}
			}))),
		cel.Function(operators.Negate, cel.Overload("negate_decimal", one, decimalType)),
	}
	for operator, id := range map[string]string{
		operators.Add: "add", operators.Subtract: "subtract", operators.Multiply: "multiply", operators.Divide: "divide",
	} {
		options = append(options, cel.Function(operator, cel.Overload(id+"_decimal", two, decimalType)))
	}
	for _, operator := range []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals} {
		options = append(options, cel.Function(operator, cel.Overload("decimal"+operator, two, cel.BoolType)))
	}
	return options
}

func conversion[A, R any](name, id string, from, to *cel.Type, fn func(A) (R, error)) cel.EnvOption {
	return cel.Function(name, cel.Overload(id, []*cel.Type{from}, to, cel.UnaryBinding(func(arg ref.Val) ref.Val {
		return celResult(fn(arg.Value().(A)))
	})))
}

func celResult[R any](result R, err error) ref.Val {
	if err != nil {
		return types.WrapErr(err)
	}
	return celScalar(result)
}

func infallible[A, R any](fn func(A) R) func(A) (R, error) {
	return func(a A) (R, error) { return fn(a), nil }
}

func parseDecimal(text string) (decimal.Decimal, error) {
	if len(text) <= maxDigits {
		if d, err := decimal.NewFromString(text); err == nil && d.Exponent() >= -maxDigits && d.Exponent() <= maxDigits {
			return d, nil
		}
	}
	return decimal.Zero, errConversion
}

func doubleToDecimal(a float64) (decimal.Decimal, error) {
	if math.IsNaN(a) || math.IsInf(a, 0) {
		return decimal.Zero, errConversion
	}
	return decimal.NewFromFloat(a), nil
}

func decimalToInt(d decimal.Decimal) (int64, error) {
	if whole := d.BigInt(); whole.IsInt64() {
		return whole.Int64(), nil
	}
	return 0, errOverflow
}

func divideDecimals(a, b decimal.Decimal) (decimal.Decimal, error) {
	if b.IsZero() {
		return b, errDivision
	}
	return a.Div(b), nil
}

// A decimalValue is a decimal in the interpreter, whose operators call these methods.
type decimalValue struct{ d decimal.Decimal }

func asDecimal(v ref.Val) decimal.Decimal {
	d, _ := v.Value().(decimal.Decimal)
	return d
}

func (v decimalValue) Add(other ref.Val) ref.Val      { return decimalValue{v.d.Add(asDecimal(other))} }
func (v decimalValue) Subtract(other ref.Val) ref.Val { return decimalValue{v.d.Sub(asDecimal(other))} }
func (v decimalValue) Multiply(other ref.Val) ref.Val { return decimalValue{v.d.Mul(asDecimal(other))} }
func (v decimalValue) Negate() ref.Val                { return decimalValue{v.d.Neg()} }
func (v decimalValue) Compare(other ref.Val) ref.Val  { return types.Int(v.d.Cmp(asDecimal(other))) }
func (v decimalValue) Type() ref.Type                 { return decimalType }
func (v decimalValue) Value() any                     { return v.d }

func (v decimalValue) Divide(other ref.Val) ref.Val {
	return celResult(divideDecimals(v.d, asDecimal(other)))
}

func (v decimalValue) Equal(other ref.Val) ref.Val {
	return types.Bool(other.Type() == v.Type() && v.d.Equal(asDecimal(other)))
}

func (decimalValue) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (decimalValue) ConvertToType(ref.Type) ref.Val            { return types.WrapErr(errConversion) }
