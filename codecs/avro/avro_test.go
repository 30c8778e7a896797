package avro_test

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/avro"
	rt "github.com/braid/braid/codecs/internal/registrytest"
	"github.com/braid/braid/codecs/registry"
)

func long(n int64) string  { return string(binary.AppendVarint(nil, n)) }
func text(s string) string { return long(int64(len(s))) + s }

func record(name, fields string) string {
	return `{"type":"record","name":"` + name + `","fields":[` + fields + `]}`
}

type order struct {
	ID    int64           `json:"id"`
	Price decimal.Decimal `json:"price"`
	At    time.Time       `json:"at"`
	Note  *string         `json:"note"`
	Tags  []string        `json:"tags"`
}

var (
	orderSchema = record("Order", `{"name":"id","type":"long"},
		{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
		{"name":"note","type":["null","string"],"default":null},
		{"name":"tags","type":{"type":"array","items":"string"}}`)
	anOrder = order{9007199254740993, decimal.RequireFromString("-12.34"), time.Date(2027, 1, 2, 3, 4, 5, 678e6, time.UTC), nil, []string{"é", ""}}
)

type customer struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

type change struct {
	Op     string    `json:"op"`
	Before *customer `json:"before"`
	After  *customer `json:"after"`
}

func TestReadsChangesWhateverTheirNamesAndFurtherFields(t *testing.T) {
	r, c := rt.New(t), avro.New[change]()
	inline := sr.Schema{Schema: record("db.customers.Envelope", `{"name":"before","type":["null",`+
		record("Value", `{"name":"name","type":["string","null"]},{"name":"x","type":{"type":"map","values":"int"}},{"name":"id","type":"int"}`)+
		`]},{"name":"after","type":["null","Value"]},{"name":"op","type":"string"},{"name":"ts_ms","type":"long"}`)}
	row := long(1) + long(0) + text("Ada") + long(0) + long(7)
	assert.Equal(t, change{"c", nil, &customer{7, "Ada"}}, rt.MustDecode(r, c, r.Frame(inline, []byte(long(0)+row+text("c")+long(1)))))

	r.SeedSchema("row", 1, 50, sr.Schema{Schema: record("a.Row", `{"name":"id","type":"long"},{"name":"name","type":"string"}`)})
	referring := sr.Schema{
		Schema:     record("b.Change", `{"name":"op","type":{"type":"enum","name":"Op","symbols":["c","d"]}},{"name":"before","type":"a.Row"}`),
		References: []sr.SchemaReference{{Name: "a.Row", Subject: "row", Version: 1}},
	}
	assert.Equal(t, change{"d", &customer{7, "Ada"}, nil}, rt.MustDecode(r, c, r.Frame(referring, []byte(long(1)+long(7)+text("Ada")))))

	for payload, want := range map[string]string{
		long(0) + long(1) + long(1) + long(0) + long(7) + text("c") + long(1): `"after.name" is null`,
		long(0) + row + text("hunter2\xff") + long(1):                         `"op" is not valid UTF-8`,
		long(0) + row + text("c") + long(1) + "x":                             "goes on after its end",
		long(0) + row + long(1<<40):                                           "cut short",
	} {
		_, err := rt.Decode(r, c, r.Frame(inline, []byte(payload)))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for schema, want := range map[string]string{
		record("A", `{"name":"kind","type":"string"}`): `"op" is not in the schema`,
		record("B", `{"name":"op","type":"boolean"}`):  `"op" is boolean in the schema, but is declared as string`,
	} {
		_, err := rt.Decode(r, c, r.Frame(sr.Schema{Schema: schema}, []byte{0}))
		require.ErrorContains(t, err, want)
	}
}

func TestAGivenSchemaAddsDefaultsAndAliases(t *testing.T) {
	r := rt.New(t)
	c := avro.New[customer](registry.Schema(record("C", `{"name":"id","type":"long","aliases":["key"]},{"name":"name","type":"string","default":"?"}`)))
	assert.Equal(t, customer{7, "?"}, rt.MustDecode(r, c, r.Frame(sr.Schema{Schema: record("C", `{"name":"key","type":"int"}`)}, []byte(long(7)))))
}

type node struct {
	Weight   float32
	Count    uint64
	Raw      []byte
	Orders   map[string]*order
	Children []node
	Next     *node
}

func TestDerivedSchemasCarryValuesWhole(t *testing.T) {
	r := rt.New(t)
	leaf := node{1.5, 1, []byte{0xff}, map[string]*order{"a": &anOrder, "b": nil}, []node{}, nil}
	value := node{2, 2, []byte{}, map[string]*order{}, []node{leaf}, &leaf}
	for _, c := range []codecs.Codec[node]{avro.New[node](), avro.New[node](registry.InHeader()), avro.New[node](registry.Bare())} {
		assert.Equal(t, value, rt.MustDecode(r, c, rt.MustEncode(r, c, value)))
	}
	_, err := rt.Encode(r, avro.New[node](), node{Count: 1 << 63})
	require.ErrorContains(t, err, `"Count" is out of range`)
	require.ErrorContains(t, codecs.Check(avro.New[struct{ Free any }]()), `"Free"`)
}

func TestWritingChecksTheSchema(t *testing.T) {
	r := rt.New(t)
	for price, want := range map[string]string{"1.234": `"price" has more than the schema's 2 decimal places`, "12345.6": `"price" does not fit`} {
		_, err := rt.Encode(r, avro.New[order](registry.Schema(orderSchema)), order{Price: decimal.RequireFromString(price)})
		require.ErrorContains(t, err, want)
	}
	const base = `{"name":"id","type":"long"},{"name":"name","type":"string"},`
	filled := avro.New[customer](registry.Bare(), registry.Schema(record("C", base+`{"name":"a","type":"int","default":3},{"name":"b","type":["null","int"]}`)))
	assert.Equal(t, long(7)+text("Ada")+long(3)+long(0), string(rt.MustEncode(r, filled, customer{7, "Ada"}).Value))

	partial := avro.New[customer](registry.Schema(record("C", base+`{"name":"a","type":"int"}`)))
	require.NoError(t, codecs.Check(partial))
	require.ErrorContains(t, codecs.CheckWrite(partial), `"a" has no default`)
}

func TestUnionsOfSeveralTypes(t *testing.T) {
	r := rt.New(t)
	c := avro.New[struct{ V *float64 }](registry.Bare(), registry.Schema(record("U", `{"name":"V","type":["null","boolean","double","long"]}`)))
	assert.Equal(t, new(7.0), rt.MustDecode(r, c, rt.Record{Value: []byte(long(3) + long(7))}).V)
	assert.Equal(t, new(0.5), rt.MustDecode(r, c, rt.MustEncode(r, c, struct{ V *float64 }{new(0.5)})).V)
	for payload, want := range map[string]string{long(1) + "\x01": "branch of its union", long(3) + long(1<<53+1): "more digits"} {
		_, err := rt.Decode(r, c, rt.Record{Value: []byte(payload)})
		require.ErrorContains(t, err, want)
	}
}

func TestTypesFromASchema(t *testing.T) {
	r := rt.New(t)
	schema := record("All", `{"name":"order","type":`+orderSchema+`},{"name":"other","type":["null","Order"]},
		{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"clock","type":{"type":"int","logicalType":"time-millis"}},
		{"name":"uuid","type":{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}},
		{"name":"fee","type":["null",{"type":"fixed","name":"F","size":4,"logicalType":"decimal","precision":6,"scale":2}]},
		{"name":"sizes","type":{"type":"map","values":"float"}},{"name":"kind","type":{"type":"enum","name":"K","symbols":["A","B"]}}`)
	const exact = `{"order":{"id":9007199254740993,"price":12.30,"at":"2027-01-02T03:04:05.678Z","note":"","tags":["null"]},` +
		`"day":"2027-01-02T00:00:00Z","clock":5,"uuid":"00010203-0405-0607-0809-0a0b0c0d0e0f","fee":0.00,"sizes":{"s":1.5},"kind":"B"}`
	typ, err := avro.TypeOf(schema)
	require.NoError(t, err)
	var value any
	require.NoError(t, codecs.JSONOf(typ).Decode([]byte(exact), &value))
	value = rt.MustDecode(r, avro.Of(typ), rt.MustEncode(r, avro.Of(typ, registry.Schema(schema)), value))
	got, err := codecs.JSONOf(typ).Encode(nil, &value)
	require.NoError(t, err)
	assert.Equal(t, exact, string(got))

	_, err = avro.TypeOf(record("N", `{"name":"next","type":["null","N"]}`))
	require.ErrorContains(t, err, `"next" holds its own type`)
	_, err = avro.TypeOf(record("U", `{"name":"v","type":["int","string"]}`))
	require.ErrorContains(t, err, `"v" is not of one type`)
}

func TestExchangeWithPython(t *testing.T) {
	r, schema := rt.New(t), registry.Schema(orderSchema)
	ours := []rt.Record{rt.MustEncode(r, avro.New[order](schema), anOrder), rt.MustEncode(r, avro.New[order](schema, registry.InHeader()), anOrder)}
	for _, theirs := range r.ExchangeWithPython("avro", ours...) {
		assert.Equal(t, anOrder, rt.MustDecode(r, avro.New[order](), theirs))
	}
}

func FuzzDecodeSurvivesCorruption(f *testing.F) {
	c := avro.New[node](registry.Bare())
	seed, err := c.Encode(nil, &node{Orders: map[string]*order{"a": &anOrder}, Children: []node{{Next: &node{}}}})
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var value node
		if c.Decode(data, &value) == nil {
			_, err := c.Encode(nil, &value)
			require.NoError(t, err)
		}
	})
}

func BenchmarkBareRecord(b *testing.B) {
	c, value := avro.New[change](registry.Bare()), &change{"c", nil, &customer{7, "Ada"}}
	data, err := c.Encode(nil, value)
	require.NoError(b, err)
	for b.Loop() {
		_ = c.Decode(data, value)
	}
}
