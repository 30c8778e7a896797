package scalar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/shopspring/decimal"
)

// MaxNumberLength bounds the cost of exact arithmetic on one number.
const MaxNumberLength = 1000

// Errors are predicates, for [fields.In] to complete. None quotes the text.
var (
	ErrFraction  = errors.New("has a fraction but is declared an integer; declare a floating-point or decimal type")
	ErrRange     = errors.New("is out of range for its type; declare a wider type, or a decimal")
	ErrNotFinite = errors.New("is NaN or infinite; send a finite number")
	ErrUTF8      = errors.New("is not valid UTF-8; send UTF-8, or read it as bytes")

	errEmpty     = errors.New("is empty; send a value, or declare it optional")
	errNotNumber = errors.New("is not a number; send only digits, with no unit or thousands separator")
	errComma     = errors.New("has a comma; send no thousands separator, and a point as the decimal mark unless a comma is declared")
	errPoint     = errors.New("has a point, but the declared decimal mark is a comma; send no thousands separator")
	errLong      = fmt.Errorf("is longer than the limit of %d characters for a number", MaxNumberLength)
)

// plain reads the commonest numbers, -?digits[.digits] of at most 18 digits, as digits/10^scale.
func plain(text []byte, mark byte) (digits uint64, scale int, negative, ok bool) {
	if negative = len(text) > 0 && text[0] == '-'; negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 18 {
		return 0, 0, false, false
	}
	for i := 0; i < len(text); i++ {
		if eight, ok := eightDigits(text[i:]); ok {
			digits, i = digits*1e8+eight, i+7
			continue
		}
		switch c := text[i]; {
		case c-'0' <= 9:
			digits = digits*10 + uint64(c-'0')
		case c == mark && scale == 0 && i < len(text)-1:
			scale = len(text) - 1 - i
		default:
			return 0, 0, false, false
		}
	}
	return digits, scale, negative, true
}

// eightDigits reads the number that the first eight bytes spell, if all are digits.
func eightDigits(text []byte) (uint64, bool) {
	if len(text) < 8 {
		return 0, false
	}
	n := binary.LittleEndian.Uint64(text) ^ 0x3030303030303030
	if (n|(n+0x0606060606060606))&0xf0f0f0f0f0f0f0f0 != 0 {
		return 0, false
	}
	n = (n*10 + n>>8) & 0x00ff00ff00ff00ff
	n = (n*100 + n>>16) & 0x0000ffff0000ffff
	return (n*10000 + n>>32) & 0xffffffff, true
}

// tidy turns a number as people write it into the syntax that strconv and decimal share.
func tidy(text []byte, mark byte) (string, error) {
	text = bytes.TrimSpace(text)
	switch {
	case len(text) == 0:
		return "", errEmpty
	case len(text) > MaxNumberLength:
		return "", errLong
	case mark == '.' && bytes.IndexByte(text, ',') >= 0:
		return "", errComma
	case mark == ',' && bytes.IndexByte(text, '.') >= 0:
		return "", errPoint
	case mark == ',':
		text = bytes.ReplaceAll(text, []byte(","), []byte("."))
	}
	if len(bytes.TrimLeft(text, "0123456789+-.eE")) > 0 {
		if f, err := strconv.ParseFloat(string(text), 64); err == nil && !Finite(f) {
			return "", ErrNotFinite
		}
		return "", errNotNumber
	}
	return string(text), nil
}

// Finite reports whether f is neither NaN nor an infinity.
func Finite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// ParseDecimal reads a number exactly.
func ParseDecimal(text []byte, mark byte) (decimal.Decimal, error) {
	number, err := tidy(text, mark)
	if err != nil {
		return decimal.Decimal{}, err
	}
	if _, err := strconv.ParseFloat(number, 64); errors.Is(err, strconv.ErrSyntax) {
		return decimal.Decimal{}, errNotNumber
	}
	d, err := decimal.NewFromString(number)
	if err != nil {
		return decimal.Decimal{}, fmt.Errorf("has an exponent beyond the limit of %d", decimal.MaxDecodeExponent)
	}
	return d, nil
}

// AppendDecimal writes every digit of d, trailing zeros included.
func AppendDecimal(dst []byte, d decimal.Decimal) []byte {
	return append(dst, d.StringFixed(max(0, -d.Exponent()))...)
}

func parseWhole(text []byte, mark byte) (*big.Int, error) {
	d, err := ParseDecimal(text, mark)
	if err != nil {
		return nil, err
	}
	if !d.IsInteger() {
		return nil, ErrFraction
	}
	return d.BigInt(), nil
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17}

func parseInt(text []byte, mark byte) (int64, error) {
	if digits, scale, negative, ok := plain(text, mark); ok && scale == 0 {
		if negative {
			return -int64(digits), nil
		}
		return int64(digits), nil
	}
	if n, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64); err == nil {
		return n, nil
	}
	whole, err := parseWhole(text, mark)
	if err != nil {
		return 0, err
	}
	if !whole.IsInt64() {
		return 0, ErrRange
	}
	return whole.Int64(), nil
}

func parseUint(text []byte, mark byte) (uint64, error) {
	if n, err := parseInt(text, mark); err == nil && n >= 0 {
		return uint64(n), nil
	}
	whole, err := parseWhole(text, mark)
	if err != nil {
		return 0, err
	}
	if !whole.IsUint64() {
		return 0, ErrRange
	}
	return whole.Uint64(), nil
}

// quotient returns the float nearest to n/d. It divides to over 60 bits and keeps a sticky last
// bit for any remainder, so the conversion rounds as the exact quotient would.
func quotient(n, d uint64) float64 {
	nShift, dShift := bits.LeadingZeros64(n), bits.LeadingZeros64(d)
	n <<= nShift
	q, remainder := bits.Div64(n>>2, n<<62, d<<dShift)
	scale := math.Float64frombits(uint64(1023+dShift-nShift-62) << 52)
	return float64(int64(q|min(remainder, 1))) * scale
}

func parseFloat(text []byte, mark byte, size int) (float64, error) {
	if digits, scale, negative, ok := plain(text, mark); ok && size == 64 {
		f := quotient(digits, powersOfTen[scale])
		if negative {
			f = -f
		}
		return f, nil
	}
	number, err := tidy(text, mark)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(number, size)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, ErrRange
	case err != nil:
		return 0, errNotNumber
	}
	return f, nil
}

func appendFloat(dst []byte, f float64, size int) ([]byte, error) {
	if !Finite(f) {
		return dst, ErrNotFinite
	}
	if abs := math.Abs(f); abs != 0 && (abs < 1e-6 || abs >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, size), nil
	}
	return strconv.AppendFloat(dst, f, 'f', -1, size), nil
}
