//go:build unix

package integration

import (
	"context"
	"testing"

	"github.com/rs/zerolog"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/integration/internal/kafkatest"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

type (
	tallyV1 struct{ Count int }
	tallyV2 struct {
		Note  *string
		Count int
	}
	tallyAsText struct {
		Note  *string
		Count string
	}
)

// version is the ledger job with other names and another type of state. Count finds the count in that.
func version[S any](l *ledger, step, state string, count func(*S) *int, more func(tp.Stream[entry]) tp.Stream[entry]) func(*tp.Graph) {
	return func(g *tp.Graph) {
		entries := more(tp.Source(g, l.input, codecs.CSV[entry]()).Stream)
		byAccount := tp.KeyBy(entries, func(e entry) string { return e.Account })
		tp.KeyedProcess(byAccount, step, func(op *tp.KeyedOp[string, counted]) func(entry) error {
			stored := tp.Value[S](op, state)
			return func(e entry) error {
				s, _ := stored.Get()
				n := count(&s)
				*n++
				stored.Set(s)
				op.Emit(counted{e.Number, *n})
				return nil
			}
		}).Sink(l.output, codecs.CSV[counted]())
	}
}

func TestAnEditedJobKeepsItsStateOrIsRefused(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	var settings kafkaio.Settings
	run := func(build func(*tp.Graph)) error {
		settings.Brokers, settings.ID, settings.StateDir, settings.UntilEnd = l.kafka.Brokers, l.id, l.dir, true
		service, err := newService(build, settings, zerolog.Nop())
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), kafkatest.Patience)
		defer cancel()
		return service.Run(ctx)
	}
	kept := func(build func(*tp.Graph)) {
		t.Helper()
		l.feed(2)
		must(t, run(build))
		l.verify()
	}
	refused := func(err error, words ...string) {
		t.Helper()
		if err == nil {
			t.Fatal("the edit was not refused")
		}
		mentions(t, err.Error(), words...)
	}
	v1, v2 := func(s *tallyV1) *int { return &s.Count }, func(s *tallyV2) *int { return &s.Count }
	plain := func(s tp.Stream[entry]) tp.Stream[entry] { return s }
	withSteps := func(s tp.Stream[entry]) tp.Stream[entry] {
		tp.KeyedProcess(tp.Global(s), "audit", func(op *tp.KeyedOp[string, entry]) func(entry) error {
			last := tp.Value[entry](op, "last")
			return func(e entry) error { last.Set(e); op.Emit(e); return nil }
		}).Sink(l.id+".audit", codecs.CSV[entry]())
		return s.Filter(func(e entry) bool { return e.Number > 0 })
	}

	kept(version(l, "balance", "tally", v1, plain))
	kept(version(l, "balance", "tally", v1, withSteps))
	refused(run(version(l, "balance", "tally", v1, plain)), "--abandon audit")
	settings.Abandon = []string{"audit"}
	kept(version(l, "balance", "tally", v1, plain))
	settings.Abandon = nil
	kept(version(l, "balance", "tally", v2, plain))
	l.loseDisk()
	kept(version(l, "balance", "tally", v2, plain))

	l.feed(2)
	refused(run(version(l, "renamed", "tally", v2, plain)), "--abandon balance")
	refused(run(version(l, "balance", "renamed", v2, plain)), "--abandon balance/tally")
	refused(run(version(l, "balance", "tally", func(*tallyAsText) *int { return new(int) }, plain)), "balance/tally", "Count")
	settings.Tasks = ledgerPartitions + 1
	refused(run(version(l, "balance", "tally", v2, plain)), "--tasks")
	settings.Tasks = 0
	kept(version(l, "balance", "tally", v2, plain))
}
