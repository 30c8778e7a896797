package binfmt

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
)

const endOfStruct = 0

var errUnknownField = errors.New("has a field that its type lacks: it was written as another type, or is corrupt")

// Fields lists what is stored of a struct: every field, also an embedded one or one that JSON leaves out.
func Fields(t reflect.Type) []fields.Field {
	var list []fields.Field
	for sf := range t.Fields() {
		f := fields.Describe(sf)
		if f.Optional = fields.Nilable(f.Type); f.IsRest() {
			f.Name = "..."
		}
		if sf.Name != "_" {
			list = append(list, f)
		}
	}
	return list
}

type member struct {
	*coder
	tag     uint32
	offset  uintptr
	nilable bool
	name    string
}

// tagOf hashes a name into three bytes, of which the first is never endOfStruct.
func tagOf(name string) uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(name))
	return h.Sum32()&0x7fffff | 0x800000
}

func (c compiler) structure(t reflect.Type) (coder, error) {
	var list members
	for _, f := range Fields(t) {
		if sf := t.Field(f.Index[0]); !sf.IsExported() && (!sf.Anonymous || fields.Deref(f.Type).Kind() != reflect.Struct) {
			return coder{}, fields.In(f.Name, fmt.Errorf(
				"is unexported; export it, give %v MarshalBinary and UnmarshalBinary methods, or name a codec", t))
		}
		value, err := c.coder(f.Type)
		if err != nil {
			return coder{}, fields.In(f.Name, err)
		}
		m := member{value, tagOf(f.Name), f.Offset, f.Optional, f.Name}
		if i := slices.IndexFunc(list, func(other member) bool { return other.tag == m.tag }); i >= 0 {
			return coder{}, fields.In(f.Name, fmt.Errorf("has a name that hashes like %q; rename one of them", list[i].name))
		}
		list = append(list, m)
	}
	slices.SortFunc(list, func(a, b member) int { return cmp.Compare(a.tag, b.tag) })
	return coder{list.write, list.read}, nil
}

// members are a struct's fields in the order of their tags.
type members []member

func (list members) write(dst []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
	for i := range list {
		m := &list[i]
		value := unsafe.Add(p, m.offset)
		if m.nilable && *(*unsafe.Pointer)(value) == nil {
			continue
		}
		if dst, err = m.write(append(dst, byte(m.tag>>16), byte(m.tag>>8), byte(m.tag)), value, depth); err != nil {
			return dst, fields.In(m.name, err)
		}
	}
	return append(dst, endOfStruct), nil
}

func (list members) read(src []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
	for i := range list {
		m := &list[i]
		if len(src) < 3 || uint32(src[0])<<16|uint32(src[1])<<8|uint32(src[2]) != m.tag {
			continue
		}
		if src, err = m.read(src[3:], unsafe.Add(p, m.offset), depth); err != nil {
			return nil, fields.In(m.name, err)
		}
	}
	switch {
	case len(src) > 0 && src[0] == endOfStruct:
		return src[1:], nil
	case len(src) > 3:
		return nil, errUnknownField
	}
	return nil, errCorrupt
}
