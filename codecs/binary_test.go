package codecs_test

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/codecs"
)

type tree[T any] struct {
	Value    T
	Children []*tree[T]
}

type stamped struct {
	time.Time
	Label string
}

type everything struct {
	origin
	Skipped    uint16 `json:"-"`
	OK         bool
	Small      float32
	Raw, Empty []byte
	Lists      [][]int
	Maps       []map[string]int
	Pair       [2]int8
	Twice      **int
	Times      []time.Time
	Stamped    stamped
	Address    netip.Addr
	Price      decimal.Decimal
	Tree       tree[string]
}

func sample() everything {
	at := time.Unix(1, 2)
	return everything{
		origin: origin{"\xff"}, Skipped: 300, OK: true, Small: 1.5, Raw: []byte{1}, Empty: []byte{},
		Lists: [][]int{nil, {}, {-1}}, Maps: []map[string]int{nil, {}, {"b": 2, "a": 1, "c": 3}}, Pair: [2]int8{-128, 127},
		Twice: new(*int), Times: []time.Time{{}, at, at.UTC(), at.In(time.FixedZone("X", 90))}, Stamped: stamped{at.UTC(), "l"},
		Address: netip.MustParseAddr("192.0.2.1"), Price: decimal.RequireFromString("12.30"),
		Tree: tree[string]{"r", []*tree[string]{nil, {Value: "c"}}},
	}
}

func roundTrip[T any](t *testing.T, value T) T {
	t.Helper()
	return decode(t, codecs.Binary[T](), encode(t, codecs.Binary[T](), value))
}

func TestBinaryCarriesValuesWhole(t *testing.T) {
	assert.Equal(t, sample(), roundTrip(t, sample()))
	assert.Equal(t, uint64(0x7ff8000000000123), math.Float64bits(roundTrip(t, math.Float64frombits(0x7ff8000000000123))))
	long := rand.New(rand.NewPCG(1, 2)).Perm(10_000)
	assert.Equal(t, long, roundTrip(t, long))

	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	winter := time.Date(2027, 1, 1, 12, 0, 0, 0, berlin)
	assert.Equal(t, winter.AddDate(0, 6, 0).String(), roundTrip(t, winter).AddDate(0, 6, 0).String())
}

const sampleBytes = "80662c0000c03f8560f304c000020189aa910201a3f1d1ff01fe01b780f5bd4df2030001c7f96a016300c7f96a017200beb495" +
	"ccf29d016ce4e40402040000bec7ca07fffffffe0204ced3a75505ffdb8ff9ce030000020401020400020402b4010158d71f8e" +
	"01d7a557ac02df058604000104016102016204016306e2df960400010201e347930100e4b82f01ff9a4fc7e0a901ff0000"

// Stored state outlives the program: a change to these bytes needs a new format version.
func TestBinaryBytesAreFixed(t *testing.T) {
	assert.Equal(t, "83d52350"+"b86ae00161"+"f2a9350000000000001e40"+"00", hex.EncodeToString([]byte(encode(t, codecs.Binary[reading](), reading{"a", 40, 7.5}))))
	assert.Equal(t, sampleBytes, hex.EncodeToString([]byte(encode(t, codecs.Binary[everything](), sample()))))
}

func TestBinaryRefusesWhatItCannotCarry(t *testing.T) {
	type inner struct{ hidden int } //nolint:unused // it is there to be refused
	for want, err := range map[string]error{
		`"List[].hidden" is unexported`: codecs.Check(codecs.Binary[struct{ List []inner }]()),
		`"Any" has type interface`:      codecs.Check(codecs.Binary[struct{ Any any }]()),
		`"Call" has type func`:          codecs.Check(codecs.Binary[struct{ Call func() }]()),
		`has type chan`:                 codecs.Check(codecs.Binary[chan int]()),
		`hashes like`: codecs.Check(codecs.Binary[struct {
			A int `json:"costarring"`
			B int `json:"liquid"`
		}]()),
	} {
		require.ErrorContains(t, err, want)
	}
	loop := &tree[int]{}
	loop.Children = append(loop.Children, loop)
	_, err := codecs.Binary[tree[int]]().Encode(nil, loop)
	require.ErrorContains(t, err, "refers to itself")

	type nest []nest
	refuses(t, codecs.Binary[nest](), map[string]string{strings.Repeat("\x02", 1<<20): "nested more than", "\xff\xff\xff\x7f": "corrupt"})
}

func TestShapeSaysWhatStoredDataCanBecome(t *testing.T) {
	type old struct {
		ID    string
		Lines []line
	}
	text, err := json.Marshal(codecs.ShapeOf(codecs.Binary[old]()))
	require.NoError(t, err)
	var stored codecs.Shape
	require.NoError(t, json.Unmarshal(text, &stored))

	type grown struct {
		Note    *string
		Lines   []line
		Renamed string `json:"ID"`
	}
	require.NoError(t, codecs.ShapeOf(codecs.Binary[grown]()).Reads(stored))
	assert.Equal(t, grown{Renamed: "a", Lines: []line{{1}}},
		decode(t, codecs.Binary[grown](), encode(t, codecs.Binary[old](), old{"a", []line{{1}}})))
	require.NoError(t, codecs.ShapeOf(codecs.Binary[everything]()).Reads(codecs.ShapeOf(codecs.Binary[everything]())))

	for want, shape := range map[string]codecs.Shape{
		`"Lines" was removed`:                        codecs.ShapeOf(codecs.Binary[struct{ ID string }]()),
		`"ID" was stored as string and is now int64`: codecs.ShapeOf(codecs.Binary[struct{ ID int }]()),
		`"Lines[].qty" was removed`: codecs.ShapeOf(codecs.Binary[struct {
			ID    string
			Lines []origin
		}]()),
		`"More" was added as required`: codecs.ShapeOf(codecs.Binary[struct {
			ID, More string
			Lines    []line
		}]()),
		"from binary/1 to JSON": codecs.ShapeOf(codecs.JSON[old]()),
	} {
		require.ErrorContains(t, shape.Reads(stored), want)
	}
	refuses(t, codecs.Binary[struct{ ID string }](), map[string]string{
		encode(t, codecs.Binary[old](), old{"a", []line{{1}}}): "a field that its type lacks",
	})
}

func FuzzBinarySurvivesCorruption(f *testing.F) {
	c, value := codecs.Binary[everything](), sample()
	seed, err := c.Encode(nil, &value)
	require.NoError(f, err)
	for i := range seed {
		require.Error(f, c.Decode(seed[:i], new(everything)))
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var value everything
		if c.Decode(data, &value) == nil {
			written := encode(t, c, value)
			require.Equal(t, written, encode(t, c, decode(t, c, written)))
		}
	})
}
