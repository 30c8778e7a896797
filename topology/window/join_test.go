package window_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
	"github.com/braid/braid/topology/window"
)

func outerJoin(interval window.Interval, disorder time.Duration) func(*tp.Graph) {
	return func(g *tp.Graph) {
		out := window.Join(source(g, "left", disorder), source(g, "right", disorder), "step", interval, concat)
		out.Sink("out", text)
		out.UnmatchedLeft().Sink("unmatched-left", text)
		out.UnmatchedRight().Sink("unmatched-right", text)
		out.LateLeft().Sink("late", text)
	}
}

func TestAJoinGivesWhatNestedLoopsGive(t *testing.T) {
	type record struct {
		topic, text string
		at          int64
	}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			lower := random.Int64N(16) - 10
			upper := lower + random.Int64N(10)
			interval := window.Interval{Lower: time.Duration(lower) * ms, Upper: time.Duration(upper) * ms}
			j := topologytest.StartWith(t, topologytest.Options{Lenient: seed%2 == 0}, outerJoin(interval, 3*ms))
			var records []record
			for i := range int64(120) {
				at := i/3 + random.Int64N(4)
				r := record{[]string{"left", "right"}[random.IntN(2)], fmt.Sprintf("%c%d#%d", 'a'+random.IntN(3), at, i), at}
				j.Send(r.topic, topologytest.Message{Value: []byte(r.text), Time: time.UnixMilli(at)})
				if records = append(records, r); random.IntN(20) == 0 {
					j.Restart()
				}
			}
			j.Drain()

			want, met := map[string][]string{}, map[record]bool{}
			for _, l := range records {
				for _, r := range records {
					if l.topic == "left" && r.topic == "right" && l.text[0] == r.text[0] && r.at-l.at >= lower && r.at-l.at <= upper {
						want["out"], met[l], met[r] = append(want["out"], l.text+r.text), true, true
					}
				}
			}
			for _, r := range slices.DeleteFunc(records, func(r record) bool { return met[r] }) {
				want["unmatched-"+r.topic] = append(want["unmatched-"+r.topic], r.text)
			}
			for _, topic := range []string{"out", "unmatched-left", "unmatched-right", "late"} {
				j.ExpectUnordered(topic, want[topic]...)
			}
		})
	}
}

func TestAJoinGivesUpWhenNoPartnerCanCome(t *testing.T) {
	j := start(t, outerJoin(window.Interval{Upper: 10 * ms}, 0))
	send(j, "left", "a5 .99")
	send(j, "right", ".15")
	j.Expect("unmatched-left")
	send(j, "right", ".16")
	j.Expect("unmatched-left", "a5")
	expectNothingStored(t, j)

	send(j, "left", "a14")
	send(j, "right", "a14")
	j.Expect("late", "a14")
	j.ExpectDeadLetters("step: late")
}

func TestAnUnmatchedRecordKeepsItsEnvelope(t *testing.T) {
	j := start(t, outerJoin(window.Within(time.Second), 0))
	sent := []topologytest.Message{
		{Key: []byte("k"), Value: []byte("a"), Headers: []tp.Header{{Key: "h"}, {Key: "h", Value: []byte{}}}},
		{Key: []byte{}, Value: []byte("a")},
		{Value: []byte("a")},
	}
	for i := range sent {
		sent[i].Time, sent[i].Partition = time.UnixMilli(7).UTC(), new(0)
	}
	j.Send("right", sent...)
	j.Drain()
	if got := j.Driver.Read("unmatched-right"); !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, want %+v", got, sent)
	}
}

func TestAnIntervalThatIsUpsideDownIsRefused(t *testing.T) {
	g := new(tp.Graph)
	outerJoin(window.Within(-ms), 0)(g)
	if _, err := g.Plan(); err == nil || !strings.Contains(err.Error(), "lower bound") {
		t.Errorf("got %v", err)
	}
}
