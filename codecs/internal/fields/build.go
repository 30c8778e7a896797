package fields

import (
	"errors"
	"reflect"
	"strconv"
)

// Errors of types that are taken from a schema, or matched with one.
var (
	ErrRecursive   = errors.New("holds its own type, which a job file's type cannot; declare the fields that the job needs")
	ErrNotInSchema = errors.New("is not in the schema; check its name, or declare the field optional")
	ErrIndirect    = errors.New("is behind an embedded pointer; embed the struct itself")
)

// Declare adds a field to a job file's type, in which a pointer stands for an optional value.
func Declare(list []reflect.StructField, name string, t reflect.Type) []reflect.StructField {
	if t.Kind() == reflect.Pointer {
		name += ",omitzero"
	}
	return append(list, reflect.StructField{
		Name: "F" + strconv.Itoa(len(list)), Type: t, Tag: reflect.StructTag("json:" + strconv.Quote(name)),
	})
}

// Fill returns v or, if it is a pointer, a new value that it now points to.
func Fill(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	v.Set(reflect.New(v.Type().Elem()))
	return v.Elem()
}
