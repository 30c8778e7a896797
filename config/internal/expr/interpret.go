package expr

import (
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
	"github.com/shopspring/decimal"

	"github.com/braid/braid/config/internal/schema"
)

// interpreted returns a node that has CEL's interpreter evaluate e, within the cost limit.
func (c *compiler) interpreted(e ast.Expr, t *schema.Type) node {
	part := ast.NewCheckedAST(ast.NewAST(e, c.tree.SourceInfo()), c.tree.TypeMap(), c.tree.ReferenceMap())
	program, err := c.env.PlanProgram(part, cel.CostLimit(MaxCost), cel.OptimizeRegex(interpreter.MatchesRegexOptimization))
	if err != nil {
		c.refuse(e, plain(err.Error()), "")
	}
	return stored(t, func(f *Frame) unsafe.Pointer {
		p := t.New()
		if f.Failed() {
			return p
		}
		if result, _, err := program.Eval(activation{c, f}); err != nil {
			c.fail(f, causeOf(err))
		} else if !fromCEL(result, t, p) {
			c.fail(f, errConversion)
		}
		return p
	})
}

// An activation gives the interpreter the variables.
type activation struct {
	*compiler
	frame *Frame
}

func (activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	n, ok := a.variables[name]
	switch {
	case !ok:
		return nil, false
	case n.find != nil:
		return &lazyMap{Mapper: noEntries, activation: a, node: n}, true
	}
	return a.records.toCEL(n.typ, n.reference()(a.frame)), true
}

var noEntries = types.NewRefValMap(types.DefaultTypeAdapter, nil)

// A lazyMap builds a variable's map only for an expression that needs more than single entries.
type lazyMap struct {
	traits.Mapper
	activation activation
	node       node
}

func (m *lazyMap) whole() traits.Mapper {
	if m.Mapper == noEntries {
		m.Mapper = m.activation.records.toCEL(m.node.typ, m.node.ref(m.activation.frame)).(traits.Mapper)
	}
	return m.Mapper
}

func (m *lazyMap) Find(key ref.Val) (ref.Val, bool) {
	if name, ok := key.(types.String); ok {
		if p := m.node.find(m.activation.frame, string(name)); p != nil {
			return m.activation.records.toCEL(m.node.typ.Elem, p), true
		}
	}
	return nil, false
}

func (m *lazyMap) Get(key ref.Val) ref.Val {
	if value, ok := m.Find(key); ok {
		return value
	}
	return types.WrapErr(errNoKey)
}

func (m *lazyMap) Contains(key ref.Val) ref.Val {
	_, ok := m.Find(key)
	return types.Bool(ok)
}

func (m *lazyMap) Size() ref.Val               { return m.whole().Size() }
func (m *lazyMap) Iterator() traits.Iterator   { return m.whole().Iterator() }
func (m *lazyMap) Equal(other ref.Val) ref.Val { return m.whole().Equal(other) }

// A sortedMap gives its keys in order, so that a record's output is the same every time.
type sortedMap struct {
	traits.Mapper
	keys []string
}

func (m sortedMap) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, m.keys).Iterator()
}

func celScalar(value any) ref.Val {
	if d, ok := value.(decimal.Decimal); ok {
		return decimalValue{d}
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func (r *records) toCEL(t *schema.Type, p Ref) ref.Val {
	switch t.Kind {
	case schema.Scalar:
		return celScalar(t.At(p).Interface())
	case schema.Record:
		return recordValue{r, t, p}
	case schema.Optional:
		if p == nil {
			return types.OptionalNone
		}
		return types.OptionalOf(r.toCEL(t.Elem, p))
	case schema.List:
		var items []ref.Val
		for item := range Items(t, p) {
			items = append(items, r.toCEL(t.Elem, item))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	}
	var keys []string
	entries := map[ref.Val]ref.Val{}
	for key, value := range t.At(p).Seq2() {
		at := t.Elem.New()
		t.Elem.At(at).Set(value)
		keys, entries[types.String(key.String())] = append(keys, key.String()), r.toCEL(t.Elem, RefAt(t.Elem, at))
	}
	slices.Sort(keys)
	return sortedMap{types.NewRefValMap(types.DefaultTypeAdapter, entries), keys}
}

// Items yields the items of the list at p.
func Items(list *schema.Type, p Ref) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		items := list.At(p)
		for i := range uintptr(items.Len()) {
			if !yield(RefAt(list.Elem, unsafe.Add(items.UnsafePointer(), i*list.Elem.Go.Size()))) {
				return
			}
		}
	}
}

// fromCEL writes value into zeroed memory, and reports whether it has the type t.
func fromCEL(value ref.Val, t *schema.Type, into unsafe.Pointer) bool {
	switch v := value.(type) {
	case *types.Optional:
		if t.Kind != schema.Optional || !v.HasValue() {
			return t.Kind == schema.Optional
		}
		*(*Ref)(into) = t.Elem.New()
		return fromCEL(v.GetValue(), t.Elem, *(*Ref)(into))
	case traits.Lister:
		return t.Kind == schema.List && listFromCEL(v, t, into)
	case traits.Mapper:
		return t.Kind == schema.Map && mapFromCEL(v, t, into)
	}
	native := reflect.ValueOf(value.Value())
	if record, ok := value.(recordValue); ok {
		native = record.typ.At(record.at)
	}
	if !native.IsValid() || native.Type() != t.Go {
		return false
	}
	t.At(into).Set(native)
	return true
}

func listFromCEL(list traits.Lister, t *schema.Type, into unsafe.Pointer) bool {
	size := int(list.Size().(types.Int))
	items := reflect.MakeSlice(t.Go, size, size)
	for i := range size {
		if !fromCEL(list.Get(types.Int(i)), t.Elem, items.Index(i).Addr().UnsafePointer()) {
			return false
		}
	}
	t.At(into).Set(items)
	return true
}

func mapFromCEL(m traits.Mapper, t *schema.Type, into unsafe.Pointer) bool {
	entries := reflect.MakeMap(t.Go)
	for keys := m.Iterator(); keys.HasNext() == types.True; {
		key, value := keys.Next(), t.Elem.New()
		if key.Type() != types.StringType || !fromCEL(m.Get(key), t.Elem, value) {
			return false
		}
		entries.SetMapIndex(reflect.ValueOf(key.Value()), t.Elem.At(value))
	}
	t.At(into).Set(entries)
	return true
}
