package expr

import (
	"cmp"
	"math"
	"time"

	"cel.dev/cel-go/common/operators"
	"github.com/shopspring/decimal"

	"github.com/braid/braid/config/internal/schema"
)

// order compiles <, <=, > and >=.
func order(s site, operator string, a, b node) node {
	// The results for less, equal and greater.
	results := map[string][3]bool{
		operators.Less: {true, false, false}, operators.LessEquals: {true, true, false},
		operators.Greater: {false, false, true}, operators.GreaterEquals: {false, true, true},
	}[operator]
	switch {
	case a.typ == schema.Double || b.typ == schema.Double:
		left, right := asDouble(a), asDouble(b)
		return computed(schema.Bool, func(f *Frame) bool {
			x, y := left(f), right(f)
			if math.IsNaN(x) || math.IsNaN(y) {
				s.fail(f, errNaN)
			}
			return results[cmp.Compare(x, y)+1]
		})
	case a.typ == schema.Int:
		return orderBy(cmp.Compare[int64], results, a, b)
	case a.typ == schema.String:
		return orderBy(cmp.Compare[string], results, a, b)
	case a.typ == schema.Duration:
		return orderBy(cmp.Compare[time.Duration], results, a, b)
	case a.typ == schema.Timestamp:
		return orderBy(time.Time.Compare, results, a, b)
	case a.typ == schema.Decimal:
		return orderBy(decimal.Decimal.Cmp, results, a, b)
	}
	return node{}
}

func asDouble(n node) func(*Frame) float64 {
	if n.typ == schema.Double {
		return valueOf[float64](n)
	}
	whole := valueOf[int64](n)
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
