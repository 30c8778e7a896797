package topology_test

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

func TestBothSidesShareAKeysStateWhereverTheyCameFrom(t *testing.T) {
	run(t, func(g *tp.Graph) {
		names := tp.KeyByKafkaKey(tp.Source(g, "names", text), number)
		visits := tp.KeyBy(tp.Source(g, "visits", number), func(id int) int { return id })
		tp.KeyedCoProcess(tp.ConnectKeyed(names, visits), "greet", func(op *tp.KeyedOp[int, string]) (func(string) error, func(int) error) {
			name := tp.Value[string](op, "name")
			return always(name.Set), always(func(int) {
				known, _ := name.Get()
				op.Emit(fmt.Sprint(op.Key(), ":", known))
			})
		}).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		j.Send("names", keyed("007", "tom"), keyed("-8", "jack")) // keys are compared decoded
		j.Restart()
		j.Send("visits", at(1, 0, "7"), at(1, 1, "7"), at(1, 2, "7"), at(1, 0, "-8"), at(1, 0, "9"))
		j.Expect("out", "7:tom", "7:tom", "7:tom", "-8:jack", "9:")

		j.Send("names", message{Value: []byte("no key")}, keyed("x", "bad key"), keyed("1", "good"))
		j.ExpectDeadLetters("greet: rejected", "greet: rejected")
	})
}

func TestGlobalStateIsOneForAllPartitions(t *testing.T) {
	run(t, func(g *tp.Graph) {
		tp.KeyedProcess(tp.Global(tp.Source(g, "in", text)), "count", counting).Sink("out", number)
	}, func(_ *testing.T, j *job) {
		j.Send("in", at(1, 0, "a"), at(1, 1, "b"), at(1, 2, "c"))
		j.Expect("out", "1", "2", "3")
	})
}

func listing[K, V any](all iter.Seq2[K, V]) string {
	var parts []string
	for k, v := range all {
		parts = append(parts, fmt.Sprint(k, ":", v))
	}
	return strings.Join(parts, " ")
}

// commanded is a job of one keyed step, whose records are "key command argument".
func commanded(setup func(op *textOp) func(command, argument string)) func(*tp.Graph) {
	return func(g *tp.Graph) {
		in := tp.Source(g, "in", text).EventTime(0, tp.Forever).Filter(notTick)
		tp.KeyedProcess(tp.KeyBy(in, func(v string) string { return strings.Fields(v)[0] }), "step", func(op *textOp) func(string) error {
			do := setup(op)
			return always(func(v string) {
				words := append(strings.Fields(v), "")
				do(words[1], words[2])
			})
		}).Sink("out", text)
	}
}

func TestAMapIsSortedAndItsKeysOwn(t *testing.T) {
	run(t, commanded(func(op *textOp) func(string, string) {
		m := tp.MapOf[int, string](op, "map")
		return func(command, argument string) {
			switch n, _ := strconv.Atoi(argument); command {
			case "put":
				m.Put(n, op.Key())
			case "delete":
				m.Delete(n)
			case "clear":
				m.Clear()
			case "from":
				op.Emit(listing(m.From(n)))
			default:
				op.Emit(listing(m.All()))
			}
		}
	}), func(_ *testing.T, j *job) {
		j.SendText("in", "a put 10", "a put -1", "a put 9", "a put 256", "ab put 1", "a delete 10", "a all", "a from 9")
		j.Restart()
		j.SendText("in", "a clear", "a all", "ab all")
		j.Expect("out", "-1:a 9:a 256:a", "9:a 256:a", "", "1:ab")
	})
}

func TestUnsignedAndNamedKeysComeBackWhole(t *testing.T) {
	type name string
	run(t, func(g *tp.Graph) {
		in := tp.KeyBy(tp.Source(g, "in", text), func(string) uint64 { return math.MaxUint64 })
		tp.KeyedProcess(in, "step", func(op *tp.KeyedOp[uint64, string]) func(string) error {
			sizes, names := tp.MapOf[uint64, int](op, "sizes"), tp.MapOf[name, int](op, "names")
			return always(func(v string) {
				sizes.Put(op.Key(), 1)
				sizes.Put(1, 2)
				names.Put(name(v), 3)
				op.Emit(listing(sizes.All()) + " " + listing(names.All()))
			})
		}).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", "x")
		j.Expect("out", "1:2 18446744073709551615:1 x:3")
	})
}

func listJob(options ...tp.StateOption) func(*tp.Graph) {
	return commanded(func(op *textOp) func(string, string) {
		list := tp.List[string](op, "list", options...)
		return func(command, argument string) {
			switch command {
			case "add":
				list.Append(argument)
			case "clear":
				list.Clear()
			default:
				op.Emit(strings.Join(slices.Collect(list.All()), ""))
			}
		}
	})
}

func TestAListKeepsItsOrder(t *testing.T) {
	run(t, listJob(), func(_ *testing.T, j *job) {
		j.SendText("in", "a add z", "b add q", "a add y")
		j.Restart()
		j.SendText("in", "a add z", "a all", "a clear", "a add x", "a all", "b all")
		j.Expect("out", "zyz", "x", "q")
	})
}

