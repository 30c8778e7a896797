package compile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/avro"
	"github.com/braid/braid/codecs/protobuf"
	"github.com/braid/braid/codecs/registry"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
)

func textOf(t *schema.Type) Format { return Format{t, codecs.TextOf(t.Go)} }

// A contract is what a format's schema file says.
type contract struct {
	text    string
	message protoreflect.MessageDescriptor
	// layout is wanted only where no type is declared, which also works for a schema that has none.
	layout func() (reflect.Type, error)
}

// format makes the codec for a type. If t is nil, the type is that of the format's schema, or else fallback.
func (c *compiler) format(at syntax.Position, f syntax.Format, t, fallback *schema.Type) (Format, bool) {
	if f.Given() {
		at = f.Position
	}
	contract, err := c.contract(f)
	switch {
	case err != nil:
		c.fail(f.Schema.Position, err.Error(), "")
		return Format{}, false
	case t != nil:
	case contract.layout != nil:
		if layout, err := contract.layout(); err != nil {
			c.fail(f.Schema.Position, err.Error(), "declare a type with the fields that the job reads")
			return Format{}, false
		} else if t = c.typeOfLayout(at, layout); t == nil {
			return Format{}, false
		}
	case f.Name.Value == "text":
		t = schema.String
	case f.Name.Value == "bytes":
		t = schema.Bytes
	case f.Given():
		c.fail(at, fmt.Sprintf("the format %s needs a type", f.Name.Value), "declare the fields that the job reads, or leave the format out to read bytes")
		return Format{}, false
	default:
		t = fallback
	}
	name := f.Name.Value
	if name == "" {
		name = map[bool]string{true: "text", false: "json"}[t.Kind == schema.Scalar]
	}
	framed := name == "avro" || name == "protobuf" || name == "json" && cmp.Or(f.Framing.Value, "none") != "none"
	before := len(c.problems)
	c.checkOptions(f, name, framed)
	codec := c.codec(f, name, framed, t, contract)
	if err := codecs.Check(codec); err != nil && len(c.problems) == before {
		c.fail(at, fmt.Sprintf("the format %s cannot hold %s", name, t), err.Error())
	}
	if framed && c.Offline {
		codec = codecs.JSONOf(t.Go)
	}
	return Format{t, codec}, len(c.problems) == before
}

func (c *compiler) checkOptions(f syntax.Format, name string, framed bool) {
	var columns syntax.Position
	if len(f.Columns) > 0 {
		columns = f.Columns[0].Position
	}
	for at, fits := range map[syntax.Position]bool{
		f.Separator.Position: name == "csv", f.Decimal.Position: name == "csv", columns: name == "csv",
		f.Message.Position: name == "protobuf", f.Framing.Position: framed || name == "json",
		f.Schema.Position: framed, f.Subject.Position: framed, f.Register.Position: framed,
	} {
		if at.Given() && !fits {
			c.fail(at, fmt.Sprintf("the format %s has no use for this option", name), "remove it")
		}
	}
}

func (c *compiler) codec(f syntax.Format, name string, framed bool, t *schema.Type, contract contract) codecs.Codec[any] {
	switch {
	case name == "avro":
		return avro.Of(t.Go, registryOptions(f, contract)...)
	case name == "protobuf":
		return protobuf.Of(t.Go, contract.message, registryOptions(f, contract)...)
	case framed:
		return registry.JSONOf(t.Go, registryOptions(f, contract)...)
	case name == "json":
		return codecs.JSONOf(t.Go)
	case name == "csv":
		return codecs.CSVOf(t.Go, c.csvOptions(f)...)
	}
	return codecs.TextOf(t.Go)
}

func (c *compiler) csvOptions(f syntax.Format) (options []codecs.CSVOption) {
	character := func(text syntax.Text, option func(rune) codecs.CSVOption) {
		if r, size := utf8.DecodeRuneInString(text.Value); size > 0 && size == len(text.Value) {
			options = append(options, option(r))
		} else if text.Given() {
			c.fail(text.Position, "this must be one character", `write it in double quotes, as ";" or "\t"`)
		}
	}
	character(f.Separator, codecs.Separator)
	character(f.Decimal, codecs.DecimalMark)
	if len(f.Columns) > 0 {
		options = append(options, codecs.Columns(syntax.Values(f.Columns)...))
	}
	return options
}

func registryOptions(f syntax.Format, contract contract) (options []registry.Option) {
	add := func(wanted bool, option registry.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(f.Framing.Value == "none", registry.Bare())
	add(f.Framing.Value == "header", registry.InHeader())
	add(f.Subject.Given(), registry.Subject(f.Subject.Value))
	add(f.Register.Given() && !f.Register.Value, registry.NeverRegister())
	add(contract.text != "", registry.Schema(contract.text))
	return options
}

func (c *compiler) contract(f syntax.Format) (found contract, err error) {
	if !f.Schema.Given() {
		return found, nil
	}
	path := filepath.FromSlash(f.Schema.Value)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if f.Name.Value == "protobuf" {
		found.message, err = protobuf.Load(path, f.Message.Value, c.Dir)
		found.layout = func() (reflect.Type, error) { return protobuf.TypeOf(found.message) }
		return found, err
	}
	text, err := os.ReadFile(path)
	if found.text = string(text); f.Name.Value == "avro" {
		found.layout = func() (reflect.Type, error) { return avro.TypeOf(found.text) }
	}
	return found, err
}
