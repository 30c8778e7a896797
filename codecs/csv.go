package codecs

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/braid/braid/codecs/internal/csvfmt"
)

// CSV reads and writes a struct as one row, with its fields as the columns, in order.
func CSV[T any](options ...CSVOption) Codec[T] {
	return typed[T]{csvPlan(reflect.TypeFor[T](), options)}
}

// CSVOf is [CSV] for values that are pointers to t.
func CSVOf(t reflect.Type, options ...CSVOption) Codec[any] { return boxed{csvPlan(t, options)} }

// A CSVOption declares how rows are written.
type CSVOption func(*csvfmt.Dialect)

// Separator sets what stands between columns. The default is a comma.
func Separator(r rune) CSVOption { return func(d *csvfmt.Dialect) { d.Separator = r } }

// DecimalMark sets what stands before a number's fraction: a point, the default, or a comma.
func DecimalMark(r rune) CSVOption { return func(d *csvfmt.Dialect) { d.DecimalMark = r } }

// Columns sets the order of the columns, by field name. The name "-" skips a column.
func Columns(names ...string) CSVOption {
	return func(d *csvfmt.Dialect) { d.Columns = slices.Clone(names) }
}

func csvPlan(t reflect.Type, options []CSVOption) *plan {
	d := csvfmt.Dialect{Separator: ',', DecimalMark: '.'}
	for _, apply := range options {
		apply(&d)
	}
	return planFor(planKey{"CSV", t, fmt.Sprintf("%#v", d)}, func() (format, Shape, error) {
		shape := textLayout.shape(t)
		f, err := csvfmt.New(t, d)
		if err == nil {
			shape.Format = fmt.Sprintf("CSV %q with separator %q and decimal mark %q", f.Columns(), d.Separator, d.DecimalMark)
		}
		return f, shape, err
	})
}
