package protobuf_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/braid/braid/codecs"
	rt "github.com/braid/braid/codecs/internal/registrytest"
	"github.com/braid/braid/codecs/protobuf"
	"github.com/braid/braid/codecs/registry"
)

// orders makes and shows values of the type that testdata/order.proto gives a job file.
type orders struct {
	t   *testing.T
	typ reflect.Type
}

func loadOrders(t *testing.T) (orders, func(...registry.Option) codecs.Codec[any]) {
	message, err := protobuf.Load("testdata/order.proto", "shop.Order")
	require.NoError(t, err)
	typ, err := protobuf.TypeOf(message)
	require.NoError(t, err)
	return orders{t, typ}, func(options ...registry.Option) codecs.Codec[any] { return protobuf.Of(typ, message, options...) }
}

func (o orders) parse(text string) (value any) {
	require.NoError(o.t, codecs.JSONOf(o.typ).Decode([]byte(text), &value))
	return value
}

func (o orders) show(value any) string {
	text, err := codecs.JSONOf(o.typ).Encode(nil, &value)
	require.NoError(o.t, err)
	return string(text)
}

const anOrder = `{"id":9007199254740993,"price":-12.34,"at":"2027-01-02T03:04:05.678Z","lines":[{"qty":2}],"kinds":{}}`

func TestTypesFromASchema(t *testing.T) {
	r := rt.New(t)
	o, codec := loadOrders(t)
	for _, text := range []string{
		anOrder,
		`{"id":0,"lines":[],"kinds":{}}`,
		`{"id":1,"price":1.28,"lines":[{"qty":0}],"note":"","kinds":{"-1":"GIFT","2":"7"},"stock":0,"token":"/w=="}`,
	} {
		for _, c := range []codecs.Codec[any]{codec(), codec(registry.InHeader()), codec(registry.Bare())} {
			assert.Equal(t, text, o.show(rt.MustDecode(r, c, rt.MustEncode(r, c, o.parse(text)))))
		}
		assert.Equal(t, text, o.show(rt.MustDecode(r, protobuf.Of(o.typ, nil), rt.MustEncode(r, codec(), o.parse(text)))))
	}
	assert.True(t, r.SubjectExists("line.proto"))

	for text, want := range map[string]string{
		`{"id":1,"lines":[{"qty":3000000000}]}`: `"lines[].qty" is out of range`,
		`{"id":1,"kinds":{"1":"OTHER"}}`:        `"kinds[]" is none of its enum's names`,
		`{"id":1,"card":"","token":""}`:         `"token" is set together with "card"`,
	} {
		_, err := rt.Encode(r, codec(), o.parse(text))
		require.ErrorContains(t, err, want)
	}
	require.ErrorContains(t, codecs.CheckWrite(protobuf.Of(o.typ, nil)), "needs a .proto file")
}

