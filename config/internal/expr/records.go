package expr

import (
	"errors"
	"reflect"
	"unsafe"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/braid/braid/config/internal/schema"
)

var celScalars = map[*schema.Type]*types.Type{
	schema.String: types.StringType, schema.Int: types.IntType, schema.Double: types.DoubleType,
	schema.Bool: types.BoolType, schema.Bytes: types.BytesType, schema.Timestamp: types.TimestampType,
	schema.Duration: types.DurationType, schema.Decimal: decimalType,
}

// records tells CEL about record types. Those of one layout are one type to it.
// It changes only while an expression is compiled.
type records struct {
	types.Provider
	byName   map[string]*schema.Type
	byLayout map[reflect.Type]*types.Type
}

func newRecords(base types.Provider, declared []*schema.Type) *records {
	r := &records{base, map[string]*schema.Type{}, map[reflect.Type]*types.Type{}}
	for _, t := range declared {
		r.byName[t.Name] = t
	}
	return r
}

func (r *records) celType(t *schema.Type) *types.Type {
	switch t.Kind {
	case schema.Scalar:
		return celScalars[t]
	case schema.List:
		return types.NewListType(r.celType(t.Elem))
	case schema.Map:
		return types.NewMapType(types.StringType, r.celType(t.Elem))
	case schema.Optional:
		return types.NewOptionalType(r.celType(t.Elem))
	}
	if r.byLayout[t.Go] == nil {
		name := t.String()
		for r.byName[name] != nil && !r.byName[name].Same(t) {
			name += "+"
		}
		r.byName[name], r.byLayout[t.Go] = t, types.NewObjectType(name)
		for _, field := range t.Fields {
			r.celType(field.Type)
		}
	}
	return r.byLayout[t.Go]
}

// schemaType is the inverse of celType. It returns nil for a type that job files lack.
func (r *records) schemaType(t *types.Type) *schema.Type {
	for scalar, celScalar := range celScalars {
		if celScalar.IsExactType(t) {
			return scalar
		}
	}
	parameters := t.Parameters()
	if len(parameters) == 0 {
		return r.byName[t.TypeName()]
	}
	switch elem := r.schemaType(parameters[len(parameters)-1]); {
	case elem == nil:
	case t.Kind() == types.ListKind:
		return schema.ListOf(elem)
	case t.Kind() == types.MapKind && parameters[0].Kind() == types.StringKind:
		return schema.MapOf(elem)
	case t.TypeName() == types.OptionalType.TypeName() && elem.Kind != schema.Optional:
		return schema.OptionalOf(elem)
	}
	return nil
}

func (r *records) FindStructType(name string) (*types.Type, bool) {
	if t := r.byName[name]; t != nil {
		return types.NewTypeTypeWithParam(r.celType(t)), true
	}
	return nil, false
}

func (r *records) FindStructFieldNames(name string) ([]string, bool) {
	if t := r.byName[name]; t != nil {
		return t.FieldNames(), true
	}
	return nil, false
}

func (r *records) FindStructFieldType(name, fieldName string) (*types.FieldType, bool) {
	if t := r.byName[name]; t != nil {
		if field, ok := t.Field(fieldName); ok {
			return &types.FieldType{Type: r.celType(field.Type)}, true
		}
	}
	return nil, false
}

func (r *records) NewValue(name string, values map[string]ref.Val) ref.Val {
	t := r.byName[name]
	p := t.New()
	for _, field := range t.Fields {
		value, given := values[field.Name]
		if !given {
			value = types.OptionalNone
		}
		if !fromCEL(value, field.Type, unsafe.Add(p, field.Offset)) {
			return types.WrapErr(errAbsent)
		}
	}
	return recordValue{r, t, p}
}

// A recordValue is a record in the interpreter.
type recordValue struct {
	records *records
	typ     *schema.Type
	at      Ref
}

func (v recordValue) Get(name ref.Val) ref.Val {
	text, _ := name.Value().(string)
	field, ok := v.typ.Field(text)
	if !ok {
		return types.WrapErr(errNoKey)
	}
	return v.records.toCEL(field.Type, RefAt(field.Type, unsafe.Add(v.at, field.Offset)))
}

func (v recordValue) IsSet(name ref.Val) ref.Val {
	value := v.Get(name)
	if optional, ok := value.(*types.Optional); ok {
		return types.Bool(optional.HasValue())
	}
	return types.Bool(!types.IsError(value))
}

func (v recordValue) Equal(other ref.Val) ref.Val {
	o, ok := other.(recordValue)
	if !ok || !o.typ.Same(v.typ) {
		return types.False
	}
	for _, field := range v.typ.Fields {
		if name := types.String(field.Name); v.Get(name).Equal(o.Get(name)) != types.True {
			return types.False
		}
	}
	return types.True
}

func (v recordValue) Type() ref.Type                          { return v.records.byLayout[v.typ.Go] }
func (v recordValue) Value() any                              { return v }
func (recordValue) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (recordValue) ConvertToType(ref.Type) ref.Val            { return types.WrapErr(errConversion) }
