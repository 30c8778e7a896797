// Package expr compiles a job file's expressions. CEL parses and checks them, and the checked tree
// becomes closures that read fields at their offsets. CEL's interpreter runs what has no closure.
package expr

import (
	"fmt"
	"unsafe"

	"github.com/braid/braid/config/internal/schema"
)

// Limits on one expression.
const (
	MaxLength = 16 << 10
	MaxDepth  = 64
	// MaxCost bounds the interpreter's work on one record, in CEL's units: about one per operation.
	MaxCost = 1_000_000
)

// A Ref points to a value that does not change while the record is at hand. To last longer it needs a
// shallow copy: what a value itself points to never changes. An optional's Ref points to what it holds, or is nil.
type Ref = unsafe.Pointer

// A Frame is what expressions run on. It serves one task.
type Frame struct {
	// Value is the record's value.
	Value Ref
	// Host is for the functions of variables.
	Host any
	err  error
}

// Fail notes that the evaluation has failed. It goes on with zero values, and the first failure counts.
func (f *Frame) Fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// Failed reports whether there is a failure that Err has not yet returned.
func (f *Frame) Failed() bool { return f.err != nil }

// Err returns the failure, if any, and forgets it.
func (f *Frame) Err() error {
	err := f.err
	if err != nil {
		f.err = nil
	}
	return err
}

// A Variable is a name that expressions can read, other than the value and its fields.
type Variable struct {
	Type *schema.Type
	Read func(*Frame) Ref
	// Find, which a map may have, reads one entry without building the map. It returns nil for none.
	Find func(f *Frame, key string) Ref
	// Has answers has() for a variable whose Read fails when it is absent.
	Has func(*Frame) bool
	// Hides says that the variable hides a field of its name. Otherwise the field hides it.
	Hides bool
}

// A Scope is what an expression can see.
type Scope struct {
	// Value is the type of Frame.Value, or nil where there is none.
	Value *schema.Type
	// Variables may have dots in their names.
	Variables map[string]Variable
	// Types are the records that an expression can build by name.
	Types []*schema.Type
	// Present lists the optionals that a condition has found to hold a value.
	Present []string
}

// An Expr is a compiled expression. Tasks share it.
type Expr struct {
	node
	// ReadsValue is false if the expression can run on a tombstone.
	ReadsValue bool
	// IfTrue and IfFalse are what each result of a condition adds to Scope.Present.
	IfTrue, IfFalse []string
}

// An Error is a mistake in an expression.
type Error struct {
	// Offset counts characters from the expression's start.
	Offset        int
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

// Compile compiles source. If want is not nil, the result has that type.
func Compile(source string, scope Scope, want *schema.Type) (*Expr, *Error) {
	c, err := check(source, scope, want)
	if err != nil {
		return nil, err
	}
	n, err := c.result(want)
	if err != nil {
		return nil, err
	}
	e := &Expr{node: n, ReadsValue: c.readsValue, IfTrue: c.ifTrue, IfFalse: c.ifFalse}
	if want == nil {
		return e, nil
	}
	return e.As(want)
}

// Type is the type of the result.
func (e *Expr) Type() *schema.Type { return e.typ }

// Ref returns a function that evaluates e.
func (e *Expr) Ref() func(*Frame) Ref { return e.reference() }

// Fill returns a function that evaluates e into memory of the caller's, which is zero or was last filled by it.
func (e *Expr) Fill() func(f *Frame, into Ref) { return e.store() }

// Computed reports whether e makes a value, for which Ref must allocate and Fill need not.
func (e *Expr) Computed() bool { return e.ref == nil }

// Offset says where in the record's value e lies, if it is just a field.
func (e *Expr) Offset() (offset uintptr, isField bool) { return e.offset, e.inValue }

// Value returns the expression for the record's value.
func Value(t *schema.Type) *Expr { return &Expr{node: inValue(t, 0), ReadsValue: true} }

// Func returns a function that evaluates e, a scalar whose Go type is T, with no allocation.
func Func[T any](e *Expr) func(*Frame) T { return valueOf[T](e.node) }

// A failure is why an expression failed on a record. It is fixed text, so that it never quotes the record.
type failure string

const (
	errOverflow   failure = "the number is too large"
	errDivision   failure = "division by zero"
	errNaN        failure = "NaN cannot be compared"
	errAbsent     failure = "an optional value is absent"
	errNoKey      failure = "the map has no such key"
	errIndex      failure = "the index is out of range"
	errConversion failure = "the value cannot be converted"
	errTime       failure = "the time is malformed or out of range"
	errPattern    failure = "the regular expression is malformed"
	errCost       failure = "it needs more than the limit of a million operations"
	errOther      failure = "a function does not accept its arguments"
)

func (f failure) Error() string { return string(f) }

// A site is an expression's text, which a failure names.
type site string

func (s site) fail(f *Frame, cause error) { f.Fail(fmt.Errorf("`%s` failed: %w", string(s), cause)) }