func TestElementsExpireOneByOneOnTheWallClock(t *testing.T) {
	run(t, listJob(tp.ExpireAfter(time.Minute, tp.WallClock)), func(t *testing.T, j *job) {
		j.SendText("in", "a add x")
		j.Advance(40 * time.Second)
		j.SendText("in", "a add y", "a all")
		j.Restart()
		j.Advance(40 * time.Second)
		j.SendText("in", "a all")
		j.Advance(40 * time.Second)
		equal(t, j.Driver.Stored("step"), 1) // the watermark
		j.SendText("in", "a all")
		j.Expect("out", "xy", "y", "")
	})
}

func TestAValueExpiresByTheRecordsOwnTimes(t *testing.T) {
	run(t, commanded(func(op *textOp) func(string, string) {
		value := tp.Value[string](op, "value", tp.ExpireAfter(100*time.Millisecond, tp.EventTime))
		return func(command, argument string) {
			if command == "set" {
				value.Set(argument)
			} else {
				v, _ := value.Get()
				op.Emit(v)
			}
		}
	}), func(t *testing.T, j *job) {
		j.Send("in", at(1000, 0, "a set x"), at(1100, 0, "a get"), at(1101, 0, "a get"))
		j.Expect("out", "x", "")

		j.Send("in", at(1150, 0, "a set y"))
		reach(j, "in", 1200) // past the first write's expiry
		j.Send("in", at(1250, 0, "a get"))
		j.Expect("out", "y")

		reach(j, "in", 1251)
		equal(t, j.Driver.Stored("step"), 1) // the watermark
	})
}

func TestEveryTaskHasTheBroadcastStateBeforeItsFirstRecord(t *testing.T) {
	rules := func(op *tp.Op[string]) (func(string) error, func(int) error) {
		m := tp.BroadcastMap[string, int](op, "rules")
		op.OnRightTombstone(func() error { m.Delete(op.Record().KeyText()); return nil })
		return always(func(string) { op.Emit(listing(m.All())) }), always(func(n int) { m.Put(op.Record().KeyText(), n) })
	}
	run(t, func(g *tp.Graph) {
		in, side := tp.Source(g, "in", text), tp.Broadcast(tp.Source(g, "rules", number).Filter(func(n int) bool { return n > 0 }))
		tp.BroadcastProcess(in, side, "plain", rules).Sink("plain-out", text)
		tp.KeyedBroadcastProcess(byInitial(in), side, "keyed", func(op *textOp) (func(string) error, func(int) error) {
			return rules(op.Op)
		}).Sink("keyed-out", text)
	}, func(t *testing.T, j *job) {
		equal(t, j.Driver.Send("in", at(1, 0, "a"), at(1, 1, "b"), at(1, 2, "c")), nil)
		j.Send("rules", keyed("y", "2"), keyed("x", "1"), keyed("z", "0"), keyed("w", "bad"))
		j.ExpectDeadLetters("rules: undecodable") // one, though three tasks met it
		j.Restart()
		j.Send("rules", tombstone("x"))
		j.SendText("in", "d")
		j.Expect("plain-out", "x:1 y:2", "x:1 y:2", "x:1 y:2", "y:2")
		j.Expect("keyed-out", "x:1 y:2", "x:1 y:2", "x:1 y:2", "y:2")
	})
}

func TestTheCopiesOfBroadcastStateCannotDiffer(t *testing.T) {
	build := func(g *tp.Graph) {
		side := tp.Broadcast(tp.Source(g, "rules", text))
		tp.BroadcastProcess(tp.Source(g, "in", text), side, "step", func(op *tp.Op[string]) (func(string) error, func(string) error) {
			m := tp.BroadcastMap[string, int](op, "rules")
			return always(func(v string) { m.Put(v, 1) }), always(op.Emit)
		}).Sink("out", text)
	}
	run(t, build, func(t *testing.T, j *job) { mentions(t, stops(t, j, "in", keyed("k", "v")), "only the broadcast side") })
	run(t, build, func(t *testing.T, j *job) { mentions(t, stops(t, j, "rules", keyed("k", "v")), "cannot emit") })
}

// A secret is a type that the default codec refuses.
type secret struct{ word string }

type secretCodec struct{}

func (secretCodec) Decode(data []byte, into *secret) error       { into.word = string(data); return nil }
func (secretCodec) Encode(dst []byte, s *secret) ([]byte, error) { return append(dst, s.word...), nil }

func TestAnyTypeCanBeCarriedAndStoredWithItsOwnCodec(t *testing.T) {
	var codec codecs.Codec[secret] = secretCodec{}
	run(t, func(g *tp.Graph) {
		secrets := tp.Map(tp.Source(g, "in", text), func(v string) secret { return secret{v} }).CarriedBy(codec)
		tp.KeyedProcess(tp.Global(secrets), "previous", func(op *textOp) func(secret) error {
			previous := tp.Value[secret](op, "previous", tp.StoredAs(codec))
			return always(func(s secret) {
				old, _ := previous.Get()
				previous.Set(s)
				op.Emit(old.word)
			})
		}).Sink("out", text)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", "a", "", "b", "c")
		j.Expect("out", "", "a", "", "b")
	})
}

func TestAnOutsizedKeyIsADeadLetter(t *testing.T) {
	run(t, func(g *tp.Graph) {
		tp.KeyedProcess(tp.KeyBy(tp.Source(g, "in", text), strings.ToLower), "count", counting).Sink("out", number)
	}, func(_ *testing.T, j *job) {
		j.SendText("in", strings.Repeat("k", 64<<10+1), strings.Repeat("k", 64<<10))
		j.ExpectDeadLetters("count: rejected")
		j.Expect("out", "1")
	})
}
