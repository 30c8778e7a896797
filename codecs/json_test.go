package codecs_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	reference "github.com/go-json-experiment/json"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/codecs"
)

type line struct {
	Qty int `json:"qty"`
}

type origin struct {
	Shop string `json:"shop"`
}

type order struct {
	origin
	Paid   bool            `json:"paid"`
	Small  int8            `json:"small"`
	First  line            `json:"first"`
	At     time.Time       `json:"at"`
	Last   *line           `json:"last"`
	Lines  []line          `json:"lines"`
	ByName map[string]line `json:"by_name"`
	Counts []int           `json:"counts"`
	Note   string          `json:"note,omitempty"`
}

const orderStart = `{"shop":"","paid":false,"small":-91,"first":{"qty":0},"at":"2027-01-02T03:04:05Z"`

func TestJSONAsPeopleWriteIt(t *testing.T) {
	for _, text := range []string{
		`{"id":"a","timestamp":40,"temperature":7.5}`,
		"\uFEFF{\"id\":\"a\",\r\n\"timestamp\": 40,\"temperature\":7.5}\r\n",
		`{"temperature":75E-1,"more":[null],"timestamp":40.0,"\u0069d":"a"}`,
		`{"id":"a","timestamp":4E1,"temperature":" +7.5"}`,
		`{"id":"a","timestamp":"40","temperature":7.5}`,
	} {
		assert.Equal(t, reading{"a", 40, 7.5}, decode(t, codecs.JSON[reading](), text))
	}
	assert.Equal(t, reading{}, decode(t, codecs.JSON[reading](), `{"id":"","timestamp":0,"temperature":0,"x":null}`))
	assert.Equal(t, []int64{9007199254740993, 0}, decode(t, codecs.JSON[[]int64](), `[9007199254740993.0,-0]`))
}

func TestJSONErrorsNameTheField(t *testing.T) {
	refuses(t, codecs.JSON[reading](), map[string]string{
		``:                         "empty or cut short",
		`null`:                     "tombstone",
		"\uFEFF null":              "tombstone",
		`[]`:                       "is an array, not an object",
		secret:                     "not valid JSON",
		`{"id":"a","timestamp":1}`: `"temperature" is missing`,
		`{"ID":"a","timestamp":1,"temperature":1}`:                `"id" is missing`,
		`{"id":null,"timestamp":1,"temperature":1}`:               `"id" is null`,
		`{"id":"a","timestamp":1.0,"temperature":null}`:           `"temperature" is null`,
		`{"id":7,"timestamp":1,"temperature":1}`:                  `"id" is a number, not a string`,
		`{"id":"a","timestamp":1.5,"temperature":1}`:              `"timestamp" has a fraction`,
		`{"id":"a","timestamp":1e19,"temperature":1}`:             `"timestamp" is out of range`,
		`{"id":"a","timestamp":1,"temperature":"` + secret + `"}`: `"temperature" is not a number`,
		`{"id":"a","timestamp":1,"temperature":NaN}`:              `"temperature" is not valid JSON`,
		`{"id":"a","timestamp":1,"temperature":1}{}`:              "one JSON value",
		`{"` + secret + `":1,"` + secret + `":1}`:                 "same name",
		"{\"id\":\"" + secret + "\xff\"}":                         `"id" is not valid UTF-8`,
		`{"x":` + strings.Repeat("[", 200_000):                    "nested more than",
	})
	refuses(t, codecs.JSON[order](), map[string]string{
		orderStart + `,"last":{}}`:                                 `"last.qty" is missing`,
		orderStart + `,"lines":[{"qty":1},{}]}`:                    `"lines[].qty" is missing`,
		orderStart + `,"counts":[1,null]}`:                         `"counts[]" is null`,
		orderStart + `,"by_name":{"` + secret + `":{"qty":null}}}`: `"by_name[].qty" is null`,
		orderStart + `,"by_name":{"` + secret + `":{"qty":true}}}`: `"by_name[].qty" is a boolean`,
		strings.Replace(orderStart, "2027", secret, 1) + "}":       `"at" is not an RFC 3339 time`,
	})
	_, err := codecs.JSON[reading]().Encode(nil, &reading{Temperature: math.NaN()})
	require.ErrorContains(t, err, `"temperature" is NaN`)
	_, err = codecs.JSON[reading]().Encode(nil, &reading{ID: "\xff"})
	require.ErrorContains(t, err, `"id" is not valid UTF-8`)
	require.ErrorContains(t, codecs.Check(codecs.JSON[struct{ Done chan int }]()), `"Done"`)
	require.ErrorContains(t, codecs.Check(codecs.JSON[struct{ hidden int }]()), "no exported fields")
}

