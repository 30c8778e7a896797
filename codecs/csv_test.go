package codecs_test

import (
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/codecs"
)

func TestCSVAsPeopleWriteIt(t *testing.T) {
	for _, row := range []string{
		"a,40,7.5", "\uFEFFa,40,7.5\r\n", `"a","40","7.5"`, "a, 40 ,\t7.5 \n", `a, "40" , "7.5"`, "a,40.0,+7.5", "a,4E1,75e-1",
	} {
		assert.Equal(t, reading{"a", 40, 7.5}, decode(t, codecs.CSV[reading](), row))
	}
}

func TestCSVErrorsNameTheField(t *testing.T) {
	refuses(t, codecs.CSV[reading](), map[string]string{
		"a,1,7,5":                  `"temperature" is followed by an extra column`,
		"a,b,1,7":                  "extra column",
		"a,1":                      `"temperature" is missing`,
		"a;1;2":                    `separated by ','`,
		"a,1,":                     `"temperature" is empty`,
		"a,1," + secret:            `"temperature" is not a number`,
		"a,1,NaN":                  `"temperature" is NaN`,
		`a,1,"7,5"`:                `"temperature" has a comma`,
		"a,9223372036854775808,1":  `"timestamp" is out of range`,
		secret + "\xff,1,1":        `"id" is not valid UTF-8`,
		`"` + secret + ",1,1":      `"id" opens a quote`,
		`"a"b,1,1`:                 `"id" goes on after its closing quote`,
		"a,1,1\nb,2,2":             "one row in each record",
		"id,timestamp,temperature": "no header row",
	})
	_, err := codecs.CSV[reading]().Encode(nil, &reading{Temperature: math.Inf(1)})
	require.ErrorContains(t, err, `"temperature" is NaN or infinite`)
}

func TestCSVDialects(t *testing.T) {
	german := codecs.CSV[reading](codecs.Separator(';'), codecs.DecimalMark(','), codecs.Columns("temperature", "-", "id", "timestamp"))
	assert.Equal(t, reading{"a", 40, 7.5}, decode(t, german, "7,5;x;a;40,0"))
	assert.Equal(t, "7,5;;a;40", encode(t, german, reading{"a", 40, 7.5}))
	refuses(t, german, map[string]string{"1.000;x;a;1": `"temperature" has a point`})
	assert.Equal(t, `a,1,"7,5"`, encode(t, codecs.CSV[reading](codecs.DecimalMark(',')), reading{"a", 1, 7.5}))

	require.ErrorContains(t, codecs.Check(codecs.CSV[reading](codecs.Columns("id"))), `"timestamp" is not among the columns`)
	require.ErrorContains(t, codecs.Check(codecs.CSV[reading](codecs.Columns("idd"))), `"idd"`)
	require.ErrorContains(t, codecs.Check(codecs.CSV[reading](codecs.Separator('"'))), "cannot be separated")
	require.ErrorContains(t, codecs.Check(codecs.CSV[struct{ Inner reading }]()), `"Inner"`)
	require.ErrorContains(t, codecs.Check(codecs.CSV[int]()), "needs a struct")
}

func TestCSVKeepsAbsentEmptyAndExactValues(t *testing.T) {
	c := codecs.CSV[struct {
		Note  *string
		Count *int
		Price decimal.Decimal
		At    time.Time
		Raw   []byte
		OK    bool
	}]()
	for _, row := range []string{",,12.30,2027-01-02T03:04:05Z,,true", `"",0,-0.001,2027-01-02T03:04:05.5+01:00,/w==,false`} {
		assert.Equal(t, row, encode(t, c, decode(t, c, row)))
	}
}

func FuzzCSVAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add(`a,1,2.5`, 0.1)
	f.Add("\uFEFF \"x\"\n,", -1e300)
	c := codecs.CSV[reading]()
	f.Fuzz(func(t *testing.T, text string, temperature float64) {
		var value reading
		if c.Decode([]byte(text), &value) == nil {
			require.Equal(t, value, decode(t, c, encode(t, c, value)))
		}
		var number float64
		if want, err := strconv.ParseFloat(text, 64); codecs.Number[float64]().Decode([]byte(text), &number) == nil && err == nil {
			require.Equal(t, math.Float64bits(want), math.Float64bits(number))
		}
		value = reading{strings.ToValidUTF8(text, ""), int64(len(text)), temperature}
		if row, err := c.Encode(nil, &value); err == nil {
			require.Equal(t, value, decode(t, c, string(row)))
			cells, err := csv.NewReader(strings.NewReader(string(row))).Read()
			require.NoError(t, err)
			require.Equal(t, strings.ReplaceAll(value.ID, "\r\n", "\n"), cells[0])
		}
	})
}
