package jsonfmt

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"sync"
	"unsafe"

	"github.com/goccy/go-json/jsontext"

	"github.com/braid/braid/codecs/internal/fields"
)

var errTrailing = errors.New("goes on after its end; send one JSON value in each record")

// A reviewer walks a document beside its type.
type reviewer struct {
	in     jsontext.Decoder
	source bytes.Buffer
	data   []byte
	mended []byte // data[:copied], with its numbers rewritten
	copied int
}

var reviewers = sync.Pool{New: func() any { return new(reviewer) }}

// review finds the first required field with no value, or bad number. Otherwise it returns the
// document with numbers such as 40.0 and "40" in the form that the library takes for their type.
func review(root *node, data []byte) ([]byte, error) {
	r := reviewers.Get().(*reviewer)
	defer reviewers.Put(r)
	r.source, r.data, r.mended, r.copied = *bytes.NewBuffer(data), data, nil, 0
	r.in.Reset(&r.source)
	if err := r.value(root, root.takesNull()); err != nil {
		return nil, err
	}
	if _, err := r.in.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	if r.copied == 0 {
		return data, nil
	}
	return append(r.mended, data[r.copied:]...), nil
}

func (r *reviewer) value(n *node, optional bool) error {
	switch kind := r.in.PeekKind(); {
	case kind == 'n' && !optional:
		if err := r.skip(); err != nil {
			return err
		}
		return fields.ErrNull
	case kind == 'n':
	case n.kind == reflect.Pointer:
		return r.value(n.elem, false)
	case kind == '{' && n.kind == reflect.Struct:
		return r.object(n)
	case kind == '{' && n.kind == reflect.Map:
		return r.each('}', func([]byte) error { return r.element(n) })
	case kind == '[' && (n.kind == reflect.Slice || n.kind == reflect.Array):
		return r.each(']', func([]byte) error { return r.element(n) })
	case (kind == '0' || kind == '"') && n.number.Numeric:
		return r.number(n)
	}
	return r.skip()
}

func (r *reviewer) skip() error { return malformed(r.in.SkipValue()) }

func (r *reviewer) element(container *node) error {
	return fields.In(fields.Element, r.value(container.elem, container.elem.nilable))
}

// each visits the values of an array, or those of an object with their quoted names.
func (r *reviewer) each(end jsontext.Kind, visit func(name []byte) error) error {
	_, err := r.in.ReadToken()
	for err == nil && r.in.PeekKind() != end {
		var name []byte
		if end == '}' {
			if name, err = r.in.ReadValue(); err != nil {
				break
			}
		}
		if err := visit(name); err != nil {
			return err
		}
	}
	if err == nil {
		_, err = r.in.ReadToken()
	}
	return malformed(err)
}

func (r *reviewer) object(n *node) error {
	seen := make([]bool, len(n.members))
	err := r.each('}', func(name []byte) error {
		name = unquote(name)
		i := n.member(unsafe.String(unsafe.SliceData(name), len(name)))
		if i < 0 {
			return r.skip()
		}
		seen[i] = true
		m := &n.members[i]
		if m.Has("string") && r.in.PeekKind() != 'n' { // its number must stay quoted
			return fields.In(m.Name, r.skip())
		}
		return fields.In(m.Name, r.value(m.node, m.Optional))
	})
	for i := 0; i < len(seen) && err == nil; i++ {
		if m := &n.members[i]; !seen[i] && !m.Optional {
			err = fields.In(m.Name, fields.ErrMissing)
		}
	}
	return err
}

// unquote takes a string that the decoder has already found valid.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

func (r *reviewer) number(n *node) error {
	raw, err := r.in.ReadValue()
	if err != nil {
		return malformed(err)
	}
	text := []byte(raw)
	if raw[0] == '"' {
		text = unquote(raw)
	}
	p := reflect.New(n.typ).UnsafePointer()
	if err := n.number.Parse(text, p); err != nil {
		return err
	}
	isFloat := n.kind == reflect.Float32 || n.kind == reflect.Float64
	if raw[0] != '"' && (isFloat || n.typ == fields.Decimal || !bytes.ContainsAny(raw, ".eE") && string(raw) != "-0") {
		return nil
	}
	end := int(r.in.InputOffset())
	r.mended, err = n.number.Append(append(r.mended, r.data[r.copied:end-len(raw)]...), p)
	r.copied = end
	return err
}
