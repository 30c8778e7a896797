// Package binfmt is the compact format of state and the shuffle. docs/formats.md describes its bytes.
package binfmt

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
)

// MaxDepth bounds the nesting of pointers, slices and maps, so a cycle is an error and not a crash.
const MaxDepth = 10000

var (
	errCorrupt = errors.New("is cut short or corrupt, or was written as another type")
	errDeep    = fmt.Errorf("is nested more than %d deep, or refers to itself", MaxDepth)
)

// A coder writes and reads the value of one type at p. Every value takes at least one byte.
type coder struct {
	write func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error)
	read  func(src []byte, p unsafe.Pointer, depth int) (rest []byte, err error)
}

// A Format is the plan for one type.
type Format struct{ root *coder }

// New plans type t, or says which part of it cannot be carried whole.
func New(t reflect.Type) (Format, error) {
	root, err := compiler{}.coder(t)
	return Format{root}, err
}

// Encode appends the value at p.
func (f Format) Encode(dst []byte, p unsafe.Pointer) ([]byte, error) { return f.root.write(dst, p, 0) }

// Decode fills the zero value at p.
func (f Format) Decode(data []byte, p unsafe.Pointer) error {
	rest, err := f.root.read(data, p, 0)
	if err == nil && len(rest) > 0 {
		return errCorrupt
	}
	return err
}

// A compiler remembers each type's coder before filling it in, so that types may be recursive.
type compiler map[reflect.Type]*coder

func (c compiler) coder(t reflect.Type) (*coder, error) {
	if known, ok := c[t]; ok {
		return known, nil
	}
	made := new(coder)
	c[t] = made
	var err error
	*made, err = c.build(t)
	return made, err
}

func (c compiler) build(t reflect.Type) (coder, error) {
	if t == fields.Time {
		return coder{writeTime, readTime}, nil
	}
	if m := marshalerOf(t); m != nil {
		return marshaled(t, m), nil
	}
	if primitive, ok := primitives[t.Kind()]; ok {
		return primitive, nil
	}
	switch kind := t.Kind(); {
	case fields.IsBytes(t):
		return coder{writeBytes, readBytes}, nil
	case kind == reflect.Struct:
		return c.structure(t)
	case kind == reflect.Pointer:
		elem, err := c.coder(t.Elem())
		return pointer(t, elem), err
	case kind == reflect.Slice:
		elem, err := c.coder(t.Elem())
		return slice(t, elem), fields.In(fields.Element, err)
	case kind == reflect.Array && t.Len() > 0:
		elem, err := c.coder(t.Elem())
		return array(t, elem), fields.In(fields.Element, err)
	case kind == reflect.Map:
		key, err := c.coder(t.Key())
		if err != nil {
			return coder{}, fields.In(fields.Element, err)
		}
		elem, err := c.coder(t.Elem())
		return dictionary(t, key, elem), fields.In(fields.Element, err)
	}
	return coder{}, fmt.Errorf("has type %v, which cannot be stored; use a concrete type of data, or name a codec", t)
}
