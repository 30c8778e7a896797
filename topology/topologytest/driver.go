// Package topologytest runs a job with no broker, on the same tasks that run it in production.
//
// It is stricter than Kafka: every keyed record goes through the shuffle, and after each record all
// state is encoded and dropped from memory. So a value that its codec cannot carry, or one that was
// changed and not set, shows in the results.
package topologytest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/wire"
)

// A Message is a Kafka record. A nil Value is a tombstone.
type Message struct {
	Key, Value []byte
	Headers    []topology.Header
	// Time is by default that of the driver's clock.
	Time time.Time
	// Partition, if nil, is chosen by the key, or else in turn.
	Partition *int
}

// Text returns messages with these values and no keys.
func Text(values ...string) []Message {
	messages := make([]Message, len(values))
	for i, v := range values {
		messages[i].Value = []byte(v)
	}
	return messages
}

// Options are a driver's. The zero value has the defaults.
type Options struct {
	// Partitions is the number of each topic's, and of tasks. The default is 3.
	Partitions int
	// Now is where the clock starts. The default is the start of 2100, so that no record is ahead of it.
	Now time.Time
	// Context is what the job's functions see.
	Context context.Context
	// Lenient keeps state in memory, and shuffles only misplaced records, as production does.
	Lenient bool
}

// A Driver runs one job. Its clock moves only when it is told to.
type Driver struct {
	options Options
	plan    *topology.Plan
	hosts   []*host
	board   *progress.Board
	inputs  []progress.Input
	queue   []*wire.Record
	parcels []*topology.Parcel
	outputs map[string][]Message
	letters []*wire.Letter
	sent    int
}

