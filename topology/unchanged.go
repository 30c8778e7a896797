package topology

import "reflect"

// holds reports whether v is still what the record's bytes decode to.
func (r *reader[T]) holds(v *T) bool {
	if r.flat {
		return any(*v) == any(r.value)
	}
	a, b := reflect.ValueOf(v).Elem(), reflect.ValueOf(&r.value).Elem()
	if a.Kind() == reflect.Interface {
		a, b = a.Elem(), b.Elem()
	}
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	if r.immutable && a.Kind() == reflect.Pointer && a.UnsafePointer() == b.UnsafePointer() {
		return true
	}
	if plainlyDiffer(reflect.Indirect(a), reflect.Indirect(b)) || !reflect.DeepEqual(v, &r.value) {
		return false
	}
	if r.immutable {
		return true
	}
	var fresh T // v and r.value share memory, so they would agree on a change in place
	return r.decodeFrom(r.task, &r.task.record.Record, &fresh) == nil && reflect.DeepEqual(v, &fresh)
}

// plainlyDiffer compares the numbers and strings in two values of one type. That settles most
// changed values, for far less than [reflect.DeepEqual].
func plainlyDiffer(a, b reflect.Value) bool {
	switch kind := a.Kind(); {
	case kind != b.Kind():
		return true
	case kind == reflect.Struct:
		for i := range a.NumField() {
			if plainlyDiffer(a.Field(i), b.Field(i)) {
				return true
			}
		}
	case kind >= reflect.Bool && kind <= reflect.Float64 || kind == reflect.String:
		return !a.Equal(b)
	}
	return false
}

// isFlat reports whether a copy of a value shares nothing that could be changed.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return false
			}
		}
		return true
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return false
	default:
		return true
	}
}
