package expr

import (
	"strings"
	"testing"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/schema"
)

var (
	place = schema.RecordOf("Place", []schema.Field{{Name: "city", Type: schema.String}, {Name: "zip", Type: schema.OptionalOf(schema.Int)}}, false)
	row   = schema.RecordOf("Row", []schema.Field{
		{Name: "i", Type: schema.Int}, {Name: "j", Type: schema.Int}, {Name: "d", Type: schema.Double},
		{Name: "s", Type: schema.String}, {Name: "type", Type: schema.String}, {Name: "b", Type: schema.Bool},
		{Name: "t", Type: schema.Timestamp}, {Name: "money", Type: schema.Decimal},
		{Name: "oi", Type: schema.OptionalOf(schema.Int)}, {Name: "os", Type: schema.OptionalOf(schema.String)},
		{Name: "ints", Type: schema.ListOf(schema.Int)}, {Name: "names", Type: schema.MapOf(schema.String)},
		{Name: "home", Type: place}, {Name: "work", Type: schema.OptionalOf(place)}, {Name: "user-id", Type: schema.Int},
	}, false)
	rowScope = Scope{Value: row, Types: []*schema.Type{place}}
)

const sample = `{"i":7,"j":0,"d":1.5,"s":"secret","type":"x","b":true,"t":"2024-05-01T12:00:00Z","money":12.34,"os":"a",` +
	`"ints":[1,2],"names":{"b":"2","a":"1"},"home":{"city":"Oslo"},"work":{"city":"Rome","zip":5},"user-id":9}`

func frameOf(t testing.TB, json string) *Frame {
	t.Helper()
	var value any
	if err := codecs.JSONOf(row.Go).Decode([]byte(json), &value); err != nil {
		t.Fatal(err)
	}
	return &Frame{Value: codecs.Unbox(value)}
}

// outcome is an expression's mistake, its failure on the sample, or its result as JSON.
func outcome(t *testing.T, source string) string {
	e, mistake := Compile(source, rowScope, nil)
	if mistake != nil {
		return mistake.Message + "; " + mistake.Hint
	}
	f := frameOf(t, sample)
	p := e.Ref()(f)
	if err := f.Err(); err != nil {
		return err.Error()
	}
	if p == nil {
		return "absent"
	}
	result := e.Type().Required()
	text, err := codecs.JSONOf(result.Go).Encode(nil, new(result.Box(p)))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestResults(t *testing.T) {
	for source, want := range map[string]string{
		"d * 2 == 3 && d in [1.5, 2] && d < 2":                  "true",
		"b ? d : 0":                                             "1.5",
		"string(money * 2 + 0.1) + string(money > 12)":          `"24.78true"`,
		"string((money / 3).round(2))":                          `"4.11"`,
		"type + string(value.`user-id`)":                        `"x9"`,
		"has(oi) && oi > 3 || !has(oi)":                         "true",
		"os != null ? os + 'b' : ''":                            `"ab"`,
		"os == 'a' && oi == null && oi != 3":                    "true",
		"work.city":                                             `"Rome"`,
		"work.zip.orValue(0) + home.zip.orValue(1)":             "6",
		"has(work.zip) ? work.zip + size(work.city) : 0":        "9",
		"!b ? s : null":                                         "absent",
		"has(names.a) && !has(names.z)":                         "true",
		"names.map(k, k + names[k]).join(',')":                  `"a1,b2"`,
		"ints.map(i, Place{city: s, zip: i > 1 ? i : null})[1]": `{"city":"secret","zip":2}`,
		"millis(fromMillis(1500) + duration('1s'))":             "2500",
		"t.getHours('+02:00')":                                  "14",
		"regex.extract(s, 's(.)')":                              `"e"`,
		"math.greatest(i, 9)":                                   "9",
		"'%s=%d'.format([type, i])":                             `"x=7"`,
		"i / j == 1 || b":                                       "true",
	} {
		if got := outcome(t, source); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestFailuresNeverQuoteTheRecord(t *testing.T) {
	for source, want := range map[string]failure{
		"i / j": errDivision, "money / decimal(j)": errDivision, "i * 9223372036854775807": errOverflow,
		"int(s)": errConversion, "double(s)": errConversion, "decimal(s)": errConversion, "timestamp(s)": errTime,
		"names[s]": errNoKey, "ints.map(n, names[s])": errNoKey, "ints[i]": errIndex, "oi.value()": errAbsent,
		"s.matches(s + '(')": errPattern, "s.substring(i)": errIndex, "t.getHours(s)": errOther,
		"lists.range(2000).all(x, lists.range(2000).all(y, x + y + i > 0))": errCost,
	} {
		if got := outcome(t, source); got != "`"+source+"` failed: "+string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		"mony > 1":           `there is no "mony" here; did you mean "money"?`,
		"Normal":             `text needs quotes of its own, as in "'Normal'"`,
		"home.cty":           `Place has no field "cty"; did you mean "city"?`,
		"oi + 1":             "+ does not work on int? and int; it may be absent",
		"!has(oi) && oi > 1": "> does not work on int? and int",
		"s > 5":              "> does not work on string and int; convert one",
		"i * d":              "* does not work on int and double",
		"t + 5":              "+ does not work on timestamp and int",
		"b ? 1 : 'x'":        "the two results of ? : differ in type: int and string",
		"len(s)":             `there is no function "len"; did you mean "size"?`,
		"i > 1 and b":        "write && for and",
		"i = 1":              "compare with ==",
		"s.replace('a'":      "ends too soon",
		"has()":              "has() takes one field or state",
		"hasValue()":         "hasValue() needs arguments",
		"has(i)":             "has() is always true here",
		"s.matches('(')":     "invalid matches argument",
		"duration('1 d')":    "invalid duration argument",
		"[1, 'a']":           "a job cannot hold what this gives",
		strings.Repeat("(", 500) + "1" + strings.Repeat(")", 500): "nested deeper than the limit",
		strings.Repeat("1+", MaxLength):                           "longer than the limit",
	} {
		if got := outcome(t, source); !strings.Contains(got, want) {
			t.Errorf("%.60s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestCommonExpressionsDoNotAllocate(t *testing.T) {
	f := frameOf(t, sample)
	for _, source := range []string{"d < 50", "home.city in ['DE', 'FR'] || s.startsWith('x')", "has(oi) && oi % 2 == 0", "t - duration('1m') < t"} {
		e, err := Compile(source, rowScope, schema.Bool)
		if err != nil {
			t.Fatal(err)
		}
		holds := Func[bool](e)
		if n := testing.AllocsPerRun(10, func() { holds(f) }); n > 0 {
			t.Errorf("%s allocates %v times", source, n)
		}
	}
}