// New checks the graph and starts its tasks.
func New(g *topology.Graph, o Options) (*Driver, error) {
	plan, err := g.Plan()
	if err != nil {
		return nil, err
	}
	if o.Partitions == 0 {
		o.Partitions = 3
	}
	if o.Now.IsZero() {
		o.Now = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	if o.Context == nil {
		o.Context = context.Background()
	}
	d := &Driver{options: o, plan: plan, board: progress.NewBoard(plan.Keyed, o.Partitions), outputs: map[string][]Message{}}
	for i := range o.Partitions {
		d.hosts = append(d.hosts, newHost(d, i))
	}
	for _, origin := range plan.Origins {
		if origin.Pattern == nil {
			d.partitionsOf(origin.Topic)
		}
	}
	return d, d.Restart()
}

// partitionsOf returns an input topic's partitions, which it adds if they are new.
func (d *Driver) partitionsOf(topic string) []progress.Input {
	first := slices.IndexFunc(d.inputs, func(in progress.Input) bool { return in.Topic == topic })
	if first < 0 {
		first = len(d.inputs)
		for i := range int32(d.options.Partitions) {
			d.inputs = append(d.inputs, progress.Input{
				Partition: progress.Partition{Topic: topic, Index: i}, Source: &d.plan.OriginOf(topic).Source,
			})
		}
	}
	return d.inputs[first:][:d.options.Partitions]
}

// Send adds messages to an input topic. The job reads them at the next [Driver.Run].
func (d *Driver) Send(topic string, messages ...Message) error {
	if d.plan.OriginOf(topic) == nil {
		return fmt.Errorf("the job does not read topic %q", topic)
	}
	partitions := d.partitionsOf(topic)
	for _, m := range messages {
		if m.Time.IsZero() {
			m.Time = d.options.Now
		}
		r := &wire.Record{
			Topic: topic, Partition: int32(d.sent), Timestamp: m.Time.UnixMilli(),
			Key: m.Key, Value: m.Value, Headers: wire.AppendHeaders(nil, m.Headers),
		}
		d.sent++
		place := wire.Java.PlaceRecord(r, len(partitions))
		if m.Partition != nil {
			if place = *m.Partition; place < 0 || place >= len(partitions) {
				return fmt.Errorf("topic %q has %d partitions, and no partition %d", topic, len(partitions), place)
			}
		}
		r.Partition, r.Offset = int32(place), partitions[place].End
		partitions[place].End++
		d.queue = append(d.queue, r)
	}
	return nil
}

// Run processes the messages one at a time, in the order in which they were sent, except that
// those of a source that waits for another come last.
func (d *Driver) Run() error {
	slices.SortStableFunc(d.queue, func(a, b *wire.Record) int {
		waits := func(r *wire.Record) int { return min(1, len(d.plan.OriginOf(r.Topic).WaitsFor)) }
		return waits(a) - waits(b)
	})
	for ; len(d.queue) > 0; d.queue = d.queue[1:] {
		r := d.queue[0]
		for _, h := range d.readersOf(r.Partition, d.plan.OriginOf(r.Topic).Broadcast) {
			if err := h.process(r); err != nil {
				return err
			}
		}
		if err := d.settle(); err != nil {
			return err
		}
	}
	return d.settle()
}

func (d *Driver) readersOf(partition int32, broadcast bool) []*host {
	if broadcast {
		return d.hosts
	}
	return d.hosts[partition:][:1]
}

// Advance runs the job, and then moves the clock and fires what falls due.
func (d *Driver) Advance(by time.Duration) error {
	if err := d.Run(); err != nil {
		return err
	}
	// Stop at each timer, and where a quiet bound runs out, as event time then starts to follow the clock.
	for end := d.options.Now.Add(by); d.options.Now.Before(end); {
		next := end
		if quiet, found := d.board.NextQuiet(d.inputs, d.options.Now); found && quiet.Before(end) {
			next = quiet
		}
		for _, h := range d.hosts {
			if wake := h.task.NextWake(); wake < next.UnixMilli() {
				next = time.UnixMilli(wake)
			}
		}
		d.options.Now = next
		if err := d.settle(); err != nil {
			return err
		}
	}
	return nil
}

// Drain runs the job, and then fires every timer and window that is left.
func (d *Driver) Drain() error {
	if err := d.Run(); err != nil {
		return err
	}
	d.board.Drain()
	return d.settle()
}

// Restart makes new tasks from the stored state, as after a crash.
func (d *Driver) Restart() error {
	for _, h := range d.hosts {
		if err := h.start(); err != nil {
			return err
		}
	}
	return d.settle()
}

// Replay sends dead letters in again at the steps that rejected them.
func (d *Driver) Replay(letters ...*wire.Letter) error {
	for _, l := range letters {
		for _, h := range d.readersOf(l.Partition, l.Broadcast) {
			if err := h.task.Replay(new(*l)); err != nil {
				return err
			}
		}
	}
	return d.settle()
}

// Read returns what has reached a topic since it was last read.
func (d *Driver) Read(topic string) []Message {
	messages := d.outputs[topic]
	delete(d.outputs, topic)
	return messages
}

// ReadText is [Driver.Read] for the values alone.
func (d *Driver) ReadText(topic string) []string {
	var values []string
	for _, m := range d.Read(topic) {
		values = append(values, string(m.Value))
	}
	return values
}

// Unread returns the topics that have messages to read, sorted.
func (d *Driver) Unread() []string {
	topics := make([]string, 0, len(d.outputs))
	for topic := range d.outputs {
		topics = append(topics, topic)
	}
	slices.Sort(topics)
	return topics
}

// DeadLetters returns the dead letters since the last call.
func (d *Driver) DeadLetters() []*wire.Letter {
	letters := d.letters
	d.letters = nil
	return letters
}

// Count returns one of the job's counts since the last restart.
func (d *Driver) Count(c topology.Counter) (sum int64) {
	if i := slices.Index(d.plan.Counters, c); i >= 0 {
		for _, h := range d.hosts {
			sum += h.task.Counts()[i]
		}
	}
	return sum
}

// Stored returns the number of state entries and timers that a step holds, and Braid's own
// entry for each task's watermark.
func (d *Driver) Stored(step string) (entries int) {
	for _, h := range d.hosts {
		entries += h.store(step).Len()
	}
	return entries
}
