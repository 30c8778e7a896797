// Numbers unites two topics and parts them with side outputs, one of which is parted again.
package main

import (
	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

func main() { braid.Main("numbers", job) }

func job(g *tp.Graph) {
	number := codecs.Number[int64]()
	all := tp.Union(tp.Source(g, "numbers-a", number), tp.Source(g, "numbers-b", number))
	all.Sink("numbers-all", number)

	even := tp.NewTag[int64]("even")
	odd := tp.Process(all, "parity", func(op *tp.Op[int64]) func(int64) error {
		evens := even.Bind(op)
		return func(n int64) error {
			if n%2 == 0 {
				evens.Emit(n)
			} else {
				op.Emit(n)
			}
			return nil
		}
	})
	odd.Sink("numbers-odd", number)

	low := tp.Split(even.From(odd), func(n int64) bool { return n <= 5 })
	low.Select(true).Sink("numbers-even-low", number)
	low.Select(false).Sink("numbers-even-high", number)
}
