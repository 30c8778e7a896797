package topology_test

import (
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
)

// show runs a graph to its end on records written as "topic value", and prints what it wrote.
func show(g *tp.Graph, records ...string) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	driver, err := topologytest.New(g, topologytest.Options{})
	must(err)
	for _, record := range records {
		topic, value, _ := strings.Cut(record, " ")
		must(driver.Send(topic, topologytest.Text(value)...))
	}
	must(driver.Drain())
	for _, topic := range driver.Unread() {
		fmt.Println(topic, driver.ReadText(topic))
	}
	for _, letter := range driver.DeadLetters() {
		fmt.Printf("dead letter %s: %s\n", letter.Value, letter.Reason)
	}
}

func ExampleUnion() {
	g := new(tp.Graph)
	east, west := tp.Source(g, "east", codecs.Text()), tp.Source(g, "west", codecs.Text())
	tp.Union(east, west, west).Sink("all", codecs.Text())

	show(g, "east a", "west b")
	// Output: all [a b b]
}

func ExampleSplit() {
	g, number := new(tp.Graph), codecs.Number[int]()
	remainders := tp.Split(tp.Source(g, "numbers", number), func(n int) int { return n % 3 })
	remainders.Select(0).Sink("threes", number)
	remainders.Select(1, 2).Sink("others", number)

	show(g, "numbers 1", "numbers 2", "numbers 3")
	// Output:
	// others [1 2]
	// threes [3]
}

func ExampleCoMap() {
	g := new(tp.Graph)
	words, numbers := tp.Source(g, "words", codecs.Text()), tp.Source(g, "numbers", codecs.Number[int]())
	tp.CoMap(tp.Connect(words, numbers), strings.ToUpper, strconv.Itoa).Sink("text", codecs.Text())

	show(g, "words one", "numbers 02")
	// Output: text [ONE 2]
}

func ExampleProcess() {
	g, long := new(tp.Graph), tp.NewTag[int]("long")
	short := tp.Process(tp.Source(g, "words", codecs.Text()), "measure", func(op *tp.Op[string]) func(string) error {
		lengths := long.Bind(op)
		return func(word string) error {
			switch {
			case strings.Contains(word, " "):
				return tp.Rejectf("more than one word")
			case len(word) > 5:
				lengths.Emit(len(word))
			default:
				op.Emit(word)
			}
			return nil
		}
	})
	short.Sink("short-words", codecs.Text())
	long.From(short).Sink("long-lengths", codecs.Number[int]())

	show(g, "words braid", "words topology", "words side output")
	// Output:
	// long-lengths [8]
	// short-words [braid]
	// dead letter side output: more than one word
}

func ExampleKeyedCoProcess() {
	type Amount struct {
		Account string
		Cents   int
	}
	g, account := new(tp.Graph), func(a Amount) string { return a.Account }
	deposits := tp.KeyBy(tp.Source(g, "deposits", codecs.CSV[Amount]()), account)
	payments := tp.KeyBy(tp.Source(g, "payments", codecs.CSV[Amount]()), account)

	tp.KeyedCoProcess(tp.ConnectKeyed(deposits, payments), "accounts",
		func(op *tp.KeyedOp[string, Amount]) (onDeposit, onPayment func(Amount) error) {
			balance := tp.Value[int](op, "balance")
			add := func(cents int) error {
				old, _ := balance.Get()
				if old+cents < 0 {
					return tp.Rejectf("only %d cents are left", old)
				}
				balance.Set(old + cents)
				op.Emit(Amount{op.Key(), old + cents})
				return nil
			}
			return func(a Amount) error { return add(a.Cents) }, func(a Amount) error { return add(-a.Cents) }
		}).Sink("balances", codecs.CSV[Amount]())

	show(g, "deposits tom,100", "payments tom,30", "payments jack,1")
	// Output:
	// balances [tom,100 tom,70]
	// dead letter jack,1: only 0 cents are left
}

func ExampleBroadcastProcess() {
	g := new(tp.Graph)
	words, banned := tp.Source(g, "words", codecs.Text()), tp.Broadcast(tp.Source(g, "banned", codecs.Text()))

	tp.BroadcastProcess(words, banned, "censor", func(op *tp.Op[string]) (onWord, onBan func(string) error) {
		bans := tp.BroadcastMap[string, bool](op, "bans")
		onWord = func(word string) error {
			if _, found := bans.Get(word); !found {
				op.Emit(word)
			}
			return nil
		}
		return onWord, func(word string) error { bans.Put(word, true); return nil }
	}).Sink("allowed", codecs.Text())

	show(g, "words ham", "words spam", "banned spam") // the broadcast side is loaded first
	// Output: allowed [ham]
}

func ExampleKeyedOp_Timer() {
	g := new(tp.Graph)
	starts := tp.KeyBy(tp.Source(g, "starts", codecs.Text()), strings.ToLower)

	tp.KeyedProcess(starts, "kitchen", func(op *tp.KeyedOp[string, string]) func(string) error {
		alarm := op.Timer("alarm", tp.WallClock, func(at time.Time) error {
			op.Emit(op.Key() + " at " + at.Format("15:04"))
			return nil
		})
		return func(string) error {
			alarm.Set(op.Now().Add(5 * time.Minute))
			return nil
		}
	}).Sink("ready", codecs.Text())

	show(g, "starts Egg", "starts EGG") // a key has one timer for each time
	// Output: ready [egg at 00:05]
}
