package expr

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"cel.dev/cel-go/common/types"
)

// grammar gives the forms of each type's expressions. The first list has those with no part.
var grammar = map[string][2][]string{
	"INT": {
		{"i", "j", "0", "1", "-1", "3", "9223372036854775807", "-9223372036854775808", "size(ints)", "size(names)"},
		{
			"(INT + INT)", "(INT - INT)", "(INT * INT)", "(INT / INT)", "(INT % INT)", "-(INT)", "int(DBL)", "int(STR)", "size(STR)", "(BOOL ? INT : INT)",
			"ints[INT]", "ints[?INT].orValue(INT)", "oi.orValue(INT)", "oi.or(work.zip).value()", "(has(work.zip) ? work.zip : INT)", "millis(TIME)", "int(DEC)",
		},
	},
	"DBL": {
		{"d", "0.0", "-2.5", "1e308", "9007199254740992.0"},
		{"(DBL + DBL)", "(DBL - DBL)", "(DBL * DBL)", "(DBL / DBL)", "-(DBL)", "(DBL * 2)", "double(INT)", "(BOOL ? DBL : DBL)"},
	},
	"STR": {
		{"s", "type", "home.city", "''", "'a'", "' Zoë '", "'12'"},
		{
			"(STR + STR)", "string(INT)", "string(DBL)", "STR.trim()", "STR.lowerAscii()", "STR.upperAscii()", "STR.replace(STR, 'b')", "names[STR]", "names.a",
			"names[?STR].orValue(STR)", "os.orValue(STR)", "work.city.orValue(STR)", "STR.split(STR)[INT]", "(BOOL ? home : work.value()).city", "string(DEC)",
		},
	},
	"TIME": {{"t"}, {"(TIME + SPAN)", "(TIME - SPAN)", "fromMillis(INT)", "(BOOL ? TIME : TIME)"}},
	"SPAN": {{"duration('90m')", "duration('-2562047h')"}, {"(TIME - TIME)"}},
	"DEC":  {{"money", "decimal('0.10')"}, {"(DEC + DEC)", "(DEC - DEC)", "(DEC * 1.5)", "(DEC / DEC)", "decimal(INT)", "decimal(STR)"}},
	"BOOL": {
		{"b", "true", "false", "has(os)", "(oi == null)", "(oi == work.zip)"},
		{
			"(BOOL && BOOL)", "(BOOL || BOOL)", "(BOOL || BOOL && BOOL)", "!(BOOL)", "(BOOL EQ BOOL)", "(INT CMP INT)", "(DBL CMP DBL)", "(INT < DBL)", "(DBL >= INT)",
			"(STR CMP STR)", "(TIME CMP TIME)", "(SPAN CMP SPAN)", "(DEC CMP DEC)", "(os EQ STR)", "(INT in ints)", "(STR in names)", "(STR in ['a', STR])",
			"STR.contains(STR)", "STR.startsWith(STR)", "STR.endsWith(STR)", "STR.matches('^[a-z]+$')", "ints.exists(n, n > INT)",
		},
	},
	"EQ":  {{"==", "!="}},
	"CMP": {{"==", "!=", "<", "<=", ">", ">="}},
}

var hole = regexp.MustCompile(`\b[A-Z]{2,}\b`)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func generate(r *rand.Rand, kind string, depth int) string {
	forms := grammar[kind]
	if depth == 0 || len(forms[1]) == 0 || r.IntN(5) == 0 {
		return pick(r, forms[0]...)
	}
	return hole.ReplaceAllStringFunc(pick(r, forms[1]...), func(part string) string { return generate(r, part, depth-1) })
}

func randomRow(r *rand.Rand) string {
	number := func() string {
		return pick(r, "0", "1", "-1", "2", "7", "3037000500", "9223372036854775807", "-9223372036854775808")
	}
	text := func() string { return pick(r, `""`, `"a"`, `"Ab"`, `"-4"`, `"é a"`) }
	return fmt.Sprintf(`{"i":%s,"j":%s,"d":%s,"s":%s,"type":%s,"b":%s,"t":%q,"money":%s,"oi":%s,"os":%s,"ints":%s,"names":%s,"home":{"city":%s},"work":%s,"user-id":0}`,
		number(), number(), pick(r, "0", "-0.5", "3", "1e21", "9.3e18"), text(), text(), pick(r, "true", "false"),
		pick(r, "2024-05-01T12:00:00.5+02:00", "0001-01-01T01:00:00Z", "9999-12-31T23:00:00Z"), pick(r, "0", "12.34", "-1e20"),
		pick(r, "null", number()), pick(r, "null", text()), pick(r, "[]", "[1,7]"), pick(r, "{}", `{"a":"b","":"12"}`), text(),
		pick(r, "null", `{"city":"a"}`, `{"city":"b","zip":1}`))
}

func TestClosuresAgreeWithTheInterpreter(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	values, failures := 0, 0
	for range 1500 {
		source := generate(r, pick(r, "BOOL", "BOOL", "INT", "DBL", "STR", "TIME", "DEC"), 3)
		c, mistake := check(source, rowScope, nil)
		if mistake != nil {
			t.Fatalf("%s: %v", source, mistake)
		}
		closures, mistake := c.result(nil)
		if mistake != nil {
			t.Fatalf("%s: %v", source, mistake)
		}
		oracle := c.interpreted(c.tree.Expr(), closures.typ)
		for range 8 {
			json := randomRow(r)
			f := frameOf(t, json)
			got, gotErr := c.records.toCEL(closures.typ, closures.reference()(f)), f.Err()
			want, wantErr := c.records.toCEL(closures.typ, oracle.ref(f)), f.Err()
			switch same := got.Equal(want) == types.True || fmt.Sprint(got, want) == "NaN NaN"; {
			case gotErr != nil && wantErr != nil:
				failures++
			case gotErr == nil && wantErr == nil && same:
				values++
			default:
				t.Fatalf("%s on %s\nclosures:    %v, %v\ninterpreter: %v, %v", source, json, got, gotErr, want, wantErr)
			}
		}
	}
	if values < 5000 || failures < 1000 {
		t.Errorf("the expressions gave %d values and %d failures, too few of one to show much", values, failures)
	}
}
