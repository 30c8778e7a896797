package topology

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// A Task runs the graph on one share of the input. It is one thread of control, with no goroutine,
// socket, disk or clock of its own. After any error it is spent, and what it gave its host since the
// last flush must be thrown away.
type Task struct {
	ctx           context.Context
	plan          *Plan
	host          Host
	index, tasks  int
	alwaysShuffle bool
	probing       bool

	parts    map[any]any
	bound    map[*branch]bool
	steps    []*stepState // upstream first
	decoders map[string]decoder
	counts   []int64

	now       int64
	record    inFlight   // as it entered
	current   *inFlight  // as the steps so far have changed it
	arrivedAt *node      // the step whose shuffle it came through
	home      *stepState // a step that had its state in this task, under its Kafka key
	failed    bool       // it gave a dead letter
	at        int        // the step that is running
	err       error

	envelope codecs.Envelope // of the codec's call at hand

	lastTopic   string
	lastDecoder decoder
}

// TaskOptions say which task to make.
type TaskOptions struct {
	// Index is from 0 to Tasks-1.
	Index, Tasks int
	// Now is the wall clock, in epoch milliseconds.
	Now int64
	// AlwaysShuffle sends records through the shuffle even to this task, so that tests meet the codecs.
	AlwaysShuffle bool
}

// NewTask runs the setup functions and returns the task. Its functions see the context.
func (p *Plan) NewTask(ctx context.Context, host Host, o TaskOptions) (*Task, error) {
	t := p.newTask(ctx, host, o)
	return t, t.build()
}

func (p *Plan) newTask(ctx context.Context, host Host, o TaskOptions) *Task {
	t := &Task{
		ctx: ctx, plan: p, host: host, index: o.Index, tasks: o.Tasks, now: o.Now, alwaysShuffle: o.AlwaysShuffle,
		parts: map[any]any{}, bound: map[*branch]bool{}, decoders: map[string]decoder{}, counts: make([]int64, len(p.Counters)),
	}
	t.current = &t.record
	return t
}

func (t *Task) build() (err error) {
	defer t.catch(&err)
	for _, origin := range t.plan.Origins {
		t.entrance(origin.node, false)
	}
	slices.SortFunc(t.steps, func(a, b *stepState) int { return byID(a.node, b.node) })
	return nil
}

func (t *Task) entrance(n *node, right bool) entrance {
	if right {
		return n.entrances[min(1, len(n.entrances)-1)](t)
	}
	return n.entrances[0](t)
}

// decoderOf returns the source that reads a topic, or nil.
func (t *Task) decoderOf(topic string) decoder {
	if topic != t.lastTopic {
		d, known := t.decoders[topic]
		if origin := t.plan.OriginOf; !known && origin(topic) != nil {
			d = t.entrance(origin(topic).node, false).(decoder)
			t.decoders[topic] = d
		}
		t.lastTopic, t.lastDecoder = topic, d
	}
	return t.lastDecoder
}

func (t *Task) begin(r *wire.Record, eventTime int64) {
	t.record.Set(r)
	t.record.eventTime, t.record.tombstone, t.record.origin = eventTime, r.Value == nil, nil
	t.current, t.failed = &t.record, false
}

// An Intake takes the records of one input partition.
type Intake struct {
	// Latest is the greatest event time so far.
	Latest       int64
	task         *Task
	decoder      decoder
	read, failed *int64
	home         *stepState // of the last record
}

// Intake returns the way in for a partition of one of the job's input topics.
func (t *Task) Intake(topic string, latest int64) *Intake {
	n := t.plan.OriginOf(topic).node
	return &Intake{Latest: latest, task: t, decoder: t.decoderOf(topic), read: t.counterOf(n, Read), failed: t.counterOf(n, Failed)}
}

// Process runs one record through the graph.
func (in *Intake) Process(r *wire.Record) (err error) {
	t := in.task
	defer t.catch(&err)
	t.begin(r, r.Timestamp)
	if t.home = nil; in.decoder.read() {
		in.Latest = max(in.Latest, t.record.eventTime)
	}
	in.home = t.home
	if *in.read++; t.failed {
		*in.failed++
	}
	return t.err
}

// Apply gives the keyed steps their frontiers. Their timers fire in [Task.Advance].
func (t *Task) Apply(frontiers progress.Frontiers) {
	for _, s := range t.steps {
		if f, found := frontiers[s.node.name]; found {
			s.frontier, s.watermark = f, max(s.watermark, f.Watermark)
		}
	}
}

// timersAtOnce bounds the output of one call of Advance.
const timersAtOnce = 1024

// Advance sets the wall clock, in epoch milliseconds, and fires some of the timers that are due.
// Until it reports done, call it again before giving the task a record.
func (t *Task) Advance(now int64) (done bool, err error) {
	defer t.catch(&err)
	t.now = now
	for _, s := range t.steps {
		if !s.advance(timersAtOnce) {
			return false, t.err
		}
	}
	return true, t.err
}

// NextWake returns the time of the next wall-clock timer, or [state.Never]. It must follow Advance.
func (t *Task) NextWake() int64 {
	wake := int64(state.Never)
	for _, s := range t.steps {
		_, at := s.earliest(WallClock)
		wake = min(wake, at)
	}
	return wake
}

// StepMarks returns what the keyed steps have done, for the task's mark.
func (t *Task) StepMarks() map[string]progress.StepMark {
	marks := make(map[string]progress.StepMark, len(t.steps))
	for _, s := range t.steps {
		if s.node.keyed {
			marks[s.node.name] = s.mark
		}
	}
	return marks
}

func (t *Task) check(err error) {
	if err != nil {
		t.fail(err)
	}
}

// fail unwinds through the users' functions to catch. The error also stays set, in case one of them recovers.
func (t *Task) fail(err error) {
	if t.err == nil {
		t.err = t.failure(err)
	}
	panic(t.err)
}

func (t *Task) failure(err error) *Failure {
	return &Failure{t.plan.Steps[t.at].Name, t.record.Topic, t.record.Partition, t.record.Offset, err}
}

func (t *Task) catch(err *error) {
	if cause := recover(); cause != nil && t.err == nil {
		t.err = t.failure(fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack()))
	}
	if t.err != nil {
		*err = t.err
	}
}
