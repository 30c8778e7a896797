package avro_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	library "github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs/avro"
	rt "github.com/braid/braid/codecs/internal/registrytest"
	"github.com/braid/braid/codecs/registry"
)

var everySchema = record("Every", `{"name":"Bool","type":"boolean"},{"name":"Int","type":"int"},{"name":"Float","type":"float"},
	{"name":"Doubles","type":{"type":"array","items":"double"}},{"name":"Text","type":["string","null"]},{"name":"Bytes","type":"bytes"},
	{"name":"Enum","type":{"type":"enum","name":"E","symbols":["A","B"]}},{"name":"Map","type":{"type":"map","values":"int"}},
	{"name":"UUID","type":{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}},
	{"name":"Date","type":{"type":"int","logicalType":"date"}},{"name":"Clock","type":{"type":"long","logicalType":"time-micros"}},
	{"name":"Millis","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"Nanos","type":{"type":"long","logicalType":"timestamp-nanos"}},
	{"name":"Local","type":{"type":"long","logicalType":"local-timestamp-micros"}},
	{"name":"Next","type":["null","Every"]},{"name":"Long","type":"long"}`)

type every struct {
	Bool                       bool
	Int                        int32
	Float                      float32
	Doubles                    []float64
	Text                       *string
	Bytes                      []byte
	Enum, UUID                 string
	Map                        map[string]int32
	Date, Millis, Nanos, Local time.Time
	Clock                      time.Duration
	Next                       *every
	Long                       int64
}

func (e *every) String() string {
	if e == nil {
		return "null"
	}
	flat, text := *e, "null"
	if flat.Text = nil; e.Text != nil {
		text = *e.Text
	}
	return fmt.Sprint(flat, text)
}

func randomEvery(r *rand.Rand) *every {
	n := func() int64 { return int64(r.Uint64()) >> r.IntN(64) }
	at := func() time.Time { return time.Unix(0, n()).In(time.FixedZone("", 3600*(r.IntN(24)-12))) }
	e := &every{
		Bool: n() > 0, Int: int32(n()), Float: r.Float32(), Doubles: []float64{r.NormFloat64(), 0}[r.IntN(3):], Bytes: []byte{0xff, 1}[r.IntN(3):],
		Enum: "AB"[r.IntN(2):][:1], UUID: fmt.Sprintf("%08x-0405-0607-0809-0a0b0c0d0e0f", r.Uint32()), Map: map[string]int32{},
		Date: at(), Millis: at(), Nanos: at(), Local: at(), Clock: time.Duration(n()), Long: n(),
	}
	if r.IntN(2) == 0 {
		e.Text, e.Map["k"] = new(strings.Repeat("é", r.IntN(40))), int32(n())
	}
	if r.IntN(3) == 0 {
		e.Next = randomEvery(r)
	}
	return e
}

func TestAgreesWithTheLibrary(t *testing.T) {
	schema, options := library.MustParse(everySchema), []registry.Option{registry.Bare(), registry.Schema(everySchema)}
	whole, last := avro.New[every](options...), avro.New[struct{ Long int64 }](options...)
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 5000
	for range rounds {
		value := randomEvery(r)
		want, err := schema.AppendEncode(nil, value)
		require.NoError(t, err)
		data, err := whole.Encode(nil, value)
		require.NoError(t, err)
		require.Equal(t, want, data)

		switch i := r.IntN(len(data)); r.IntN(4) {
		case 0:
			data = data[:i]
		case 1, 2:
			data[i] = byte(r.Uint32())
		}
		var ours, theirs every
		var few struct{ Long int64 }
		rest, invalid := schema.Decode(data, &theirs)
		err, fewErr := whole.Decode(data, &ours), last.Decode(data, &few)
		if invalid != nil || len(rest) > 0 {
			require.Error(t, err, "%x", data)
			continue
		}
		require.NoError(t, fewErr, "%x", data)
		require.Equal(t, theirs.Long, few.Long)
		if text := theirs.String(); text != strings.ToValidUTF8(text, "") {
			require.ErrorContains(t, err, "UTF-8") // which the library does not check
			continue
		}
		accepted++
		require.NoError(t, err, "%x", data)
		require.Equal(t, theirs.String(), ours.String())
	}
	assert.InDelta(t, 0.5, float64(accepted)/rounds, 0.3, "both good and bad input is tried")
}

