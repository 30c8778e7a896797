// Package csvfmt reads and writes a struct as one row of separated values.
package csvfmt

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// Skip is the name of a column that belongs to no field.
const Skip = "-"

const separators = ",;|:\t ^~#!/\\\x01\x1f"

// A Dialect is how rows are written.
type Dialect struct {
	Separator, DecimalMark rune
	Columns                []string // nil for the fields in order
}

// A Format is the plan for one struct type and dialect.
type Format struct {
	separator byte
	columns   []column
}

type column struct {
	fields.Field
	text     scalar.Text // zero for a skipped column
	pointer  bool
	isString bool
	mayQuote bool
}

// New plans the rows of type t.
func New(t reflect.Type, d Dialect) (*Format, error) {
	switch {
	case t.Kind() != reflect.Struct:
		return nil, fmt.Errorf("has type %v; a row needs a struct, with a field for each column", t)
	case !strings.ContainsRune(separators, d.Separator):
		return nil, fmt.Errorf("cannot be separated by %q; choose one of %q", d.Separator, separators)
	case d.DecimalMark != '.' && d.DecimalMark != ',':
		return nil, fmt.Errorf("cannot have %q as its decimal mark; choose a point or a comma", d.DecimalMark)
	}
	ordered, err := order(fields.Of(t), d.Columns)
	if err != nil {
		return nil, err
	}
	if len(ordered) == 0 {
		return nil, fmt.Errorf("has type %v, with no exported field", t)
	}
	f := &Format{separator: byte(d.Separator)}
	for _, field := range ordered {
		c, err := newColumn(field, d)
		if err != nil {
			return nil, fields.In(field.Name, err)
		}
		f.columns = append(f.columns, c)
	}
	return f, nil
}

func order(all []fields.Field, names []string) ([]fields.Field, error) {
	if names == nil {
		return all, nil
	}
	var ordered []fields.Field
	for _, name := range names {
		switch i := slices.IndexFunc(all, func(f fields.Field) bool { return f.Name == name }); {
		case name == Skip:
			ordered = append(ordered, fields.Field{Name: Skip})
		case i < 0:
			return nil, fields.In(name, errors.New("is listed as a column twice, or is not in the type"))
		default:
			ordered = append(ordered, all[i])
			all = slices.Delete(all, i, i+1)
		}
	}
	for _, f := range all {
		if !f.Optional {
			return nil, fields.In(f.Name, errors.New("is not among the columns; list it, or declare it optional"))
		}
	}
	return ordered, nil
}

func newColumn(f fields.Field, d Dialect) (column, error) {
	if f.Type == nil {
		return column{Field: f}, nil
	}
	if f.Indirect {
		return column{}, fields.ErrIndirect
	}
	t := fields.Deref(f.Type)
	text, err := scalar.For(t, byte(d.DecimalMark))
	return column{
		Field: f, text: text, pointer: t != f.Type,
		isString: t.Kind() == reflect.String || fields.IsBytes(t),
		mayQuote: !text.Numeric || d.Separator == d.DecimalMark,
	}, err
}

// Columns returns the names of the columns in order.
func (f *Format) Columns() []string {
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.Name
	}
	return names
}

// Decode reads one row into the zero struct at p.
func (f *Format) Decode(data []byte, p unsafe.Pointer) error {
	data = scalar.TrimBOM(data)
	for len(data) > 0 && (data[len(data)-1] == '\n' || data[len(data)-1] == '\r') {
		data = data[:len(data)-1]
	}
	r := row{rest: data, separator: f.separator}
	for i := range f.columns {
		c := &f.columns[i]
		if r.ended {
			return f.miscount(data)
		}
		cell, quoted, err := r.next()
		if err != nil {
			return fields.In(c.Name, err)
		}
		if err := c.parse(cell, quoted, unsafe.Add(p, c.Offset)); err != nil {
			return f.explain(data, c, cell, err)
		}
	}
	if !r.ended {
		return f.miscount(data)
	}
	return nil
}

func (c *column) parse(cell []byte, quoted bool, p unsafe.Pointer) error {
	if c.Type == nil || c.Optional && c.absent(cell, quoted) {
		return nil
	}
	if c.pointer {
		value := reflect.New(c.Type.Elem()).UnsafePointer()
		*(*unsafe.Pointer)(p), p = value, value
	}
	return c.text.Parse(cell, p)
}

// absent tells no value from the empty string, which is written "".
func (c *column) absent(cell []byte, quoted bool) bool {
	if c.isString {
		return len(cell) == 0 && !quoted
	}
	return len(bytes.TrimSpace(cell)) == 0
}

// explain prefers a fault of the whole row to that of the cell where it showed.
func (f *Format) explain(data []byte, c *column, cell []byte, err error) error {
	if err := f.miscount(data); err != nil {
		return err
	}
	if strings.EqualFold(string(bytes.TrimSpace(cell)), c.Name) {
		err = errors.New("holds its own name; send no header row")
	}
	return fields.In(c.Name, err)
}

// miscount returns an error unless the row has one cell for each column.
func (f *Format) miscount(data []byte) error {
	count, want := 0, len(f.columns)
	for r := (row{rest: data, separator: f.separator}); !r.ended; count++ {
		if _, _, err := r.next(); err != nil {
			return fields.In(f.columns[min(count, want-1)].Name, err)
		}
	}
	switch {
	case count > want:
		return fields.In(f.columns[want-1].Name, fmt.Errorf(
			"is followed by an extra column: the row has %d, not %d; quote a cell that holds %q, and check the decimal mark",
			count, want, f.separator))
	case count < want:
		return fields.In(f.columns[count].Name, fmt.Errorf(
			"is missing: the row has %d of %d columns; send them all, separated by %q", count, want, f.separator))
	}
	return nil
}

// Encode appends the struct at p as one row, with no line ending.
func (f *Format) Encode(dst []byte, p unsafe.Pointer) ([]byte, error) {
	for i := range f.columns {
		c := &f.columns[i]
		if i > 0 {
			dst = append(dst, f.separator)
		}
		value := unsafe.Add(p, c.Offset)
		if c.pointer {
			value = *(*unsafe.Pointer)(value)
		}
		if c.Type == nil || value == nil {
			continue
		}
		start := len(dst)
		var err error
		if dst, err = c.text.Append(dst, value); err != nil {
			return dst, fields.In(c.Name, err)
		}
		if c.mayQuote && (needsQuotes(dst[start:], f.separator) || c.pointer && len(dst) == start) {
			dst = quote(dst, start)
		}
	}
	return dst, nil
}
