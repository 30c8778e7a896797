package protobuf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/braid/braid/codecs/internal/fields"
)

// A messageLink joins a message to a struct, field by field.
type messageLink struct {
	message protoreflect.MessageDescriptor
	members []member // in the order of writing
	size    int      // how many chains it needs: one for each field, unless none is kept
	low     []*field // by number
	high    map[protowire.Number]*field
	audited []*field // those that are required, or hold messages that no member reads
	unset   error    // a required field that the struct lacks
}

// A member is a field that a message and our struct both have.
type member struct {
	link
	*field
	label    string // in errors, unless empty
	offset   uintptr
	optional bool
	implied  bool                      // it has a value even if none was sent
	isUnset  func(unsafe.Pointer) bool // nil if it is always written
}

func (l *messageLink) field(number protowire.Number) *field {
	if int(number) < len(l.low) {
		return l.low[number]
	}
	return l.high[number]
}

func (m *member) blame(err error) error {
	if m.label == "" {
		return err
	}
	return fields.In(m.label, err)
}

func (l *messageLink) decode(payload []byte, into unsafe.Pointer) error {
	if len(payload) > math.MaxInt32 {
		return errors.New("is larger than Protobuf's limit of 2 GiB")
	}
	s := scanners.Get().(*scanner)
	s.payload, s.cells, s.chains, s.depth = payload, append(s.cells[:0], cell{size: int32(len(payload))}), s.chains[:0], 0
	err := l.read(s, only(0), into)
	s.payload = nil
	scanners.Put(s)
	if err != nil {
		if cause, ok := errors.AsType[malformed](err); ok {
			return notValid(l.message, cause)
		}
	}
	return err
}

// read merges the parts of a message into the struct at p.
func (l *messageLink) read(s *scanner, parts chain, p unsafe.Pointer) error {
	if s.depth++; s.depth > maxDepth {
		return errDeep
	}
	cells, base := len(s.cells), len(s.chains)
	s.chains = append(s.chains, make([]chain, l.size)...)
	for i := parts.first; parts.n > 0; i, parts.n = s.cells[i].next, parts.n-1 {
		if err := s.scan(l, s.cells[i], base); err != nil {
			return err
		}
	}
	for _, f := range l.audited {
		if c := s.chains[base+f.index]; c.n == 0 && f.required {
			return errRequired(f)
		} else if !f.declared {
			if err := s.check(f, c); err != nil {
				return err
			}
		}
	}
	for i := range l.members {
		switch m, c := &l.members[i], s.chains[base+l.members[i].index]; {
		case c.n > 0 || m.implied:
			if err := m.read(s, c, unsafe.Add(p, m.offset)); err != nil {
				return m.blame(err)
			}
		case !m.optional:
			return m.blame(fields.ErrMissing)
		}
	}
	s.cells, s.chains = s.cells[:cells], s.chains[:base]
	s.depth--
	return nil
}

func errRequired(f *field) malformed { return malformed("required field " + f.FullName() + " not set") }

func (l *messageLink) encode(dst []byte, value unsafe.Pointer) ([]byte, error) {
	dst, err := l.write(dst, value, 0)
	if err != nil {
		if cause, ok := errors.AsType[malformed](err); ok {
			return dst, fmt.Errorf("cannot be written: %w", cause)
		}
	}
	return dst, err
}

// write appends the fields of the struct at p.
func (l *messageLink) write(dst []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
	if depth >= maxDepth {
		return dst, errDeep
	}
	var previous *field // the members of a oneof are neighbours
	for i := range l.members {
		m := &l.members[i]
		value := unsafe.Add(p, m.offset)
		if m.isUnset != nil && m.isUnset(value) {
			if m.required {
				return dst, errRequired(m.field)
			}
			continue
		}
		if m.rivals != nil && slices.Contains(m.rivals, previous) {
			return dst, m.blame(fmt.Errorf("is set together with %q, but the schema allows only one of them", previous.Name()))
		}
		if dst, err = m.write(dst, value, depth+1); err != nil {
			return dst, m.blame(err)
		}
		previous = m.field
	}
	return dst, l.unset
}

// A tag goes before a value.
type tag uint64

func tagOf(f protoreflect.FieldDescriptor, wire protowire.Type) tag {
	return tag(protowire.EncodeTag(f.Number(), wire))
}

func (t tag) append(dst []byte) []byte { return appendVarint(dst, uint64(t)) }

// appendVarint is small enough to be inlined, and most varints are one byte.
func appendVarint(dst []byte, n uint64) []byte {
	if n < 0x80 {
		return append(dst, byte(n))
	}
	return protowire.AppendVarint(dst, n)
}

// putLength writes the length of dst[start:] in front of it, where one byte was left free.
func putLength(dst []byte, start int) []byte {
	size := uint64(len(dst) - start)
	if size >= 0x80 {
		extra := protowire.SizeVarint(size) - 1
		dst = append(dst, make([]byte, extra)...)
		copy(dst[start+extra:], dst[start:])
	}
	appendVarint(dst[:start-1], size)
	return dst
}
