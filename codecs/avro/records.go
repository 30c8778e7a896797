package avro

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/fields"
)

// A member is a field that a record and our struct both have.
type member struct {
	fields.Field
	link
	position int // in the wire struct
}

func (l linker) record(n *avro.SchemaNode, t reflect.Type) (link, error) {
	key := recordKey{n.Namespace, n.Name, t}
	if known, ok := l.records[key]; ok {
		if known.wire == nil {
			return l.recursion(known), nil
		}
		return *known, nil
	}
	made := new(link)
	l.records[key] = made
	members, layout, err := l.members(n, t)
	if err != nil {
		delete(l.records, key)
		return link{}, err
	}
	*made = link{reflect.StructOf(layout), members.read}
	if l.writing {
		made.convert = members.write
	}
	return *made, nil
}

// recursion refers to a record's link that is not yet finished.
func (l linker) recursion(record *link) link {
	return link{anyType, func(dst, src reflect.Value) error {
		if l.writing {
			wire := reflect.New(record.wire)
			dst.Set(wire)
			dst = wire.Elem()
		}
		return record.convert(dst, src)
	}}
}

func (l linker) members(n *avro.SchemaNode, t reflect.Type) (list members, layout []reflect.StructField, err error) {
	declare := func(tag string, wire reflect.Type) {
		layout = append(layout, reflect.StructField{Name: "F" + strconv.Itoa(len(layout)), Type: wire, Tag: reflect.StructTag(`avro:"` + tag + `"`)})
	}
	ours := fields.Of(t)
	for i := range n.Fields {
		theirs := &n.Fields[i]
		j := slices.IndexFunc(ours, func(f fields.Field) bool { return f.Name == theirs.Name })
		switch _, nullable := branchesOf(&theirs.Type); {
		case j >= 0 && ours[j].Indirect:
			err = fields.ErrIndirect
		case j >= 0:
			m := member{Field: ours[j], position: len(layout)}
			if m.link, err = l.link(&theirs.Type, m.Type, m.Optional); err == nil {
				list, ours = append(list, m), slices.Delete(ours, j, j+1)
				declare(m.Name, m.wire)
			}
		case !l.writing:
		case theirs.HasDefault || nullable:
			declare(theirs.Name+",omitzero", anyType)
		default:
			err = errors.New("has no default in the schema, and is not in the declared type; declare it")
		}
		if err != nil {
			return nil, nil, fields.In(theirs.Name, err)
		}
	}
	for _, f := range ours {
		if !f.Optional {
			return nil, nil, fields.In(f.Name, fields.ErrNotInSchema)
		}
	}
	return list, layout, nil
}

type members []member

func (list members) read(dst, src reflect.Value) error {
	for i := range list {
		m := &list[i]
		var value reflect.Value
		switch {
		case src.Kind() == reflect.Map:
			value = src.MapIndex(reflect.ValueOf(m.Name))
		case src.Kind() == reflect.Struct && src.Type().Name() == "":
			value = src.Field(m.position)
		default:
			return errOtherBranch
		}
		if err := m.convert(dst.FieldByIndex(m.Index), value); err != nil {
			return fields.In(m.Name, err)
		}
	}
	return nil
}

func (list members) write(dst, src reflect.Value) error {
	for i := range list {
		m := &list[i]
		if err := m.convert(dst.Field(m.position), src.FieldByIndex(m.Index)); err != nil {
			return fields.In(m.Name, err)
		}
	}
	return nil
}
