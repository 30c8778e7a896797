package codecs_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/codecs"
)

type reading struct {
	ID          string  `json:"id"`
	Timestamp   int64   `json:"timestamp"`
	Temperature float64 `json:"temperature"`
}

// secret stands in bad records for a payload, which no error may quote.
const secret = "hunter2"

func decode[T any](t *testing.T, c codecs.Codec[T], data string) (value T) {
	t.Helper()
	require.NoError(t, c.Decode([]byte(data), &value), "%q", data)
	return value
}

func encode[T any](t *testing.T, c codecs.Codec[T], value T) string {
	t.Helper()
	out, err := c.Encode([]byte("kept"), &value)
	require.NoError(t, err)
	require.Equal(t, "kept", string(out[:4]))
	return string(out[4:])
}

// refuses checks that each record fails with an error that holds the given words.
func refuses[T any](t *testing.T, c codecs.Codec[T], cases map[string]string) {
	t.Helper()
	for data, want := range cases {
		if err := c.Decode([]byte(data), new(T)); assert.ErrorContains(t, err, want, "%.80q", data) {
			assert.NotContains(t, err.Error(), secret)
		}
	}
}

func TestCodecsAreEqualExactlyWhenTheirArgumentsAre(t *testing.T) {
	all := func() []any {
		typ, other := reflect.TypeFor[reading](), reflect.TypeFor[struct{ A int }]()
		return []any{
			codecs.Bytes(), codecs.Text(), codecs.Number[int](), codecs.Number[int64](),
			codecs.JSON[reading](), codecs.JSON[string](), codecs.Binary[reading](), codecs.CSV[reading](),
			codecs.CSV[reading](codecs.Separator(';')), codecs.CSV[reading](codecs.DecimalMark(',')),
			codecs.CSV[reading](codecs.Columns("timestamp", "id", "temperature")),
			codecs.JSONOf(typ), codecs.JSONOf(other), codecs.CSVOf(typ), codecs.BinaryOf(typ), codecs.TextOf(reflect.TypeFor[int]()),
		}
	}
	for i, a := range all() {
		for j, b := range all() {
			assert.Equal(t, i == j, reflect.DeepEqual(a, b), "%d and %d", i, j)
		}
	}
}

func TestRunTimeTypes(t *testing.T) {
	typ := reflect.StructOf([]reflect.StructField{
		{Name: "ID", Type: reflect.TypeFor[int64](), Tag: `json:"id"`},
		{Name: "Fee", Type: reflect.TypeFor[*decimal.Decimal](), Tag: `json:"fee,omitzero"`},
		{Name: "At", Type: reflect.TypeFor[*time.Time](), Tag: `json:"at,omitzero"`},
		codecs.RestField(),
	})
	json, binary := codecs.JSONOf(typ), codecs.BinaryOf(typ)
	value := decode(t, json, `{"big":9007199254740993,"id":1.0,"fee":0.00,"x":{"y":[1.50,null]}}`)
	reflect.ValueOf(value).Elem().Field(0).SetInt(2)
	value = decode(t, binary, encode(t, binary, value))

	assert.Equal(t, `{"id":2,"fee":0.00,"big":9007199254740993,"x":{"y":[1.50,null]}}`, encode(t, json, value)) //nolint:testifylint // digits must stay
	assert.Equal(t, "2,0.00,", encode(t, codecs.CSVOf(typ), value))
	assert.Equal(t, json, binary.(interface{ Readable() codecs.Codec[any] }).Readable())

	for _, wrong := range []any{nil, new(int), reflect.Zero(reflect.PointerTo(typ)).Interface()} {
		_, err := json.Encode(nil, &wrong)
		require.ErrorContains(t, err, "not a pointer to")
	}
}

func TestBytesAndTextAreVerbatim(t *testing.T) {
	assert.Equal(t, []byte{}, decode(t, codecs.Bytes(), ""))
	assert.Equal(t, " null\r\n", decode(t, codecs.Text(), " null\r\n"))
	refuses(t, codecs.Text(), map[string]string{secret + "\xff": "not valid UTF-8"})

	data, kept := []byte{0xff}, []byte(nil)
	require.NoError(t, codecs.Bytes().Decode(data, &kept))
	data[0] = 0
	assert.Equal(t, []byte{0xff}, kept)
}

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{"1000", "\uFEFF1000\r\n", " +1000 ", `"1000"`, "1E3", "1000.0", "01000", "0.1e4"} {
		assert.Equal(t, 1000, decode(t, codecs.Number[int](), text))
		assert.Equal(t, uint16(1000), decode(t, codecs.Number[uint16](), text))
		assert.Equal(t, "1000", encode(t, codecs.Number[float64](), decode(t, codecs.Number[float64](), text)))
	}
	assert.Equal(t, int64(9007199254740993), decode(t, codecs.Number[int64](), "9007199254740993.0"))
	assert.Equal(t, uint64(1<<64-1), decode(t, codecs.Number[uint64](), "18446744073709551615"))
	refuses(t, codecs.Number[int8](), map[string]string{
		"": "is empty", "128": "out of range", "1e30": "out of range", "1.5": "fraction", "1,000": "comma", "1e99999": "exponent",
	})
	refuses(t, codecs.Number[uint](), map[string]string{"-1": "out of range"})
	refuses(t, codecs.Number[float64](), map[string]string{
		"NaN": "NaN", "-inf": "infinite", "1e999": "out of range", "0x1p2": "not a number", "1_0": "not a number",
		".": "not a number", "-": "not a number", "1.2.3": "not a number", secret: "not a number",
	})
}

func TestHotPathsAllocateOnlyTheData(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector makes pools drop items")
	}
	for name, c := range hotCodecs {
		for _, value := range []reading{{"sensor_1", 1547718199, 35.8}, {"sensor_1", 0, 0}} {
			data, buffer, into := []byte(encode(t, c, value)), make([]byte, 0, 200), new(reading)
			assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { *into = reading{}; _ = c.Decode(data, into) }), 1.0, name)
			assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = c.Encode(buffer, into) }), name)
			assert.Equal(t, value, *into)
		}
	}
}

var hotCodecs = map[string]codecs.Codec[reading]{
	"JSON": codecs.JSON[reading](), "CSV": codecs.CSV[reading](), "Binary": codecs.Binary[reading](),
}

func BenchmarkCodecs(b *testing.B) {
	for name, c := range hotCodecs {
		value := &reading{"sensor_0000012345", 1547718199000, 35.81}
		data, err := c.Encode(nil, value)
		require.NoError(b, err)
		b.Run(name+"/decode", func(b *testing.B) {
			for b.Loop() {
				*value = reading{}
				_ = c.Decode(data, value)
			}
		})
		b.Run(name+"/encode", func(b *testing.B) {
			for b.Loop() {
				data, _ = c.Encode(data[:0], value)
			}
		})
	}
}
