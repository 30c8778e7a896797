package protobuf

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/braid/braid/codecs/internal/exact"
	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// A link copies between one value of a dynamic message and one of ours.
type link struct {
	read  func(dst reflect.Value, src protoreflect.Value) error
	write func(src reflect.Value) (protoreflect.Value, error)
}

// A messageLink joins a message to a struct, field by field.
type messageLink struct {
	message protoreflect.MessageDescriptor
	members []member
}

type member struct {
	fields.Field
	theirs     protoreflect.FieldDescriptor
	key, value link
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
	made := &messageLink{message: message}
	l[pair{message.FullName(), t}] = made
	for _, f := range fields.Of(t) {
		theirs := cmp.Or(message.Fields().ByName(protoreflect.Name(f.Name)), message.Fields().ByJSONName(f.Name))
		if theirs == nil && f.Optional {
			continue
		}
		m, err := l.member(f, theirs)
		if err != nil {
			return nil, fields.In(f.Name, err)
		}
		made.members = append(made.members, m)
	}
	return made, nil
}

func (l linker) member(f fields.Field, theirs protoreflect.FieldDescriptor) (m member, err error) {
	m = member{Field: f, theirs: theirs}
	t := fields.Deref(f.Type)
	switch {
	case theirs == nil:
		return m, fields.ErrNotInSchema
	case f.Indirect:
		return m, fields.ErrIndirect
	case theirs.IsMap() && t.Kind() == reflect.Map:
		if m.key, err = l.key(theirs.MapKey(), t.Key()); err != nil {
			return m, err
		}
		t = fields.Deref(t.Elem())
	case theirs.IsList() && t.Kind() == reflect.Slice:
		t = fields.Deref(t.Elem())
	case theirs.Cardinality() == protoreflect.Repeated:
		return m, exact.Mismatch("repeated", t)
	}
	m.value, err = l.value(elementOf(theirs), t)
	return m, err
}

// key lets a string stand for a key of any type, as in JSON, since job files have only such maps.
func (l linker) key(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	if t.Kind() != reflect.String || f.Kind() == protoreflect.StringKind {
		return l.value(f, t)
	}
	natural := scalarTypes[f.Kind()]
	text, err := scalar.For(natural, '.')
	return link{
		read: func(dst reflect.Value, src protoreflect.Value) error { dst.SetString(src.String()); return nil },
		write: func(src reflect.Value) (protoreflect.Value, error) {
			key := reflect.New(natural)
			err := text.Parse([]byte(src.String()), key.UnsafePointer())
			return protoreflect.ValueOf(key.Elem().Interface()), err
		},
	}, err
}

func (l linker) value(f protoreflect.FieldDescriptor, t reflect.Type) (link, error) {
	s, isSingle := singleOf(f, t)
	if f.Message() != nil && (!isSingle || !exact.Single(t)) {
		m, err := l.message(f.Message(), t)
		return link{m.read, m.write}, err
	}
	toOurs, reads := exact.Between(t, s.natural)
	toTheirs, writes := exact.Between(s.natural, t)
	if !reads || !writes {
		return link{}, exact.Mismatch(s.natural, t)
	}
	return link{
		read: func(dst reflect.Value, src protoreflect.Value) error {
			value, err := s.get(src)
			if err != nil {
				return err
			}
			return toOurs(dst, reflect.ValueOf(value))
		},
		write: func(src reflect.Value) (protoreflect.Value, error) {
			value := reflect.New(s.natural).Elem()
			if err := toTheirs(value, src); err != nil {
				return protoreflect.Value{}, err
			}
			return s.set(value.Interface())
		},
	}, nil
}

func (l *messageLink) decode(payload []byte, into any) error {
	message := dynamicpb.NewMessage(l.message)
	if err := unmarshal(payload, message); err != nil {
		return err
	}
	return l.read(reflect.ValueOf(into).Elem(), protoreflect.ValueOfMessage(message))
}

func (l *messageLink) encode(dst []byte, value any) ([]byte, error) {
	message, err := l.write(reflect.ValueOf(value).Elem())
	if err != nil {
		return dst, err
	}
	return marshal(dst, message.Message().Interface())
}

func (l *messageLink) read(dst reflect.Value, src protoreflect.Value) error {
	message := src.Message()
	for i := range l.members {
		var err error
		switch m := &l.members[i]; {
		case !m.theirs.HasPresence() || message.Has(m.theirs) || m.theirs.HasDefault() && !m.Optional:
			err = fields.In(m.Name, m.read(fields.Fill(dst.FieldByIndex(m.Index)), message.Get(m.theirs)))
		case !m.Optional:
			err = fields.In(m.Name, fields.ErrMissing)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *member) read(dst reflect.Value, src protoreflect.Value) (err error) {
	switch {
	case m.theirs.IsList():
		list := src.List()
		dst.Set(reflect.MakeSlice(dst.Type(), list.Len(), list.Len()))
		for i := 0; i < list.Len() && err == nil; i++ {
			err = m.value.read(fields.Fill(dst.Index(i)), list.Get(i))
		}
	case m.theirs.IsMap():
		dst.Set(reflect.MakeMap(dst.Type()))
		for k, v := range src.Map().Range {
			key, value := reflect.New(dst.Type().Key()).Elem(), reflect.New(dst.Type().Elem()).Elem()
			if err = cmp.Or(m.key.read(key, k.Value()), m.value.read(fields.Fill(value), v)); err != nil {
				break
			}
			dst.SetMapIndex(key, value)
		}
	default:
		return m.value.read(dst, src)
	}
	return fields.In(fields.Element, err)
}

func (l *messageLink) write(src reflect.Value) (protoreflect.Value, error) {
	message := dynamicpb.NewMessage(l.message)
	for i := range l.members {
		m := &l.members[i]
		field := src.FieldByIndex(m.Index)
		if m.Optional && field.IsZero() {
			continue
		}
		if err := m.write(message, reflect.Indirect(field)); err != nil {
			return protoreflect.Value{}, fields.In(m.Name, err)
		}
	}
	return protoreflect.ValueOfMessage(message), nil
}

func (m *member) write(dst protoreflect.Message, src reflect.Value) error {
	if m.theirs.Cardinality() == protoreflect.Repeated {
		return fields.In(fields.Element, m.writeElements(dst.Mutable(m.theirs), src))
	}
	if oneof := m.theirs.ContainingOneof(); oneof != nil && dst.WhichOneof(oneof) != nil {
		return fmt.Errorf("is set together with %q, but the schema allows only one of them", dst.WhichOneof(oneof).Name())
	}
	value, err := m.value.write(src)
	if err == nil {
		dst.Set(m.theirs, value)
	}
	return err
}

func (m *member) writeElements(dst protoreflect.Value, src reflect.Value) error {
	for k, v := range src.Seq2() {
		if v = reflect.Indirect(v); !v.IsValid() {
			return errors.New("has no value, which Protobuf does not allow in a list or map")
		}
		value, err := m.value.write(v)
		if err != nil {
			return err
		}
		if m.theirs.IsList() {
			dst.List().Append(value)
			continue
		}
		key, err := m.key.write(k)
		if err != nil {
			return err
		}
		dst.Map().Set(key.MapKey(), value)
	}
	return nil
}
