package topology_test

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/wire"
)

type postbox struct {
	bareHost
	parcels []*tp.Parcel
}

func (h *postbox) Shuffle(p *tp.Parcel) error {
	h.parcels = append(h.parcels, p)
	return nil
}

func TestAParcelHasItsOwnCopiesOfReusedValues(t *testing.T) {
	text := reflect.TypeFor[string]()
	boxer, g := codecs.BoxerOf(text), new(tp.Graph)
	in := tp.Source(g, "in", codecs.TextOf(text)).Immutable().Reusing(func() tp.Arena[any] { return boxer.Arena() })
	var sent, got []string
	tp.KeyedProcess(tp.Global(in), "all", func(*tp.KeyedOp[string, int]) func(any) error {
		return func(v any) error {
			got = append(got, *v.(*string))
			return nil
		}
	}).Discard()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	plan, err := g.Plan()
	must(err)
	host := new(postbox)
	task, err := plan.NewTask(t.Context(), host, tp.TaskOptions{Tasks: 1, AlwaysShuffle: true})
	must(err)

	for _, count := range []int{100, 3, 5000} { // the later parcels reuse the memory of the earlier ones
		for range count {
			sent = append(sent, strconv.Itoa(len(sent)))
			must(task.Intake("in", 0).Process(&wire.Record{Topic: "in", Value: []byte(sent[len(sent)-1])}))
		}
		must(task.Post())
		for _, p := range host.parcels {
			must(task.Receive(p))
			p.Release()
		}
		host.parcels = nil
	}
	if !slices.Equal(got, sent) {
		t.Errorf("%d values arrived of %d, beginning with %q", len(got), len(sent), got[:min(5, len(got))])
	}
}
