package config_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/braid/braid/config"
	"github.com/braid/braid/topology/topologytest"
)

// head is three lines, so what follows it starts on line 4.
const head = `name: job
types: {Reading: {id: string, temperature: double, note: string?}}
sources: {in: {topic: in, type: Reading}, text: {topic: text, type: string}}
`

func mistakes(text string) string {
	_, err := config.Parse("job.yaml", []byte(text))
	return fmt.Sprint(err)
}

func TestMistakesHaveAPlaceAndASuggestion(t *testing.T) {
	for _, c := range [][2]string{
		{"step: {}", `job.yaml:4:1: unknown key "step"; did you mean "steps"?`},
		{"steps: {a: {from: in, filter: id == '' || temprature > 5}}", `4:43: there is no "temprature" here; did you mean "temperature"?`},
		{"steps: {a: {from: in, filter: temperature}}", "4:31: this gives double, but bool is needed"},
		{"steps: {a: {from: in, filter: topic == 'x'}}", `did you mean "record.topic"?`},
		{"steps:\n  a:\n    from: in\n    filter: !has(note) && true", "7:13: YAML reads a leading ! as a tag"},
		{"steps:\n  a:\n    from: in\n    filter: ! has(note)", "7:13: YAML reads a leading ! as a tag"},
		{"steps:\n  a:\n    from: in\n    map: true ? 1 : 2", "put quotes around an expression"},
		{"steps: {a: {from: in, map: id.replace('a', 'b')}}", "a comma ends a value"},
		{"steps: {a: {from: inn, map: id}}", `4:19: there is no source or step "inn"; did you mean "in"?`},
		{"steps: {a: {from: b, map: id}, b: {from: a, map: id}}", "makes a loop"},
		{"steps: {a: {map: id}}", "name a source or step under 'from'"},
		{"steps: {in: {from: text, map: value}}", `the name "in" is taken, on line 3`},
		{"steps: {a: {from: in, map: id, filter: true}}", `"filter" cannot stand beside "map"`},
		{"steps: {a: {from: in, map: id, key: id}}", `"key" cannot stand here; it goes with process or window`},
		{"steps: {a: {union: [in, text]}}", "4:25: this stream has string, but the first has {id: string"},
		{"steps: {a: {from: in, map: note}}", "a whole value cannot be optional"},
		{"steps: {a: {from: in, type: Reading, map: {id: id}}}", `the field "temperature" of Reading is missing`},
		{"steps: {a: {from: in, split: {low: true}}}\nsinks: [{from: a.lo, topic: x}]", `5:16: "a" has no output "lo"; did you mean "a.low"?`},
		{"steps: {a: {from: in, state: {n: int}, process: [set: {n: 1}]}}", "state needs a key"},
		{"steps: {a: {from: in, key: id, state: {count: int}, process: [set: {cont: 1}]}}", `did you mean "count"?`},
		{"steps: {a: {from: in, key: id, state: {n: int}, process: [set: {n: state.n + 1}]}}", "it may be absent"},
		{"steps: {a: {from: in, key: id, state: {n: integer}, process: []}}", `unknown type "integer"; did you mean "int"?`},
		{"steps: {a: {from: in, key: id, process: [emit: id], on_tombstone: []}}", "on_tombstone would never run"},
		{"steps: {a: {from: in, process: [emit: id, emit: temperature]}}", "this gives double, but string is needed"},
		{"steps: {a: {from: in, process: [if: true]}}", "add one of then"},
		{"steps: {a: {connect: [{from: in, map: id}, {from: text, broadcast: true, map: value}]}}", "a broadcast side cannot emit"},
		{"steps: {a: {connect: [{from: in, key: id, map: id}, {from: text, map: value}]}}", "only one of the two sides has a key"},
		{"steps: {a: {from: in, key: id, window: {tumbling: 5}, aggregate: {n: count()}}}", `"5" is not a duration`},
		{"steps: {a: {from: in, key: id, window: {tumbling: 5s}, aggregate: {n: sum(id)}}}", "sum() does not work on string"},
		{"steps: {a: {from: in, key: id, window: {tumbling: 5s}, aggregate: {n: count()}}}", `3:11: step "a" goes by event time`},
		{"sinks: [{from: in, topic: x, format: jsn}]", `did you mean "json"?`},
		{"sinks: [{from: in, topic: x, format: text}]", "the format text cannot hold Reading"},
		{"sinks: [{from: in, topic: x, format: {name: avro, schema: none.avsc}}]", "4:59: open none.avsc"},
		{"sinks: [{from: in, topic: in}]", "would feed itself"},
		{"name: again", `4:1: "name" is here already, on line 1`},
		{"---\nname: other", "a second YAML document"},
		{"tests: {idle: {send: {in: []}}}", "this test expects nothing"},
	} {
		if got := mistakes(head + c[0]); !strings.Contains(got, c[1]) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestMistakesAreReportedTogether(t *testing.T) {
	_, err := config.Parse("job.yaml", []byte(head+`steps:
  a: {from: in, filter: id > 1}
  b: {from: a, map: id}
  c: {from: in, fliter: true}
  d: {from: in, map: {x: nothing, y: neither}}
sinks: [{from: d, topic: out}, {from: in}]`))
	problems, _ := errors.AsType[config.Problems](err)
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	if !reflect.DeepEqual(lines, []int{5, 7, 8, 8, 9}) {
		t.Errorf("got:\n%v", err)
	}
}

func TestLimits(t *testing.T) {
	aliases, types := "a0: &a0 [x, x]\n", "name: x\nsources: {}\ntypes:\n  T0: {a: int}\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		types += fmt.Sprintf("  T%d: {a: T%d, b: T%[2]d}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                         "the file is empty",
		strings.Repeat("#", 2<<20): "larger than the limit",
		strings.Repeat("[", 100) + strings.Repeat("]", 100): "nested deeper than the limit",
		strings.Repeat("[", 100_000):                        "nested deeper than the limit",
		"a: &a [*a]":                                        "nested deeper than the limit",
		aliases:                                             "counting its aliases in full",
		types:                                               "more than 10000 fields",
		"name: x\nsources: {}\ntypes: {T: {next: T?}}": "holds itself",
		"name:\u00a0x\ntypes: {}":                      "no-break spaces",
		"name: caf\xe9":                                "save the file as UTF-8",
	} {
		if got := mistakes(text); !strings.Contains(got, want) {
			t.Errorf("%.40q\n got %.300s\nwant %s", text, got, want)
		}
	}
}

func TestFilesSavedOnWindows(t *testing.T) {
	text := "\ufeff" + strings.ReplaceAll(read(t, "../examples/tenants/job.yaml"), "\n", "\r\n")
	files := [][]byte{[]byte(text)}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		wide, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
		files = append(files, wide)
	}
	for _, file := range files {
		job, err := config.Parse("job.yaml", file)
		passes(t, job, err)
	}
}