func TestDecimalsAgreeWithTheLibrary(t *testing.T) {
	for _, kind := range []string{`"bytes"`, `"fixed","name":"F","size":4`} {
		text := `{"type":` + kind + `,"logicalType":"decimal","precision":6,"scale":2}`
		c := avro.New[decimal.Decimal](registry.Bare(), registry.Schema(text))
		for _, cents := range []int64{0, 1, -1, 127, 128, -128, -129, 32768, -32768, 999999, -999999, 1e6, -1e6} {
			want, unfit := library.MustParse(text).AppendEncode(nil, big.NewRat(cents, 100))
			data, err := c.Encode(nil, new(decimal.New(cents, -2)))
			require.Equal(t, unfit != nil, err != nil, cents)
			if err == nil {
				assert.Equal(t, want, data, cents)
				assert.Equal(t, decimal.New(cents, -2).String(), rt.MustDecode(rt.New(t), c, rt.Record{Value: data}).String())
			}
		}
	}
}

func TestAGivenSchemaAppliesAtEveryLevel(t *testing.T) {
	type item struct {
		Kind string
		At   time.Time
	}
	type basket struct {
		Items []item
		Spare item
		Next  *basket
	}
	given := record("shop.Basket", `{"name":"Items","type":{"type":"array","items":["null",`+record("Item", `
		{"name":"Kind","aliases":["sort"],"type":{"type":"enum","name":"K","symbols":["A","OTHER"],"default":"OTHER"}},
		{"name":"At","type":{"type":"long","logicalType":"timestamp-millis"}}`)+`]}},
		{"name":"Spare","type":"Item","default":{"Kind":"A","At":5}},{"name":"Next","type":["null","Basket"],"default":null}`)
	written := record("shop.Basket", `{"name":"Items","type":{"type":"array","items":`+
		record("Item", `{"name":"At","type":"int"},{"name":"sort","type":{"type":"enum","name":"K","symbols":["NEW","A"]}}`)+`}}`)
	sizedBlock, plainBlock := long(-1)+long(2)+long(7)+long(0), long(1)+long(8)+long(1)
	r := rt.New(t)
	assert.Equal(t,
		basket{[]item{{"OTHER", time.UnixMilli(7).UTC()}, {"A", time.UnixMilli(8).UTC()}}, item{"A", time.UnixMilli(5).UTC()}, nil},
		rt.MustDecode(r, avro.New[basket](registry.Schema(given)), r.Frame(sr.Schema{Schema: written}, []byte(sizedBlock+plainBlock+long(0)))))
}

func TestCountsAndNestingAreLimited(t *testing.T) {
	nulls := avro.New[[]*int](registry.Bare(), registry.Schema(`{"type":"array","items":"null"}`))
	require.NoError(t, nulls.Decode([]byte(long(100)+long(0)), new([]*int)))
	require.ErrorContains(t, nulls.Decode([]byte(long(1<<60)+long(0)), new([]*int)), "corrupt")
	require.ErrorContains(t, avro.New[[]int](registry.Bare()).Decode([]byte(long(1<<60)+long(0)), new([]int)), "corrupt")

	type chain struct{ Next *chain }
	c, loop := avro.New[chain](registry.Bare()), new(chain)
	require.NoError(t, c.Decode([]byte(strings.Repeat(long(1), 999)+long(0)), new(chain)))
	require.ErrorContains(t, c.Decode([]byte(strings.Repeat(long(1), 1000)+long(0)), new(chain)), "1,000 levels")
	loop.Next = loop
	_, err := c.Encode(nil, loop)
	require.ErrorContains(t, err, "1,000 levels")
}
