package kafkaio_test

import (
	"testing"

	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

func TestNewBroadcastStateIsRefusedOnceItsSourceHasBeenRead(t *testing.T) {
	keeping := func(names ...string) func(*tp.Graph) {
		return func(g *tp.Graph) {
			none, rules := tp.SourceMatching(g, "none", text), tp.Broadcast(tp.Source(g, "in", text))
			tp.BroadcastProcess(none, rules, "judge", func(op *tp.Op[string]) (func(string) error, func(string) error) {
				for _, name := range names {
					tp.BroadcastMap[string, bool](op, name)
				}
				ignore := func(string) error { return nil }
				return ignore, ignore
			}).Sink("out", text)
		}
	}
	run(t, func(b *bed) {
		b.job = keeping("old")
		b.Write(input("rule")...)
		b.runToEnd("")
		b.job = keeping("old", "new")
		b.exits(b.start(kafkaio.Settings{}), `"judge"`, `"in"`, "reset")
	})
}
