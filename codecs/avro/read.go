package avro

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/confluent/slot"
	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

const (
	trustedBytes  = 4 << 10 // the most that a count, which may be corrupt, allocates ahead of its items
	maxEmptyItems = 4 << 10 // items such as null take no bytes, so the payload's size does not bound them
)

var errOtherBranch = errors.New("holds a branch of its union that the declared type cannot; declare another type")

// readers link each part n of a writer's schema to a type t, or skip it if t is nil.
// Beside n goes the matching part of the schema that the user gave, if there is one.
type readers map[recordKey]*linked[readFunc]

func failing(err error) readFunc {
	return func(src []byte, _ unsafe.Pointer, _ int) ([]byte, error) { return src, err }
}

// link handles unions and null, which t takes if it is optional.
func (r readers) link(n, given *avro.SchemaNode, t reflect.Type, optional bool) (readFunc, error) {
	var reads []readFunc
	var fits bool
	var misfit error
	for _, branch := range branchesOf(n) {
		read, err := r.value(branch, counterpart(branch, given), t, optional)
		if fits = fits || err == nil && !isNull(branch); err != nil {
			read, misfit = failing(errOtherBranch), err
		}
		reads = append(reads, read)
	}
	switch {
	case !fits && misfit != nil:
		return nil, misfit
	case n.Type != "union":
		return reads[0], nil
	}
	return func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
		i, src, err := cutLong(src)
		if err != nil || uint64(i) >= uint64(len(reads)) {
			return nil, errCorrupt
		}
		return reads[i](src, p, depth)
	}, nil
}

func (r readers) value(n, given *avro.SchemaNode, t reflect.Type, optional bool) (readFunc, error) {
	switch {
	case isNull(n) && optional:
		return failing(nil), nil
	case isNull(n):
		return failing(fields.ErrNull), nil
	case t == nil:
		return r.skip(n)
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		target := t.Elem()
		read, err := r.value(n, given, target, optional)
		return func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			return read(src, slot.Fill(p, target), depth)
		}, err
	case exact.Single(t):
		s, err := linkSingle(reinterpret(n, given), t)
		return s.read, err
	case isRecord(n) && t.Kind() == reflect.Struct:
		return r.record(n, given, t)
	case isList(n, t):
		return r.list(n, given, t)
	case isMap(n, t):
		return r.dictionary(n, given, t)
	}
	return nil, mismatch(n, t)
}

func (r readers) skip(n *avro.SchemaNode) (readFunc, error) {
	switch {
	case isRecord(n):
		return r.record(n, nil, nil)
	case rawForm(n) != nil:
		return rawForm(n).skip(), nil
	case itemsOf(n) == nil:
		return nil, fmt.Errorf("has the unknown type %q in the schema", n.Type)
	}
	item, err := r.link(itemsOf(n), nil, nil, true)
	if value := item; n.Type == "map" {
		item = func(src []byte, _ unsafe.Pointer, depth int) ([]byte, error) {
			_, src, err := cutBytes(src)
			if err != nil {
				return nil, err
			}
			return value(src, nil, depth)
		}
	}
	return blocks(item, func(unsafe.Pointer, int64) {}), err
}

// blocks reads the items of an array or a map. It tells expect how many each block claims to hold.
func blocks(item readFunc, expect func(p unsafe.Pointer, n int64)) readFunc {
	return func(src []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
		if depth >= maxDepth {
			return nil, errDeep
		}
		for empty := 0; ; {
			var n int64
			if n, src, err = cutLong(src); n < 0 { // the block's size in bytes follows
				n = -n
				_, src, err = cutLong(src)
			}
			if err != nil || n < 0 {
				return nil, errCorrupt
			}
			if expect(p, n); n == 0 {
				return src, nil
			}
			for range n {
				before := len(src)
				if src, err = item(src, p, depth+1); err != nil {
					return nil, fields.In(fields.Element, err)
				}
				if len(src) == before {
					if empty++; empty > maxEmptyItems {
						return nil, errCorrupt
					}
				}
			}
		}
	}
}

func (r readers) list(n, given *avro.SchemaNode, t reflect.Type) (readFunc, error) {
	elem, err := r.link(n.Items, itemsOf(given), t.Elem(), fields.Nilable(t.Elem()))
	list, trusted := slot.ListOf(t), int64(trustedBytes/(t.Elem().Size()+1)+1)
	return blocks(
		func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) { return elem(src, list.Add(p), depth) },
		func(p unsafe.Pointer, n int64) { list.Reserve(p, int(min(n, trusted))) },
	), fields.In(fields.Element, err)
}

func (r readers) dictionary(n, given *avro.SchemaNode, t reflect.Type) (readFunc, error) {
	elem, err := r.link(n.Values, itemsOf(given), t.Elem(), fields.Nilable(t.Elem()))
	m := slot.MapOf(t)
	offset := m.Entry.Field(1).Offset
	all := blocks(func(src []byte, entries unsafe.Pointer, depth int) ([]byte, error) {
		key, src, err := cutBytes(src)
		if err != nil {
			return nil, err
		}
		if !slot.IsUTF8(key) {
			return nil, scalar.ErrUTF8
		}
		entry := (*slot.Entries)(entries).Add()
		*(*string)(entry) = string(key)
		return elem(src, unsafe.Add(entry, offset), depth)
	}, func(unsafe.Pointer, int64) {})
	return func(src []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
		entries := m.Borrow()
		defer entries.Release()
		if src, err = all(src, unsafe.Pointer(entries), depth); err == nil {
			entries.Store(p)
		}
		return src, err
	}, fields.In(fields.Element, err)
}

func (r readers) record(n, given *avro.SchemaNode, t reflect.Type) (readFunc, error) {
	return once(r, recordKey{fullName(n), fullName(given), t}, func() (steps []step[readFunc], err error) {
		var ours declared
		if t != nil {
			ours = fields.Of(t)
		}
		for _, source := range sourcesOf(n, given) {
			f, err := ours.claim(source.name)
			if err != nil {
				return nil, fields.In(source.name, err)
			}
			read, err := r.link(source.written, source.given, f.Type, f.Optional)
			if err == nil && source.instead != nil {
				read, err = source.instead(read)
			}
			if err != nil {
				return nil, fields.In(source.name, err)
			}
			steps = append(steps, step[readFunc]{read, source.name, f.Offset})
		}
		return steps, ours.checkRest()
	})
}
