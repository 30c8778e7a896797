package avro

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/confluent/slot"
	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

var errNoValue = errors.New("has no value, but the schema needs one")

// writers link each part n of our schema to a type t.
type writers map[recordKey]*linked[writeFunc]

func constant(data []byte) writeFunc {
	return func(dst []byte, _ unsafe.Pointer, _ int) ([]byte, error) { return append(dst, data...), nil }
}

// indexOf returns what says that branch i of n follows.
func indexOf(n *avro.SchemaNode, i int) []byte {
	if n.Type != "union" {
		return nil
	}
	return binary.AppendVarint(nil, int64(i))
}

// link handles null and pointers.
func (w writers) link(n *avro.SchemaNode, t reflect.Type) (writeFunc, error) {
	branches := branchesOf(n)
	null, writeNull := slices.IndexFunc(branches, isNull), writeFunc(failing(errNoValue))
	if null >= 0 {
		if writeNull = constant(indexOf(n, null)); len(branches) == 1 {
			return writeNull, nil
		}
	}
	write, err := w.choice(n, branches, fields.Deref(t))
	isPointer := t.Kind() == reflect.Pointer
	if !isPointer && (null < 0 || !fields.Nilable(t)) {
		return write, err
	}
	return func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
		switch target := *(*unsafe.Pointer)(p); {
		case target == nil:
			return writeNull(dst, p, depth)
		case isPointer:
			p = target
		}
		return write(dst, p, depth)
	}, err
}

// choice writes the first branch that can hold t. A single value that does not fit it tries the next.
func (w writers) choice(n *avro.SchemaNode, branches []*avro.SchemaNode, t reflect.Type) (writeFunc, error) {
	if n.Type != "union" {
		return w.value(branches[0], t)
	}
	var indexes []int64
	var writes []writeFunc
	misfit := mismatch(n, t)
	for i, branch := range branches {
		if write, err := w.value(branch, t); err == nil && (writes == nil || exact.Single(t)) {
			indexes, writes = append(indexes, int64(i)), append(writes, write)
		} else if !isNull(branch) {
			misfit = err
		}
	}
	if writes == nil {
		return nil, misfit
	}
	return func(dst []byte, p unsafe.Pointer, depth int) (out []byte, err error) {
		for i, write := range writes {
			if out, err = write(binary.AppendVarint(dst, indexes[i]), p, depth); err == nil {
				break
			}
		}
		return out, err
	}, nil
}

func (w writers) value(n *avro.SchemaNode, t reflect.Type) (writeFunc, error) {
	switch {
	case exact.Single(t):
		s, err := linkSingle(n, t)
		return s.write, err
	case isRecord(n) && t.Kind() == reflect.Struct:
		return w.record(n, t)
	case isList(n, t):
		return w.list(n, t)
	case isMap(n, t):
		return w.dictionary(n, t)
	}
	return nil, mismatch(n, t)
}

// startBlock begins the one block that holds all n items, if there are any. A 0 ends the blocks.
func startBlock(dst []byte, n, depth int) ([]byte, error) {
	switch {
	case depth >= maxDepth:
		return dst, errDeep
	case n == 0:
		return dst, nil
	}
	return binary.AppendVarint(dst, int64(n)), nil
}

func (w writers) list(n *avro.SchemaNode, t reflect.Type) (writeFunc, error) {
	elem, err := w.link(n.Items, t.Elem())
	list := slot.ListOf(t)
	return func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
		dst, err := startBlock(dst, list.Len(p), depth)
		for i := 0; i < list.Len(p) && err == nil; i++ {
			dst, err = elem(dst, list.At(p, i), depth+1)
		}
		return endBlocks(dst, err)
	}, fields.In(fields.Element, err)
}

func (w writers) dictionary(n *avro.SchemaNode, t reflect.Type) (writeFunc, error) {
	elem, err := w.link(n.Values, t.Elem())
	m := slot.MapOf(t)
	offset := m.Entry.Field(1).Offset
	return func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
		entries := m.Load(p)
		defer entries.Release()
		dst, err := startBlock(dst, len(entries.Sorted), depth)
		for i := 0; i < len(entries.Sorted) && err == nil; i++ {
			if entry := entries.Sorted[i]; slot.IsUTF8(*(*string)(entry)) {
				dst, err = elem(appendBytes(dst, *(*string)(entry)), unsafe.Add(entry, offset), depth+1)
			} else {
				err = scalar.ErrUTF8
			}
		}
		return endBlocks(dst, err)
	}, fields.In(fields.Element, err)
}

func endBlocks(dst []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, fields.In(fields.Element, err)
	}
	return append(dst, 0), nil
}

func (w writers) record(n *avro.SchemaNode, t reflect.Type) (writeFunc, error) {
	return once(w, recordKey{name: fullName(n), ours: t}, func() (steps []step[writeFunc], err error) {
		ours := declared(fields.Of(t))
		for i, theirs := range n.Fields {
			var write writeFunc
			f, err := ours.claim(theirs.Name)
			if f.Type == nil {
				write, err = undeclared(n, i)
			} else if err == nil {
				write, err = w.link(&theirs.Type, f.Type)
			}
			if err != nil {
				return nil, fields.In(theirs.Name, err)
			}
			steps = append(steps, step[writeFunc]{write, theirs.Name, f.Offset})
		}
		return steps, ours.checkRest()
	})
}

// undeclared writes a field that our struct lacks as its default, or null.
func undeclared(record *avro.SchemaNode, i int) (writeFunc, error) {
	f := &record.Fields[i]
	if f.HasDefault {
		data, err := defaultOf(record, i)
		return constant(data), err
	}
	if null := slices.IndexFunc(branchesOf(&f.Type), isNull); null >= 0 {
		return constant(indexOf(&f.Type, null)), nil
	}
	return nil, errors.New("has no default in the schema, and is not in the declared type; declare it")
}