func TestSettingsAndWarnings(t *testing.T) {
	job, err := config.Parse("job.yaml", []byte(head+`settings: {brokers: [a:1, b:2], tasks: 4}
steps: {s: {from: in, split: {hot: temperature > 9, cold: otherwise}}}
sinks: [{from: s.hot, topic: hot}]`))
	if err != nil {
		t.Fatal(err)
	}
	if want := (map[string]config.Setting{"brokers": {"a:1,b:2", 4, 12}, "tasks": {"4", 4, 33}}); !reflect.DeepEqual(job.Settings, want) {
		t.Errorf("settings: %v", job.Settings)
	}
	if w := job.Warnings; len(w) != 2 || !strings.Contains(w[0].String(), "3:43: nothing reads text") || !strings.Contains(w[1].String(), "nothing reads s.cold") {
		t.Errorf("warnings: %v", w)
	}
}

func TestAnUnchangedRecordKeepsItsBytes(t *testing.T) {
	job, err := config.Parse("job.yaml", []byte(head+`steps:
  kept: {from: in, filter: temperature > 0}
  keyed: {from: kept, key: id, process: [emit: value]}
sinks: [{from: keyed, topic: out, key: id}]`))
	if err != nil {
		t.Fatal(err)
	}
	const record = `{ "temperature": 1E1, "other": [], "id": "\u0061" }`
	d, err := topologytest.New(job.Graph, topologytest.Options{})
	if err = errors.Join(err, d.Send("in", topologytest.Text(record)...), d.Run()); err != nil {
		t.Fatal(err)
	}
	if got := d.ReadText("out"); len(got) != 1 || got[0] != record {
		t.Errorf("got %q", got)
	}
}

func TestFailingCasesSayWhatDiffers(t *testing.T) {
	job, err := config.Parse("job.yaml", []byte(head+`sinks: [{from: in, topic: out}, {from: text, topic: words}]
tests:
  values: {send: {in: [{id: a, temperature: 1}]}, expect: {out: [{id: a, temperature: 2}]}}
  keys: {send: {text: [{key: a, value: x}]}, expect: {words: [{key: b, value: x}]}}
  text: {send: {text: ["1.0", null]}, expect: {words: ["1", "null"]}}
  letters: {send: {in: [{temperature: 1}]}, dead_letters: [text]}
  unexpected letters: {send: {in: [oops]}, expect: {out: []}}
  topic: {expect: {oud: []}}`))
	if err != nil {
		t.Fatal(err)
	}
	results := job.RunTests()
	for i, want := range []string{
		"line 6: out differs\n  missing:    {\"id\":\"a\",\"temperature\":2}\n  unexpected: {\"id\":\"a\",\"temperature\":1}",
		"missing:    x  key: b\n  unexpected: x  key: a",
		"missing:    1\n  missing:    \"null\"\n  unexpected: 1.0\n  unexpected: null",
		"missing:    text\n  unexpected: in: ",
		"the dead letters differ\n  unexpected: in: ",
		`the job does not write the topic "oud"; did you mean "out"?`,
	} {
		if got := fmt.Sprint(results[i].Err); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", results[i].Name, got, want)
		}
	}
}

func TestTheReferenceNamesEveryKey(t *testing.T) {
	var schema any
	reference := read(t, "../docs/job-files.md")
	if err := json.Unmarshal(config.JSONSchema(), &schema); err != nil {
		t.Fatal(err)
	}
	keys := 0
	var visit func(any)
	visit = func(part any) {
		list, _ := part.([]any)
		object, _ := part.(map[string]any)
		properties, _ := object["properties"].(map[string]any)
		for key := range properties {
			if keys++; !strings.Contains(reference, "`"+key+"`") && !strings.Contains(reference, key+":") {
				t.Errorf("the reference lacks %q", key)
			}
		}
		for _, child := range object {
			list = append(list, child)
		}
		for _, child := range list {
			visit(child)
		}
	}
	if visit(schema); keys < 80 {
		t.Errorf("the JSON Schema has only %d keys", keys)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range jobFiles(f) {
		f.Add([]byte(read(f, path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := config.Parse("testdata/job.yaml", data)
		problems, isProblems := errors.AsType[config.Problems](err)
		if err != nil && (!isProblems || problems[0].Line < 1) {
			t.Errorf("a mistake has no place: %v", err)
		}
	})
}
