package jsonfmt

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
)

// A doubt is how far a decoded value leaves it open that a required field had no value.
type doubt int

const (
	sure   doubt = iota
	ifNull       // a field that was sent is zero, as it would be had it been null
	unsure
)

// A record that really holds a mark is only reviewed, and then accepted.
const (
	markBits   = 0xA5A5A5A5A5A5A5A5
	markString = "\xff"
)

// presence tells cheaply that every required field was sent. The decoder leaves a missing field
// alone and zeroes a null one, so required fields are marked beforehand and looked at afterwards.
type presence struct {
	strings, words []uintptr // offsets
	narrow         []place   // booleans and numbers of under 8 bytes
	unmarked       []place   // what the decoder allocates, or what reads itself
}

type place struct {
	offset   uintptr
	node     *node
	optional bool
}

// add plans the checks of a required value.
func (s *presence) add(n *node, offset uintptr) {
	switch {
	case n.kind == reflect.String:
		s.strings = append(s.strings, offset)
	case n.isPrimitive() && n.size == 8:
		s.words = append(s.words, offset)
	case n.isPrimitive():
		s.narrow = append(s.narrow, place{offset: offset, node: n})
	case n.kind == reflect.Struct && n.hasRequired() && !slices.ContainsFunc(n.members, func(m member) bool { return m.Indirect }):
		for _, m := range n.members {
			if !m.Optional {
				s.add(m.node, offset+m.Offset)
			} else if m.hasParts() {
				s.unmarked = append(s.unmarked, place{offset + m.Offset, m.node, true})
			}
		}
	default:
		s.unmarked = append(s.unmarked, place{offset, n, n.nilable})
	}
}

func (n *node) isPrimitive() bool { return n.kind >= reflect.Bool && n.kind <= reflect.Float64 }

func (n *node) hasRequired() bool {
	for i := range n.members {
		if !n.members[i].Optional {
			return true
		}
	}
	return false
}

// hasParts reports whether a value of the type can hold required values.
func (n *node) hasParts() bool {
	if n.kind == reflect.Pointer {
		n = n.elem
	}
	return n.elem != nil || n.kind == reflect.Struct
}

func (s *presence) mark(p unsafe.Pointer) {
	for _, offset := range s.strings {
		*(*string)(unsafe.Add(p, offset)) = markString
	}
	for _, offset := range s.words {
		*(*uint64)(unsafe.Add(p, offset)) = markBits
	}
	for _, at := range s.narrow {
		for i := range at.node.size {
			*(*byte)(unsafe.Add(p, at.offset+i)) = markBits & 0xff
		}
	}
}

func (s *presence) doubt(p unsafe.Pointer) doubt {
	d := sure
	for _, offset := range s.strings {
		switch *(*string)(unsafe.Add(p, offset)) {
		case markString:
			return unsure
		case "":
			d = ifNull
		}
	}
	for _, offset := range s.words {
		switch *(*uint64)(unsafe.Add(p, offset)) {
		case markBits:
			return unsure
		case 0:
			d = ifNull
		}
	}
	for _, at := range s.narrow {
		switch value := unsafe.Add(p, at.offset); {
		case filledWith(markBits&0xff, value, at.node.size):
			return unsure
		case filledWith(0, value, at.node.size):
			d = ifNull
		}
	}
	for _, at := range s.unmarked {
		d = max(d, at.node.memberDoubt(unsafe.Add(p, at.offset), at.optional))
	}
	return d
}

func filledWith(b byte, p unsafe.Pointer, size uintptr) bool {
	for _, c := range unsafe.Slice((*byte)(p), size) {
		if c != b {
			return false
		}
	}
	return true
}

func (n *node) isZero(p unsafe.Pointer) bool { return filledWith(0, p, n.size) }

// memberDoubt judges a field that could not be marked, where zero may mean missing.
func (n *node) memberDoubt(p unsafe.Pointer, optional bool) doubt {
	if !optional && n.isZero(p) {
		return unsure
	}
	return n.partsDoubt(p)
}

func (n *node) partsDoubt(p unsafe.Pointer) doubt {
	d := sure
	switch n.kind {
	case reflect.Pointer:
		if p = *(*unsafe.Pointer)(p); p != nil {
			return n.elem.partsDoubt(p)
		}
	case reflect.Struct:
		for i := range n.members {
			m := &n.members[i]
			if m.Indirect {
				return unsure
			}
			d = max(d, m.memberDoubt(unsafe.Add(p, m.Offset), m.Optional))
		}
	case reflect.Slice:
		return n.elem.elementsDoubt(fields.SliceAt(p))
	case reflect.Array:
		return n.elem.elementsDoubt(p, n.typ.Len())
	case reflect.Map:
		switch { // walking a map costs more than it could save
		case *(*unsafe.Pointer)(p) == nil:
		case n.elem.hasParts():
			return unsure
		case !n.elem.nilable:
			return ifNull
		}
	default:
	}
	return d
}

func (n *node) elementsDoubt(first unsafe.Pointer, count int) doubt {
	d := sure
	for i := range uintptr(count) {
		p := unsafe.Add(first, i*n.size)
		if !n.nilable && n.isZero(p) {
			d = max(d, ifNull)
		}
		d = max(d, n.partsDoubt(p))
	}
	return d
}
