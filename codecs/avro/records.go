package avro

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/fields"
)

// A linked record is remembered before it is filled in, so that types may be recursive.
type linked[F any] struct {
	run F
	err error
}

type recordKey struct {
	name, given string
	ours        reflect.Type
}

func fullName(n *avro.SchemaNode) string {
	if n == nil {
		return ""
	}
	return n.Namespace + "." + n.Name
}

// A step reads or writes one field of a record.
type step[F any] struct {
	run    F
	name   string
	offset uintptr
}

// inTurn runs a record's steps. It serves both ways, as reading and writing have one signature.
func inTurn[F readFunc | writeFunc](steps []step[F]) F {
	return func(data []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
		if depth >= maxDepth {
			return nil, errDeep
		}
		for i := range steps {
			s := &steps[i]
			if data, err = s.run(data, unsafe.Add(p, s.offset), depth+1); err != nil {
				return nil, fields.In(s.name, err)
			}
		}
		return data, nil
	}
}

// once links a record the first time that it is met. Within itself, it is called by way of its place in known.
func once[F readFunc | writeFunc](known map[recordKey]*linked[F], key recordKey, plan func() ([]step[F], error)) (F, error) {
	record, ok := known[key]
	if !ok {
		record = new(linked[F])
		known[key] = record
		steps, err := plan()
		if record.run, record.err = inTurn(steps), err; err != nil {
			record.run = F(failing(errOtherBranch))
		}
	}
	if record.run != nil {
		return record.run, record.err
	}
	return func(data []byte, p unsafe.Pointer, depth int) ([]byte, error) { return record.run(data, p, depth) }, nil
}

// declared holds the fields of our struct that a record has not yet claimed.
type declared []fields.Field

// claim returns the field of that name, whose Type is nil if there is none.
func (d *declared) claim(name string) (fields.Field, error) {
	i := slices.IndexFunc(*d, func(f fields.Field) bool { return f.Name == name })
	if i < 0 {
		return fields.Field{Optional: true}, nil
	}
	f := (*d)[i]
	if *d = slices.Delete(*d, i, i+1); f.Indirect {
		return f, fields.ErrIndirect
	}
	return f, nil
}

func (d *declared) checkRest() error {
	for _, f := range *d {
		if !f.Optional {
			return fields.In(f.Name, fields.ErrNotInSchema)
		}
	}
	return nil
}
