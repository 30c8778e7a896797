package expr

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/braid/braid/config/internal/schema"
)

// An overload compiles a call whose result has type t. It returns no node to leave it to the interpreter.
type overload func(s site, t *schema.Type, args []node) node

// overloads holds the functions that have closures, by CEL's ids for them.
var overloads = map[string]overload{
	"logical_not": unary(func(a bool) bool { return !a }),

	"add_int64":      checked2(add),
	"subtract_int64": checked2(subtract),
	"multiply_int64": checked2(multiply),
	"divide_int64":   checked2(func(a, b int64) (int64, error) { q, _, err := divide(a, b); return q, err }),
	"modulo_int64":   checked2(func(a, b int64) (int64, error) { _, r, err := divide(a, b); return r, err }),
	"negate_int64":   checked(func(a int64) (int64, error) { return subtract(0, a) }),

	"add_double":      binary(func(a, b float64) float64 { return a + b }),
	"subtract_double": binary(func(a, b float64) float64 { return a - b }),
	"multiply_double": binary(func(a, b float64) float64 { return a * b }),
	"divide_double":   binary(func(a, b float64) float64 { return a / b }),
	"negate_double":   unary(func(a float64) float64 { return -a }),

	"add_decimal":       binary(decimal.Decimal.Add),
	"subtract_decimal":  binary(decimal.Decimal.Sub),
	"multiply_decimal":  binary(decimal.Decimal.Mul),
	"divide_decimal":    checked2(divideDecimals),
	"int64_to_decimal":  unary(decimal.NewFromInt),
	"string_to_decimal": checked(parseDecimal),

	"int64_to_double":  unary(func(a int64) float64 { return float64(a) }),
	"double_to_int64":  checked(truncate),
	"int64_to_string":  unary(func(a int64) string { return strconv.FormatInt(a, 10) }),
	"double_to_string": unary(func(a float64) string { return strconv.FormatFloat(a, 'g', -1, 64) }),
	"string_to_string": unary(func(a string) string { return a }),
	"string_to_int64":  checked(parseInt),

	"add_string":                   binary(func(a, b string) string { return a + b }),
	"size_string":                  unary(characters),
	"string_size":                  unary(characters),
	"contains_string":              binary(strings.Contains),
	"starts_with_string":           binary(strings.HasPrefix),
	"ends_with_string":             binary(strings.HasSuffix),
	"string_split_string":          split,
	"string_trim":                  unary(strings.TrimSpace),
	"string_lower_ascii":           unary(shiftLetters('A', 'a')),
	"string_upper_ascii":           unary(shiftLetters('a', 'A')),
	"string_replace_string_string": replace,
	"matches":                      matches,
	"matches_string":               matches,

	"add_timestamp_duration":       checked2(func(t time.Time, d time.Duration) (time.Time, error) { return inRange(t.Add(d)) }),
	"subtract_timestamp_duration":  checked2(earlier),
	"subtract_timestamp_timestamp": checked2(between),
	"timestamp_to_millis":          unary(time.Time.UnixMilli),
	"millis_to_timestamp":          checked(fromMillis),
}

func unary[A, R any](fn func(A) R) overload {
	return func(_ site, t *schema.Type, args []node) node {
		a := valueOf[A](args[0])
		return computed(t, func(f *Frame) R { return fn(a(f)) })
	}
}

func binary[A, B, R any](fn func(A, B) R) overload {
	return func(_ site, t *schema.Type, args []node) node {
		a, b := valueOf[A](args[0]), valueOf[B](args[1])
		return computed(t, func(f *Frame) R { return fn(a(f), b(f)) })
	}
}

func checked[A, R any](fn func(A) (R, error)) overload {
	return func(s site, t *schema.Type, args []node) node {
		a := valueOf[A](args[0])
		return computed(t, func(f *Frame) R {
			result, err := fn(a(f))
			if err != nil {
				s.fail(f, err)
			}
			return result
		})
	}
}

func checked2[A, B, R any](fn func(A, B) (R, error)) overload {
	return func(s site, t *schema.Type, args []node) node {
		a, b := valueOf[A](args[0]), valueOf[B](args[1])
		return computed(t, func(f *Frame) R {
			result, err := fn(a(f), b(f))
			if err != nil {
				s.fail(f, err)
			}
			return result
		})
	}
}

func add(a, b int64) (int64, error) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, nil
	}
	return 0, errOverflow
}

func subtract(a, b int64) (int64, error) {
	if difference := a - b; (difference < a) == (b > 0) {
		return difference, nil
	}
	return 0, errOverflow
}

func multiply(a, b int64) (int64, error) {
	if product := a * b; a == 0 || product/a == b && (a != -1 || b != math.MinInt64) {
		return product, nil
	}
	return 0, errOverflow
}

func divide(a, b int64) (quotient, remainder int64, err error) {
	switch {
	case b == 0:
		return 0, 0, errDivision
	case a == math.MinInt64 && b == -1:
		return 0, 0, errOverflow
	}
	return a / b, a % b, nil
}

func truncate(a float64) (int64, error) {
	if a > math.MinInt64 && a < math.MaxInt64 {
		return int64(a), nil
	}
	return 0, errOverflow
}

func parseInt(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	return 0, errConversion
}

func characters(text string) int64 { return int64(utf8.RuneCountInString(text)) }

func shiftLetters(from, to rune) func(string) string {
	shift := func(r rune) rune {
		if r >= from && r < from+26 {
			return r - from + to
		}
		return r
	}
	return func(text string) string { return strings.Map(shift, text) }
}

func split(_ site, t *schema.Type, args []node) node {
	text, separator := valueOf[string](args[0]), valueOf[string](args[1])
	return node{typ: t, ref: func(f *Frame) Ref { return Ref(new(strings.Split(text(f), separator(f)))) }}
}

// replace leaves a replacement that comes from the record to the interpreter, which counts its cost.
func replace(_ site, t *schema.Type, args []node) node {
	if !args[2].constant {
		return node{}
	}
	text, from, to := valueOf[string](args[0]), valueOf[string](args[1]), valueOf[string](args[2])(nil)
	return computed(t, func(f *Frame) string { return strings.ReplaceAll(text(f), from(f), to) })
}

func matches(s site, t *schema.Type, args []node) node {
	if !args[1].constant {
		return node{}
	}
	pattern, err := regexp.Compile(valueOf[string](args[1])(nil))
	if err != nil {
		return node{}
	}
	return unary(pattern.MatchString)(s, t, args)
}

// inRange holds times to the years that CEL and RFC 3339 have.
func inRange(t time.Time) (time.Time, error) {
	const year1, year10000 = -62135596800, 253402300800
	if seconds := t.Unix(); seconds < year1 || seconds >= year10000 {
		return time.Time{}, errTime
	}
	return t, nil
}

func fromMillis(millis int64) (time.Time, error) { return inRange(time.UnixMilli(millis).UTC()) }

func earlier(t time.Time, d time.Duration) (time.Time, error) {
	if d == math.MinInt64 {
		return t, errOverflow
	}
	return inRange(t.Add(-d))
}

func between(a, b time.Time) (time.Duration, error) {
	if d := a.Sub(b); b.Add(d).Equal(a) {
		return d, nil
	}
	return 0, errOverflow
}
