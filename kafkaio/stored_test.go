package kafkaio

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/progress"
)

// Jobs have these samples in Kafka, so later versions must open them. Add to them; never change them.

func TestMetaOfFormat1Opens(t *testing.T) {
	m := newMeta()
	for _, record := range []string{
		`{"format":1,"tasks":3,"topics":{"in":{"id":"0a","start":[4,0,2],"end":[9,1,2]}},"patterns":["^(?:in.*)$"],"steps":{"count":{"n":{"kind":"value","shape":{"format":"binary/1","type":"struct","fields":[{"name":"Count","shape":{"type":"int64"}}]}}}}}`,
		`{"format":1,"tasks":4,"topics":{"in":{"id":"0b"},"job-progress":{"id":"0c"}}}`, // of an instance that came second
		`{"format":1,"abandoned":["old/state"]}`,
	} {
		if err := m.absorb([]byte(record)); err != nil {
			t.Fatal(err)
		}
	}
	state := m.Steps["count"]["n"]
	if state.Kind != "value" || codecs.ShapeOf(codecs.Binary[tally]()).Reads(state.Shape) != nil || codecs.ShapeOf(codecs.Binary[string]()).Reads(state.Shape) == nil {
		t.Errorf("the state is %+v", state)
	}
	m.Steps = nil
	want := &meta{
		Format: 1, Tasks: 3, Patterns: []string{"^(?:in.*)$"}, Abandoned: []string{"old/state"},
		Topics: map[string]topicFacts{"in": {"0a", []int64{4, 0, 2}, []int64{9, 1, 2}}, "job-progress": {ID: "0c"}},
	}
	if !reflect.DeepEqual(m, want) {
		t.Errorf("got %+v, want %+v", m, want)
	}
	if err := m.absorb([]byte(`{"format":1,"tasks":2,"asked":2}`)); err != nil || m.Tasks != 2 {
		t.Errorf("asking for 2 tasks gave %d, %v", m.Tasks, err)
	}
	if err := m.absorb([]byte(`{"format":2}`)); err == nil || !strings.Contains(err.Error(), "later version") {
		t.Errorf("a later format gave %v", err)
	}
}

type tally struct {
	Count int64
	Last  *string
}

func TestOffsetMetadataOfFormat1Opens(t *testing.T) {
	for metadata, want := range map[string]int64{"braid 1 latest=1700000000123": 1700000000123, "": progress.Start, "set by a tool": progress.Start} {
		if got := latestIn(metadata); got != want || latestIn(offsetMetadata(want)) != want {
			t.Errorf("%q gives %d, want %d", metadata, got, want)
		}
	}
}

func TestAMarkOfFormat1Opens(t *testing.T) {
	const sample = `{"positions":[{"topic":"in","partition":2,"offset":7,"latest":1700000000123}],` +
		`"steps":{"count":{"watermark":-9223372036854775808,"next_timer":9223372036854775807,"seen":{"in":12}}}}`
	want := progress.Mark{
		Positions: []progress.Position{{Partition: progress.Partition{Topic: "in", Index: 2}, Offset: 7, Latest: 1700000000123}},
		Steps:     map[string]progress.StepMark{"count": {Watermark: progress.Start, NextTimer: progress.End, Seen: map[string]int64{"in": 12}}},
	}
	var got progress.Mark
	if err := json.Unmarshal([]byte(sample), &got); err != nil || !got.Equal(want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
