// Package jsonfmt reads and writes JSON strictly: a required field is never a silent zero.
//
// The library does the work in one pass. Only a record that fails there, or whose required
// fields are in doubt afterwards (presence.go), is read again token by token (review.go).
package jsonfmt

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"sync"
	"unsafe"

	json "github.com/goccy/go-json/v2"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

var (
	null       = []byte("null")
	errTopNull = errors.New("is the text null; to delete, send a record with no value (a tombstone)")
)

// A Format is the plan for one type.
type Format struct {
	root           *node
	presence       presence
	reader, writer fields.Boxer
	read, write    []json.Options // empty for most types, which is the library's fastest case
}

// New plans type t.
func New(t reflect.Type) (*Format, error) {
	nodes := compiler{}
	root, err := nodes.node(t)
	if err != nil {
		return nil, err
	}
	f := &Format{root: root, reader: fields.BoxerOf(t), writer: fields.BoxerOf(keepZeros(t))}
	f.read, f.write = optionsFor(nodes)
	f.presence.add(root, 0)
	return f, nil
}

// Decode fills the zero value at p.
func (f *Format) Decode(data []byte, p unsafe.Pointer) error {
	data = scalar.TrimBOM(data)
	f.presence.mark(p)
	if json.Unmarshal(data, f.reader.Box(p), f.read...) != nil {
		return f.decodeMended(data, p)
	}
	if data[0] != '{' && !f.root.takesNull() && bytes.Equal(bytes.TrimSpace(data), null) {
		return errTopNull
	}
	if d := f.presence.doubt(p); d == sure || d == ifNull && !bytes.Contains(data, null) {
		return nil
	}
	_, err := review(f.root, data)
	if err != nil {
		f.clear(p)
	}
	return err
}

func (f *Format) decodeMended(data []byte, p unsafe.Pointer) error {
	f.clear(p)
	mended, err := review(f.root, data)
	if err != nil {
		return err
	}
	return explain(f.root, json.Unmarshal(mended, f.reader.Box(p), f.read...))
}

// clear wipes the marks, with whatever else a failed attempt left.
func (f *Format) clear(p unsafe.Pointer) { f.reader.At(p).SetZero() }

type appender struct{ dst []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.dst = append(a.dst, p...)
	return len(p), nil
}

var appenders = sync.Pool{New: func() any { return new(appender) }}

// Encode appends the value at p.
func (f *Format) Encode(dst []byte, p unsafe.Pointer) ([]byte, error) {
	a := appenders.Get().(*appender)
	a.dst = dst
	err := json.MarshalWrite(a, f.writer.Box(p), f.write...)
	dst, a.dst = a.dst, nil
	appenders.Put(a)
	if err != nil {
		if bad, ok := errors.AsType[*json.SemanticError](err); ok && bad.GoType != nil && reflect.Zero(bad.GoType).CanFloat() {
			return dst, cmp.Or(f.root.findNotFinite(f.reader.At(p), 0), scalar.ErrNotFinite)
		}
		return dst, explain(f.root, err)
	}
	return dst, nil
}
