package jsonfmt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/braid/braid/codecs/internal/fields"
	"github.com/braid/braid/codecs/internal/scalar"
)

// The library's errors quote the payload, so they are worded again here and never wrapped.

// malformed words an error of syntax.
func malformed(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("is empty or cut short; send one whole JSON value")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errors.New("has two members of the same name; send each once")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && syntax.Err != nil {
		err = syntax.Err
	}
	switch text := err.Error(); {
	case strings.Contains(text, "UTF-8"), strings.Contains(text, "surrogate"):
		return scalar.ErrUTF8
	case strings.Contains(text, "max depth"):
		return errors.New("is nested more than 10000 deep, or refers to itself")
	}
	return errors.New("is not valid JSON; check the topic's format, and for single quotes, a trailing comma, NaN or a leading +")
}

// explain words an error of marshaling or unmarshaling.
func explain(root *node, err error) error {
	if bad, ok := errors.AsType[*json.SemanticError](err); ok {
		return root.locate(slices.Collect(bad.JSONPointer.Tokens()), mismatch(bad))
	}
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return root.locate(slices.Collect(bad.JSONPointer.Tokens()), malformed(bad))
	}
	return malformed(err)
}

// locate names as much of a path as the type declares.
func (n *node) locate(path []string, err error) error {
	switch {
	case len(path) == 0:
		return err
	case n.kind == reflect.Pointer:
		return n.elem.locate(path, err)
	case n.elem != nil:
		return fields.In(fields.Element, n.elem.locate(path[1:], err))
	}
	if i := n.member(path[0]); i >= 0 {
		return fields.In(n.members[i].Name, n.members[i].locate(path[1:], err))
	}
	return err
}

// findNotFinite names the float that could not be written, which the library's error does not.
func (n *node) findNotFinite(v reflect.Value, depth int) (err error) {
	const deepest = 20 // the value may refer to itself
	switch {
	case depth > deepest || v.IsZero():
	case v.CanFloat() && !scalar.Finite(v.Float()):
		return scalar.ErrNotFinite
	case n.kind == reflect.Pointer:
		return n.elem.findNotFinite(v.Elem(), depth+1)
	case n.elem != nil:
		for _, element := range v.Seq2() {
			err = cmp.Or(err, fields.In(fields.Element, n.elem.findNotFinite(element, depth+1)))
		}
	default:
		for _, m := range n.members {
			if field, unreachable := v.FieldByIndexErr(m.Index); unreachable == nil {
				err = cmp.Or(err, fields.In(m.Name, m.findNotFinite(field, depth+1)))
			}
		}
	}
	return err
}

var kindNames = map[jsontext.Kind]string{
	'"': "a string", '0': "a number", 't': "a boolean", 'f': "a boolean", '{': "an object", '[': "an array",
}

func mismatch(bad *json.SemanticError) error {
	if bad.GoType == nil {
		return errors.New("does not fit its type")
	}
	t := fields.Deref(bad.GoType)
	switch {
	case errors.Is(bad.Err, scalar.ErrRange):
		return scalar.ErrRange
	case t == fields.Time:
		return scalar.ErrTime
	case fields.IsBytes(t) && !Opaque(t):
		return scalar.ErrBase64
	}
	sent, wanted := kindNames[bad.JSONKind], kindNames[kindOf(t)]
	if sent == "" || wanted == "" || sent == wanted {
		return scalar.Refused(t)
	}
	return fmt.Errorf("is %s, not %s; send %[2]s, or change the declared type", sent, wanted)
}

// kindOf returns the kind of JSON that a type is read from, or 0 if the type decides.
func kindOf(t reflect.Type) jsontext.Kind {
	switch kind := t.Kind(); {
	case t == fields.Decimal:
		return '0'
	case Opaque(t):
	case kind == reflect.String:
		return '"'
	case kind == reflect.Bool:
		return 't'
	case kind == reflect.Struct || kind == reflect.Map:
		return '{'
	case kind == reflect.Slice || kind == reflect.Array:
		return '['
	case kind >= reflect.Int && kind <= reflect.Float64:
		return '0'
	}
	return 0
}
