package syntax

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// A key is a struct field as its tags describe it.
type key struct {
	reflect.StructField
	name                 string
	required, short, one bool
	with, enum           []string
}

// hint is the key's description as part of a sentence.
func (k key) hint() string {
	doc, _, _ := strings.Cut(k.Tag.Get("doc"), ". ")
	return strings.ToLower(doc[:1]) + strings.TrimSuffix(doc[1:], ".")
}

type keys []key

func keysOf(t reflect.Type) (all keys) {
	list := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) }
	for _, field := range reflect.VisibleFields(t) {
		if tag := list(field.Tag.Get("key")); len(tag) > 0 {
			all = append(all, key{
				StructField: field, name: tag[0],
				required: slices.Contains(tag[1:], "required"), short: slices.Contains(tag[1:], "short"), one: slices.Contains(tag[1:], "one"),
				with: list(cmp.Or(field.Tag.Get("with"), t.Field(field.Index[0]).Tag.Get("with"))), enum: list(field.Tag.Get("enum")),
			})
		}
	}
	return all
}

func (ks keys) find(matches func(key) bool) (key, bool) {
	if i := slices.IndexFunc(ks, matches); i >= 0 {
		return ks[i], true
	}
	return key{}, false
}

func (ks keys) names(matches func(key) bool) (names []string) {
	for _, k := range ks {
		if matches(k) {
			names = append(names, k.name)
		}
	}
	return names
}

func isShort(k key) bool    { return k.short }
func isOne(k key) bool      { return k.one }
func isRequired(k key) bool { return k.required }

var (
	textType  = reflect.TypeFor[Text]()
	flagType  = reflect.TypeFor[Flag]()
	treeType  = reflect.TypeFor[Tree]()
	namedType = reflect.TypeFor[interface{ named() }]()
)
