package protobuf

import (
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const maxDepth = protowire.DefaultRecursionLimit

// malformed is a fault of the bytes, whatever type they are read into.
type malformed string

func (m malformed) Error() string { return string(m) }

const (
	errWire malformed = "it is cut short, or not in Protobuf's wire format"
	errDeep malformed = "it is nested more than 10,000 levels deep"
)

// A scanner sorts a message's values by field before any is converted, since they come in any order:
// a list in several runs, a message in parts that merge, a scalar again to replace itself.
type scanner struct {
	payload []byte
	cells   []cell
	chains  []chain // one for each field of each message being read
	depth   int
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// A cell is one value on the wire.
type cell struct {
	bits       uint64 // a number, or where the bytes start
	size, next int32
}

// A chain is the cells of one field, in order.
type chain struct{ first, last, n int32 }

// only returns the chain of one cell.
func only(i int32) chain { return chain{i, i, 1} }

func (s *scanner) bytes(c cell) []byte { return s.payload[c.bits:][:c.size] }

func (s *scanner) add(to *chain, c cell) {
	i := int32(len(s.cells))
	if s.cells = append(s.cells, c); to.n == 0 {
		to.first = i
	} else {
		s.cells[to.last].next = i
	}
	to.last = i
	to.n++
}

// A field says how to scan one of a message's fields, declared or not.
type field struct {
	protoreflect.FieldDescriptor
	index              int
	wire               protowire.Type
	packable, mustUTF8 bool
	repeated, required bool
	declared, kept     bool         // kept: its values go into a chain
	rivals             []*field     // the others of its oneof
	unread             *messageLink // checks a message that goes into no struct
}

// scan adds the values in one part of a message to the chains from base on.
func (s *scanner) scan(l *messageLink, part cell, base int) error {
	data := s.payload[:int(part.bits)+int(part.size)]
	for at := int(part.bits); at < len(data); {
		tag, n := uint64(data[at]), 1
		if tag >= 0x80 {
			tag, n = protowire.ConsumeVarint(data[at:])
		}
		number, wire := protowire.DecodeTag(tag)
		if n < 0 || !number.IsValid() {
			return errWire
		}
		var c cell
		if at += n; wire == protowire.BytesType && at < len(data) && int(data[at]) < min(0x80, len(data)-at) {
			c = cell{bits: uint64(at + 1), size: int32(data[at])} // the commonest case, without a call
			at += 1 + int(c.size)
		} else if c, at = cut(data, at, number, wire); at < 0 {
			return errWire
		}
		var err error
		switch f := l.field(number); {
		case f == nil:
		case wire != f.wire: // an unknown field, unless it is a packed run
			if f.packable && wire == protowire.BytesType {
				err = s.unpack(f, c, base)
			}
		case f.mustUTF8 && !utf8.Valid(s.bytes(c)):
			err = malformed("field " + f.FullName() + " contains invalid UTF-8")
		case f.rivals != nil:
			err = s.choose(f, c, base)
		case f.kept:
			s.add(&s.chains[base+f.index], c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cut returns the value at data[at:] and its end, which is negative if it is malformed.
func cut(data []byte, at int, number protowire.Number, wire protowire.Type) (c cell, end int) {
	rest, n := data[at:], -1
	switch wire {
	case protowire.VarintType, protowire.BytesType:
		c.bits, n = protowire.ConsumeVarint(rest)
		if wire == protowire.BytesType && n > 0 {
			if c.bits > uint64(len(rest)-n) {
				return c, -1
			}
			c, n = cell{bits: uint64(at + n), size: int32(c.bits)}, n+int(c.bits)
		}
	case protowire.Fixed32Type:
		var bits uint32
		bits, n = protowire.ConsumeFixed32(rest)
		c.bits = uint64(bits)
	case protowire.Fixed64Type:
		c.bits, n = protowire.ConsumeFixed64(rest)
	case protowire.StartGroupType:
		rest, n = protowire.ConsumeGroup(number, rest)
		c = cell{bits: uint64(at), size: int32(len(rest))}
	}
	if n < 0 {
		return c, -1
	}
	return c, at + n
}

func (s *scanner) unpack(f *field, run cell, base int) error {
	data := s.bytes(run)
	for at := 0; at < len(data); {
		var c cell
		if c, at = cut(data, at, 0, f.wire); at < 0 {
			return errWire
		}
		if f.kept {
			s.add(&s.chains[base+f.index], c)
		}
	}
	return nil
}

// choose makes f the member of its oneof that is set.
func (s *scanner) choose(f *field, c cell, base int) error {
	for _, rival := range f.rivals {
		if replaced := s.chains[base+rival.index]; replaced.n > 0 {
			s.chains[base+rival.index] = chain{}
			if err := s.check(rival, replaced); err != nil {
				return err
			}
		}
	}
	s.add(&s.chains[base+f.index], c)
	return nil
}

// check finds faults in the messages of a field that is not read.
func (s *scanner) check(f *field, c chain) (err error) {
	switch {
	case f.unread == nil || c.n == 0:
	case !f.repeated:
		return f.unread.read(s, c, nil)
	default:
		for i := c.first; c.n > 0 && err == nil; i, c.n = s.cells[i].next, c.n-1 {
			err = f.unread.read(s, only(i), nil)
		}
	}
	return err
}
