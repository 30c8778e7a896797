package protobuf

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/protobuf/internal/slot"
)

// A link copies between a field on the wire and the value of one of our types at p.
type link struct {
	read  func(s *scanner, c chain, p unsafe.Pointer) error // an empty chain gives the default
	write func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error)
}

// A linker remembers each pair before filling it in, so that types may be recursive.
type linker map[pair]*messageLink

type pair struct {
	message protoreflect.FullName
	ours    reflect.Type
}

func linkMessage(message protoreflect.MessageDescriptor, t reflect.Type) (*messageLink, error) {
	return linker{}.message(message, t)
}

func (l linker) message(message protoreflect.MessageDescriptor, t reflect.Type) (*messageLink, error) {
	if t.Kind() != reflect.Struct || exact.Single(t) {
		return nil, exact.Mismatch(message.FullName(), t)
	}
	if known, ok := l[pair{message.FullName(), t}]; ok {
		return known, nil
	}
	made := new(messageLink)
	l[pair{message.FullName(), t}] = made
	var members []member
	for _, f := range fields.Of(t) {
		theirs := cmp.Or(message.Fields().ByName(protoreflect.Name(f.Name)), message.Fields().ByJSONName(f.Name))
		if theirs == nil && f.Optional {
			continue
		}
		m, err := l.member(f, theirs)
		if err != nil {
			return nil, fields.In(f.Name, err)
		}
		members = append(members, m)
	}
	return l.assemble(made, message, members...), nil
}

// assemble plans the scan of a message of which the members are read.
func (l linker) assemble(made *messageLink, message protoreflect.MessageDescriptor, members ...member) *messageLink {
	all := make([]*field, message.Fields().Len())
	for i := range all {
		all[i] = describe(message.Fields().Get(i))
	}
	for i := range members {
		members[i].field = all[members[i].index]
		members[i].declared = true
	}
	slices.SortStableFunc(members, func(a, b member) int { // as generated types are written
		return cmp.Or(cmp.Compare(oneofOf(a), oneofOf(b)), cmp.Compare(a.Number(), b.Number()))
	})
	*made = messageLink{message: message, members: members, low: make([]*field, 32+2*len(all)), high: map[protowire.Number]*field{}}
	for _, f := range all {
		if int(f.Number()) < len(made.low) {
			made.low[f.Number()] = f
		} else {
			made.high[f.Number()] = f
		}
		for _, other := range all {
			if other != f && oneofOf(f) >= 0 && oneofOf(f) == oneofOf(other) {
				f.rivals = append(f.rivals, other)
			}
		}
		if f.Message() != nil { // declared too, since a rival may replace it
			f.unread, _ = l.message(f.Message(), reflect.TypeFor[struct{}]())
		}
		if f.kept = f.declared; f.required || !f.declared && f.unread != nil {
			f.kept, made.audited = true, append(made.audited, f)
		}
		if f.kept || f.rivals != nil {
			made.size = len(all)
		}
		if f.required && !f.declared {
			made.unset = errRequired(f)
		}
	}
	return made
}

func describe(f protoreflect.FieldDescriptor) *field {
	wire := wireTypes[f.Kind()]
	edition, ok := f.(interface{ EnforceUTF8() bool })
	checked := f.Syntax() == protoreflect.Proto3 || f.Syntax() == protoreflect.Editions && ok && edition.EnforceUTF8()
	return &field{
		FieldDescriptor: f, index: f.Index(), wire: wire,
		packable: f.IsList() && wire != protowire.BytesType && wire != protowire.StartGroupType,
		mustUTF8: f.Kind() == protoreflect.StringKind && checked,
		repeated: f.Cardinality() == protoreflect.Repeated, required: f.Cardinality() == protoreflect.Required,
	}
}

// oneofOf returns the index of the field's oneof, or -1.
func oneofOf(f protoreflect.FieldDescriptor) int {
	if oneof := f.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		return oneof.Index()
	}
	return -1
}

func (l linker) member(f fields.Field, theirs protoreflect.FieldDescriptor) (m member, err error) {
	switch t := fields.Deref(f.Type); {
	case theirs == nil:
		return m, fields.ErrNotInSchema
	case f.Indirect:
		return m, fields.ErrIndirect
	case theirs.IsMap() && t.Kind() == reflect.Map:
		m.link, err = l.dictionary(theirs, t)
	case theirs.IsList() && t.Kind() == reflect.Slice:
		m.link, err = l.list(theirs, t)
	case theirs.Cardinality() == protoreflect.Repeated:
		return m, exact.Mismatch("repeated", t)
	default:
		m.link, err = l.value(theirs, t)
	}
	m.link, m.field, m.label, m.offset, m.optional = behind(f.Type, m.link), describe(theirs), f.Name, f.Offset, f.Optional
	m.implied = !theirs.HasPresence() || theirs.HasDefault() && !f.Optional
	if fields.Nilable(f.Type) {
		m.isUnset = func(p unsafe.Pointer) bool { return *(*unsafe.Pointer)(p) == nil }
	} else if boxer := fields.BoxerOf(f.Type); f.Optional {
		m.isUnset = func(p unsafe.Pointer) bool { return boxer.At(p).IsZero() }
	}
	return m, err
}

