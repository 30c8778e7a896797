package expr

import (
	"cmp"
	"time"

	"cel.dev/cel-go/common/operators"
	"github.com/shopspring/decimal"

	"github.com/braid/braid/config/internal/schema"
)

// order compiles <, <=, > and >=.
func order(operator string, a, b node) node {
	// The results for less, equal and greater.
	results := map[string][3]bool{
		operators.Less: {true, false, false}, operators.LessEquals: {true, true, false},
		operators.Greater: {false, false, true}, operators.GreaterEquals: {false, true, true},
	}[operator]
	switch {
	case a.typ == schema.Double || b.typ == schema.Double:
		return ordered(results, asDouble(a), asDouble(b))
	case a.typ == schema.Int:
		return ordered(results, valueOf[int64](a), valueOf[int64](b))
	case a.typ == schema.String:
		return ordered(results, valueOf[string](a), valueOf[string](b))
	case a.typ == schema.Duration:
		return ordered(results, valueOf[time.Duration](a), valueOf[time.Duration](b))
	case a.typ == schema.Timestamp:
		return orderBy(time.Time.Compare, results, a, b)
	case a.typ == schema.Decimal:
		return orderBy(decimal.Decimal.Cmp, results, a, b)
	}
	return node{}
}

// ordered finds NaN neither less than, equal to nor greater than anything.
func ordered[T cmp.Ordered](results [3]bool, left, right func(*Frame) T) node {
	less, equal, greater := results[0], results[1], results[2]
	return computed(schema.Bool, func(f *Frame) bool {
		x, y := left(f), right(f)
		return less && x < y || greater && x > y || equal && x == y
	})
}

func asDouble(n node) func(*Frame) float64 {
	if n.typ == schema.Double {
		return valueOf[float64](n)
	}
	whole := valueOf[int64](n)
	if n.constant {
		value := float64(whole(nil))
		return func(*Frame) float64 { return value }
	}
	return func(f *Frame) float64 { return float64(whole(f)) }
}

func orderBy[T any](compare func(a, b T) int, results [3]bool, a, b node) node {
	left, right := valueOf[T](a), valueOf[T](b)
	return computed(schema.Bool, func(f *Frame) bool { return results[compare(left(f), right(f))+1] })
}

// equality compiles == and !=.
func equality(a, b node, equal bool) node {
	switch t := a.typ; {
	case !t.Same(b.typ):
		return node{}
	case t.Kind == schema.Optional && b.constant && b.ref(nil) == nil:
		return computed(schema.Bool, func(f *Frame) bool { return (a.ref(f) == nil) == equal })
	case t.Required() == schema.String:
		return equals[string](a, b, equal)
	case t.Required() == schema.Int:
		return equals[int64](a, b, equal)
	case t.Required() == schema.Double:
		return equals[float64](a, b, equal)
	case t.Required() == schema.Bool:
		return equals[bool](a, b, equal)
	case t == schema.Timestamp:
		return orderBy(time.Time.Compare, [3]bool{!equal, equal, !equal}, a, b)
	case t == schema.Decimal:
		return orderBy(decimal.Decimal.Cmp, [3]bool{!equal, equal, !equal}, a, b)
	}
	return node{}
}

func equals[T comparable](a, b node, equal bool) node {
	if a.typ.Kind == schema.Optional {
		return computed(schema.Bool, func(f *Frame) bool {
			x, y := (*T)(a.ref(f)), (*T)(b.ref(f))
			return (x == nil && y == nil || x != nil && y != nil && *x == *y) == equal
		})
	}
	left, right := valueOf[T](a), valueOf[T](b)
	return computed(schema.Bool, func(f *Frame) bool { return (left(f) == right(f)) == equal })
}
