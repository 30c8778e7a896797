package topology_test

import (
	"strconv"
	"strings"
	"testing"

	tp "github.com/braid/braid/topology"
)

func TestUnionKeepsEveryCopy(t *testing.T) {
	run(t, func(g *tp.Graph) {
		a, b := tp.Source(g, "a", text), tp.Source(g, "b", text)
		tp.Union(a, b, a, tp.Map(a, strings.ToUpper)).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		j.SendText("a", "x")
		j.SendText("b", "y", "y")
		j.ExpectUnordered("out", "x", "x", "X", "y", "y")
	})
}

func TestASelfUnionReachesStateTwice(t *testing.T) {
	run(t, func(g *tp.Graph) {
		in := tp.Source(g, "in", text)
		tp.KeyedProcess(byInitial(tp.Union(in, in)), "count", counting).Sink("out", number)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", "a", "a")
		j.Expect("out", "1", "2", "3", "4")
	})
}

func TestSelectingSeveralLabelsGivesARecordOnce(t *testing.T) {
	run(t, func(g *tp.Graph) {
		labels := tp.SplitMany(tp.Source(g, "in", text), strings.Fields)
		labels.Select("red").Sink("red", text)
		labels.Select("red", "big").Sink("either", text)
		labels.Otherwise().Sink("rest", text)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", "red big", "big", "red red", "blue", "")
		j.Expect("red", "red big", "red red")
		j.Expect("either", "red big", "big", "red red")
		j.Expect("rest", "blue", "")
	})
}

func TestWhatIsDroppedIsCounted(t *testing.T) {
	run(t, func(g *tp.Graph) {
		sign := tp.Split(tp.Source(g, "in", number), func(n int) int { return min(max(n, -1), 1) })
		sign.Select(1).Sink("out", number)
		sign.Select(0).Discard()
	}, func(t *testing.T, j *job) {
		j.SendText("in", "5", "0", "-5", "-6")
		equal(t, count(j, "in", tp.Read), 4)
		equal(t, count(j, "split", tp.Dropped), 3)
		equal(t, count(j, "out", tp.Written), 1)
		equal(t, j.Driver.Count(tp.Counter{Step: "split", Kind: tp.Emitted, Branch: "1"}), 1)
	})
}

func TestSideOutputsHaveTheirOwnTypesAndNest(t *testing.T) {
	numbers, negative := tp.NewTag[int]("numbers"), tp.NewTag[string]("negative")
	run(t, func(g *tp.Graph) {
		words := tp.Process(tp.Source(g, "in", text), "parse", func(op *tp.Op[string]) func(string) error {
			side := numbers.Bind(op)
			return always(func(v string) {
				if n, err := strconv.Atoi(v); err == nil {
					side.Emit(n)
				} else {
					op.Emit(v)
				}
			})
		})
		sizes := tp.Process(numbers.From(words), "size", func(op *tp.Op[int]) func(int) error {
			side := negative.Bind(op)
			return always(func(n int) {
				if op.Emit(max(n, -n)); n < 0 {
					side.Emit("minus " + strconv.Itoa(-n))
				}
			})
		})
		words.Sink("words", text)
		sizes.Sink("sizes", number)
		negative.From(sizes).Sink("negative", text)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", "one", "2", "-3")
		j.Expect("words", "one")
		j.Expect("sizes", "2", "3")
		j.Expect("negative", "minus 3")
	})
}

func TestConnectGivesEachSideItsOwnFunction(t *testing.T) {
	run(t, func(g *tp.Graph) {
		both := tp.Connect(tp.Source(g, "words", text), tp.Source(g, "numbers", number))
		tp.CoMap(both, strings.ToUpper, strconv.Itoa).Sink("mapped", text)
		tp.CoFlatMap(both,
			func(string, func(string)) error { return nil },
			func(n int, emit func(string)) error {
				for range n {
					emit("*")
				}
				return nil
			}).Sink("flat", text)
	}, func(_ *testing.T, j *job) {
		j.SendText("words", "a")
		j.SendText("numbers", "2")
		j.Expect("mapped", "A", "2")
		j.Expect("flat", "*", "*")
	})
}

func TestRecordsOfOnePartitionAndKeyStayInOrder(t *testing.T) {
	echo := func(op *textOp) func(string) error { return always(op.Emit) }
	run(t, func(g *tp.Graph) {
		many := tp.FlatMap(tp.Source(g, "in", number), func(n int, emit func(string)) error {
			for i := range n {
				emit("a" + strconv.Itoa(i))
			}
			return nil
		})
		tp.KeyedProcess(tp.Global(tp.KeyedProcess(byInitial(many), "first", echo)), "second", echo).Sink("out", text)
	}, func(t *testing.T, j *job) {
		const n = 10_000 // several parcels
		for partition := range 3 {
			j.Send("in", at(1, partition, strconv.Itoa(n)))
			got := j.Driver.ReadText("out")
			equal(t, len(got), n)
			for i, v := range got {
				if v != "a"+strconv.Itoa(i) {
					t.Fatalf("record %d is %s", i, v)
				}
			}
		}
	})
}