// part is a member that users do not see as a field: the value of a wrapper, or half of a map's entry.
func part(f protoreflect.FieldDescriptor, value link, offset uintptr) member {
	return member{link: value, field: describe(f), offset: offset, implied: true}
}

var errNoValue = errors.New("has no value, which Protobuf does not allow in a list or map")

// behind reaches the value through t, if that is a pointer.
func behind(t reflect.Type, value link) link {
	if t.Kind() != reflect.Pointer {
		return value
	}
	target := t.Elem()
	return link{
		read: func(s *scanner, c chain, p unsafe.Pointer) error { return value.read(s, c, slot.Fill(p, target)) },
		write: func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			if p = *(*unsafe.Pointer)(p); p == nil {
				return dst, errNoValue
			}
			return value.write(dst, p, depth)
		},
	}
}

func (l linker) value(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	switch {
	case f.Message() == nil:
		return scalarLink(f, t)
	case exact.Single(t) && naturalType(f) != nil:
		value, err := l.single(f.Message(), t)
		return embedded(f, value), err
	}
	m, err := l.message(f.Message(), t)
	return embedded(f, link{m.read, m.write}), err
}

// embedded puts a message's fields between a group's tags, or after a tag and a length.
func embedded(f protoreflect.FieldDescriptor, body link) link {
	start, end, isGroup := tagOf(f, wireTypes[f.Kind()]), tagOf(f, protowire.EndGroupType), f.Kind() == protoreflect.GroupKind
	return link{body.read, func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
		if dst = start.append(dst); isGroup {
			dst, err := body.write(dst, p, depth)
			return end.append(dst), err
		}
		out, err := body.write(append(dst, 0), p, depth)
		if err != nil {
			return dst, err
		}
		return putLength(out, len(dst)+1), nil
	}}
}

func (l linker) list(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	elem, err := l.value(f, fields.Deref(t.Elem()))
	elem = behind(t.Elem(), elem)
	list := slot.ListOf(t)
	each := link{
		read: func(s *scanner, c chain, p unsafe.Pointer) error {
			list.Reserve(p, int(c.n))
			for i := c.first; c.n > 0; i, c.n = s.cells[i].next, c.n-1 {
				if err := elem.read(s, only(i), list.Add(p)); err != nil {
					return fields.In(fields.Element, err)
				}
			}
			return nil
		},
		write: func(dst []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
			for i := range list.Len(p) {
				if dst, err = elem.write(dst, list.At(p, i), depth); err != nil {
					return dst, fields.In(fields.Element, err)
				}
			}
			return dst, nil
		},
	}
	if !f.IsPacked() {
		return each, err
	}
	run := tagOf(f, protowire.BytesType)
	return link{each.read, func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
		if list.Len(p) == 0 {
			return dst, nil
		}
		dst = append(run.append(dst), 0)
		out, err := each.write(dst, p, depth)
		return putLength(out, len(dst)), err
	}}, err
}

// dictionary treats a map as what it is on the wire: a list of messages with a key and a value.
func (l linker) dictionary(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	key, keyErr := keyLink(f.MapKey(), t.Key())
	value, err := l.value(f.MapValue(), fields.Deref(t.Elem()))
	m := slot.MapOf(t)
	halves := l.assemble(new(messageLink), f.Message(), part(f.MapKey(), key, 0), part(f.MapValue(), behind(t.Elem(), value), m.Entry.Field(1).Offset))
	entry := embedded(f, link{write: halves.write})
	return link{
		read: func(s *scanner, c chain, p unsafe.Pointer) error {
			entries := m.Borrow()
			defer entries.Release()
			for i := c.first; c.n > 0; i, c.n = s.cells[i].next, c.n-1 {
				if err := halves.read(s, only(i), entries.Add()); err != nil {
					return fields.In(fields.Element, err)
				}
			}
			entries.Store(p)
			return nil
		},
		write: func(dst []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
			entries := m.Load(p)
			defer entries.Release()
			for _, each := range entries.Sorted {
				if dst, err = entry.write(dst, each, depth); err != nil {
					return dst, fields.In(fields.Element, err)
				}
			}
			return dst, nil
		},
	}, cmp.Or(keyErr, err)
}
