package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// An event is the value of every stream. Inputs race, so the steps are such that their results depend
// only on the order that Braid promises: that of the events of one lane.
type event struct {
	// Lane names the input partition, and every step and key along the way.
	Lane string
	Key  string
	// Sum is a hash of all that has gone into the event.
	Sum uint32
	// Time is in epoch milliseconds. It is always even, so no event exactly touches a session,
	// whose gap is odd: whether those merge would depend on when the watermark came.
	Time int64
}

func mix(a, b uint32) uint32 { return (a^b)*2654435761>>7 + a*31 + b }

// The kinds of step.
const (
	kindSource    = "source"
	kindSlowMap   = "slow-map"
	kindFilter    = "filter"
	kindFlatMap   = "flat-map"
	kindReject    = "reject"
	kindUnion     = "union"
	kindSplit     = "split"
	kindSide      = "side"
	kindCoMap     = "co-map"
	kindValue     = "value"
	kindList      = "list"
	kindMap       = "map"
	kindConnect   = "connect"
	kindBroadcast = "broadcast"
	kindKeyedCast = "keyed-broadcast"
	kindTable     = "table"
	kindTimer     = "timer"
	kindTumbling  = "tumbling"
	kindSliding   = "sliding"
	kindSessions  = "sessions"
)

var (
	timelessKinds = []string{
		kindSlowMap, kindFilter, kindFlatMap, kindReject, kindUnion, kindUnion, kindSplit, kindSide, kindCoMap,
		kindValue, kindValue, kindList, kindMap, kindConnect, kindConnect, kindBroadcast, kindKeyedCast, kindTable,
	}
	timedKinds = []string{kindTimer, kindTimer, kindTimer, kindTumbling, kindTumbling, kindSliding, kindSessions, kindSessions}
)

// A step reads and makes streams, which are numbered. A source, table or broadcast has a topic of its own name.
type step struct {
	name, kind string
	in, out    []int
	salt       uint32
	// keys is how many a keyed step spreads its events over. With 0 it uses the keys that they have.
	keys uint32
	// span is a window's size or gap, or a timer's delay, in milliseconds.
	span int64
}

func (s *step) keyOf(e event) string {
	if s.keys == 0 {
		return e.Key
	}
	return "k" + strconv.Itoa(int(mix(e.Sum, s.salt)%s.keys))
}

// picks chooses about one event in n.
func (s *step) picks(e event, n uint32) bool { return mix(s.salt, e.Sum)%n == 0 }

// next is an event as the step passes it on.
func (s *step) next(e event, via string, with uint32) event {
	return event{e.Lane + " " + s.name + ":" + via, e.Key, mix(e.Sum, with), e.Time}
}

// made is an event of the step's own, for a key.
func (s *step) made(key string, sum uint32, at int64) event {
	return event{s.name + ":" + key, key, sum, at}
}

func (s *step) hasTable() bool {
	return s.kind == kindBroadcast || s.kind == kindKeyedCast || s.kind == kindTable
}

// deadline is when the timer that an event sets is due.
func (s *step) deadline(at int64) int64 { return (at/s.span + 1) * s.span }

// A program is a job, as data. Both the model and the graph are made from it.
type program struct {
	steps   []*step
	streams int
	// sinks has the streams that are written, each to the topic that sinkTopic names.
	sinks []int
	timed bool
}

func sinkTopic(stream int) string { return fmt.Sprint("out-", stream%2) }

// ticketTopic gets a number from each step with state for each event: 1, 2, 3... for each key, whatever the lane.
const ticketTopic = "tickets"

const disorder = 400 * time.Millisecond

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomProgram(r *rand.Rand) *program {
	p, kinds := &program{timed: r.IntN(2) == 0}, timelessKinds
	if p.timed {
		kinds = slices.Concat(timedKinds, kinds)
	}
	read := map[int]bool{}
	add := func(kind string) {
		s := &step{name: fmt.Sprint(kind, len(p.steps)), kind: kind, salt: r.Uint32(), keys: pick[uint32](r, 0, 0, 1, 3, 7, 40), span: pick[int64](r, 100, 300, 1000)}
		inputs, outputs := 1, 1
		switch kind {
		case kindSource:
			inputs = 0
		case kindUnion, kindCoMap, kindConnect:
			inputs = 2
		case kindSplit, kindSide:
			outputs = 2
		}
		for range inputs {
			from := max(r.IntN(p.streams), r.IntN(p.streams)) // later streams make longer chains
			s.in, read[from] = append(s.in, from), true
		}
		for range outputs {
			s.out, p.streams = append(s.out, p.streams), p.streams+1
		}
		p.steps = append(p.steps, s)
	}
	for range 1 + r.IntN(2) {
		add(kindSource)
	}
	for range 1 + r.IntN(5) {
		add(pick(r, kinds...))
	}
	for stream := range p.streams {
		if !read[stream] || r.IntN(5) == 0 {
			p.sinks = append(p.sinks, stream)
		}
	}
	return p
}

func (p *program) String() (text string) {
	for _, s := range p.steps {
		text += fmt.Sprintf("%v = %s%v, keys %d, span %d\n", s.out, s.name, s.in, s.keys, s.span)
	}
	return text + fmt.Sprintf("sinks %v, timed %v", p.sinks, p.timed)
}