func TestJSONTakesExactlyTheRecordsWithEveryRequiredField(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var members []string
		complete := true
		add := func(name string, required bool, values ...string) {
			switch random.IntN(16) {
			case 0:
				complete = complete && !required
			case 1:
				complete, members = complete && !required, append(members, `"`+name+`":null`)
			default:
				members = append(members, `"`+name+`":`+values[random.IntN(len(values))])
			}
		}
		add("shop", true, `""`, `"null"`, `"a"`)
		add("paid", true, "true", "false")
		add("small", true, "0", "1", "1.0", "-91")
		add("first", true, `{"qty":0}`, `{"qty":1}`, `{"qty":-6510615555426900571}`)
		add("at", true, `"0001-01-01T00:00:00Z"`, `"2027-01-02T03:04:05Z"`)
		add("last", false, `{"qty":0}`, `{"qty":1}`)
		add("counts", false, "[]", "[0]")
		add("note", false, `""`)
		text := "{" + strings.Join(members, ",") + "}"
		err := codecs.JSON[order]().Decode([]byte(text), new(order))
		require.Equal(t, complete, err == nil, "%s: %v", text, err)
	}
}

func TestJSONKeepsNumbersExact(t *testing.T) {
	c := codecs.JSON[struct {
		Price decimal.Decimal
		Wait  time.Duration
		Free  map[string]any
	}]()
	const exact = `{"Price":12345678901234567890.120,"Wait":5,"Free":{"a":9007199254740993,"b":[1.5,null]}}`
	for _, text := range []string{exact, strings.Replace(exact, `12345678901234567890.120`, `"12345678901234567890.120"`, 1)} {
		assert.Equal(t, exact, encode(t, c, decode(t, c, text))) //nolint:testifylint // digits must stay
	}
	refuses(t, c, map[string]string{`{"Wait":1}`: `"Price" is missing`, `{"Price":null}`: `"Price" is null`, `{"Price":true,"Wait":1}`: `"Price" is a boolean`})
}

func FuzzJSONAgreesWithTheReference(f *testing.F) {
	f.Add(orderStart + `,"last":{"qty":2},"lines":[{"qty":1}],"by_name":{"é\n":{"qty":3}},"counts":[1],"note":"<\ud83d\ude00>"}`)
	f.Add(orderStart + `,"counts":[1.0,"2"],"x":[{}]}`)
	c := codecs.JSON[order]()
	f.Fuzz(func(t *testing.T, text string) {
		var got, want order
		err, referenceErr := c.Decode([]byte(text), &got), reference.Unmarshal([]byte(text), &want)
		switch {
		case err != nil && referenceErr == nil:
			require.Regexp(t, "is missing|is null|text null", err.Error())
		case err == nil && referenceErr != nil: // mended, so at least well formed
			require.NoError(t, reference.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &struct{}{}))
		case err == nil:
			require.Equal(t, want, got)
			written, err := reference.Marshal(&want, reference.Deterministic(true))
			require.NoError(t, err)
			require.Equal(t, string(written), encode(t, c, got))
		}
	})
}
