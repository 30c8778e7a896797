package window_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
	"github.com/braid/braid/topology/window"
)

type Event struct {
	User   string
	Second int64
}

func events(g *tp.Graph, topic string) tp.Keyed[string, Event] {
	timed := tp.Source(g, topic, codecs.CSV[Event]()).
		EventTimeFrom(func(e Event) time.Time { return time.Unix(e.Second, 0) }, 5*time.Second, time.Minute)
	return tp.KeyBy(timed, func(e Event) string { return e.User })
}

func ExampleAggregate() {
	g := new(tp.Graph)
	window.Aggregate(events(g, "clicks"), "count", window.Tumbling(time.Minute),
		func(n int, _ Event) int { return n + 1 },
		func(user string, span window.Span, n int) string {
			return fmt.Sprintf("%s %s: %d", user, span.Start.Format("15:04"), n)
		},
	).Sink("counts", codecs.Text())

	driver, err := topologytest.New(g, topologytest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(driver.Send("clicks", topologytest.Text("tom,1", "tom,61", "tom,59")...), driver.Drain())
	fmt.Printf("%q %v\n", driver.ReadText("counts"), err)
	// Output: ["tom 00:00: 2" "tom 00:01: 1"] <nil>
}

func ExampleJoin() {
	g := new(tp.Graph)
	delays := window.Join(events(g, "views"), events(g, "clicks"), "match", window.Interval{Upper: time.Minute},
		func(view, click Event) int64 { return click.Second - view.Second })
	delays.Sink("delays", codecs.Number[int64]())
	delays.UnmatchedLeft().Sink("ignored", codecs.CSV[Event]())

	driver, err := topologytest.New(g, topologytest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(
		driver.Send("views", topologytest.Text("tom,10", "jack,10")...),
		driver.Send("clicks", topologytest.Text("tom,25", "jack,99")...),
		driver.Drain())
	fmt.Println(driver.ReadText("delays"), driver.ReadText("ignored"), err)
	// Output: [15] [jack,10] <nil>
}