func source(text string) sr.Schema {
	return sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; ` + text}
}

func TestADeclaredTypeReadsByTheWritersSchema(t *testing.T) {
	type line struct {
		Qty float64 `json:"qty"`
	}
	type declared struct {
		ID    int64           `json:"orderId"`
		Line  line            `json:"line"`
		Fee   decimal.Decimal `json:"fee"`
		Other *string         `json:"other"`
	}
	r, c := rt.New(t), protobuf.Of(reflect.TypeFor[declared](), nil)
	r.SeedSchema("lines", 1, 50, source("message Line { int32 qty = 1; }"))
	schema := source(`import "a/line.proto"; import "google/type/decimal.proto";
		message A { message B {} message C { string x = 1; int32 order_id = 2; Line line = 3; google.type.Decimal fee = 4; } }`)
	schema.References = []sr.SchemaReference{{Name: "a/line.proto", Subject: "lines", Version: 1}}

	const indexOfC = "\x04\x00\x02"
	assert.Equal(t, &declared{7, line{2}, decimal.New(10, -2), nil}, rt.MustDecode(r, c, r.Frame(schema, []byte(indexOfC+"\x10\x07\x1a\x02\x08\x02\x22\x06\x0a\x040.10"))))
	for payload, want := range map[string]string{
		indexOfC + "\x10\x07":            `"line" is missing`,
		indexOfC + "\x0a\x08hunter2\xff": "invalid UTF-8",
		indexOfC + "\x1a\x7f":            "is not a valid A.C",
		"\x00":                           `"orderId" is not in the schema`,
		"\x02\x08":                       "names a message that its schema does not have",
	} {
		_, err := rt.Decode(r, c, r.Frame(schema, []byte(payload)))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestGeneratedTypes(t *testing.T) {
	r, c := rt.New(t), protobuf.New[*durationpb.Duration]()
	assert.Equal(t, int64(7), rt.MustDecode(r, c, rt.MustEncode(r, c, &durationpb.Duration{Seconds: 7})).GetSeconds())

	newer := rt.MustDecode(r, c, r.Frame(source("message Duration { int64 s = 1; bool more = 3; }"), []byte("\x00\x08\x07\x18\x01")))
	assert.Equal(t, "\x08\x07\x18\x01", string(rt.MustEncode(r, protobuf.New[*durationpb.Duration](registry.Bare()), newer).Value), "unknown fields stay")

	for schema, want := range map[string]string{
		"message Other { int64 seconds = 1; }":     "is a Other, not a google.protobuf.Duration",
		"message Duration { sint64 seconds = 1; }": `"seconds" is optional sint64 in the writer's schema`,
	} {
		_, err := rt.Decode(r, c, r.Frame(source(schema), []byte("\x00\x08\x07")))
		require.ErrorContains(t, err, want)
	}
	_, err := rt.Encode(r, c, nil)
	require.ErrorContains(t, err, "nil message")
}

func TestBinaryCarriesGeneratedTypes(t *testing.T) {
	type state struct{ Last, None *structpb.Value }
	var got state
	data, err := codecs.Binary[state]().Encode(nil, &state{Last: structpb.NewStringValue("a oneof")})
	require.NoError(t, err)
	require.NoError(t, codecs.Binary[state]().Decode(data, &got))
	assert.Equal(t, "a oneof", got.Last.GetStringValue())
	assert.Nil(t, got.None)
}

func TestLoad(t *testing.T) {
	line, err := protobuf.Load("testdata/line.proto", "")
	require.NoError(t, err)
	data, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(line.ParentFile())}})
	require.NoError(t, err)
	write := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	line, err = protobuf.Load(write("shop.binpb", string(data)), "Line")
	require.NoError(t, err)
	assert.EqualValues(t, "shop.Line", line.FullName())

	_, err = protobuf.Load(write("bad.proto", "\uFEFFsyntax = \"proto3\";\r\nmessage A { strin a = 1; }"), "A")
	require.ErrorContains(t, err, "bad.proto:2:13")
	_, err = protobuf.Load("testdata/order.proto", "Oder")
	require.ErrorContains(t, err, "[shop.Order shop.Tree]")
	tree, err := protobuf.Load("testdata/order.proto", "Tree")
	require.NoError(t, err)
	_, err = protobuf.TypeOf(tree)
	require.ErrorContains(t, err, `"children" holds its own type`)
}

func TestExchangeWithPython(t *testing.T) {
	r := rt.New(t)
	o, codec := loadOrders(t)
	ours := []rt.Record{rt.MustEncode(r, codec(), o.parse(anOrder)), rt.MustEncode(r, codec(registry.InHeader()), o.parse(anOrder))}
	for _, theirs := range r.ExchangeWithPython("protobuf", ours...) {
		assert.Equal(t, anOrder, o.show(rt.MustDecode(r, codec(), theirs)))
		assert.Equal(t, anOrder, o.show(rt.MustDecode(r, protobuf.Of(o.typ, nil), theirs)))
	}
}
