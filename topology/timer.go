package topology

import (
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// A Clock is what timers and expiry go by.
type Clock int

// The clocks.
const (
	// EventTime is the least watermark of a step's inputs: see [SourceStream.EventTime].
	EventTime Clock = iota
	WallClock
)

// String returns the clock's name.
func (c Clock) String() string { return [...]string{"event time", "wall clock"}[c] }

// A Timer calls a function for a key when a clock reaches a time. Timers are durable, fire exactly
// once and in order of time, and never while a record is being processed.
type Timer struct {
	step  *stepState
	queue *queue
}

// Timer declares a kind of timer. Call it in the setup function. What fire emits has the timer's
// key, as text, and the timer's time. A timer cannot be replayed, so fire may clear its state and
// then reject: the dead letter has the key and the reason.
func (op *KeyedOp[K, U]) Timer(name string, clock Clock, fire func(at time.Time) error) *Timer {
	step := op.store
	step.claim(name)
	return &Timer{step, step.newQueue(name, clock, func(at int64, key string) { step.callTimer(clock, at, key, fire) })}
}

// Set sets a timer for the current key, to the millisecond. A key has at most one for each time.
func (t *Timer) Set(at time.Time) {
	t.step.act()
	if t.step.firing && t.step.watermark == progress.End {
		return // a timer that sets itself again would keep a drain from ending
	}
	t.queue.Set(at.UnixMilli(), t.step.key)
}

// Cancel removes the current key's timer for that time, if there is one.
func (t *Timer) Cancel(at time.Time) {
	t.step.act()
	t.queue.Cancel(at.UnixMilli(), t.step.key)
}

// Watermark returns the step's event time: no record at or before it is expected any more.
func (op *KeyedOp[K, U]) Watermark() time.Time {
	const limit = 1 << 60 // leaves room to add and subtract durations
	return time.UnixMilli(min(max(op.store.watermark, -limit), limit)).UTC()
}

// Now returns the wall clock as the task last read it. Tests can move it.
func (s *scope) Now() time.Time { return time.UnixMilli(s.task.now).UTC() }

// A queue holds the timers of one kind.
type queue struct {
	*state.Timers
	clock Clock
	// cleanup marks the expiry of state, which yields to timers that may still read it.
	cleanup bool
	fire    func(at int64, key string)
}

func (s *stepState) newQueue(name string, clock Clock, fire func(int64, string)) *queue {
	s.record(name, "timer on "+clock.String(), codecs.Shape{})
	if s.task.probing && clock == EventTime {
		s.node.needsTime = true
	}
	q := &queue{Timers: state.NewTimers(s.space, name), clock: clock, fire: fire}
	s.queues = append(s.queues, q)
	return q
}

// timeOn reads a clock for the record or timer at hand.
func (s *stepState) timeOn(clock Clock) int64 {
	if clock == WallClock {
		return s.task.now
	}
	return s.task.current.eventTime
}

// earliest returns the queue with the next timer on a clock, and that timer's time.
func (s *stepState) earliest(clock Clock) (first *queue, at int64) {
	at = state.Never
	for _, q := range s.queues {
		if q.clock == clock {
			if next := q.Next(); next < at || next == at && first != nil && first.cleanup {
				first, at = q, next
			}
		}
	}
	return first, at
}

// fireDue fires up to limit timers, and reports whether that was all that are due.
func (s *stepState) fireDue(limit int) bool {
	wall := s.task.now
	if s.watermark == progress.End {
		wall = progress.End
	}
	for range limit {
		q, at := s.earliest(EventTime)
		if q == nil || at > s.watermark {
			if q, at = s.earliest(WallClock); q == nil || at > wall {
				return true
			}
		}
		s.fired = true
		q.fire(at, q.Pop())
	}
	return false
}

func (s *stepState) callTimer(clock Clock, at int64, key string, fire func(time.Time) error) {
	t := s.task
	// Retention goes by the Kafka timestamp, so it follows a timer only on Kafka's own clock.
	timestamp, eventTime := max(0, min(at, t.now)), at
	if clock == EventTime && t.plan.ownClock[s.node] {
		timestamp = t.now
	}
	if clock == WallClock && s.watermark != progress.Start && s.watermark != progress.End {
		eventTime = s.watermark + 1
	}
	s.key, s.firing = key, true
	s.keyBytes = append(s.keyBytes[:0], key...)
	for attempt := 1; ; attempt++ {
		t.begin(&wire.Record{Partition: int32(t.index), Timestamp: timestamp, Key: s.keyBytes, Value: []byte{}}, eventTime)
		s.begin(false)
		err := fire(time.UnixMilli(at).UTC())
		if err == nil {
			break
		}
		if IsRetry(err) {
			err = s.verdict(err)
		}
		if !t.retries(err, attempt) {
			t.deadLetter(s.node, t.rawLetter(false, wire.Omitted), Rejected, err)
			break
		}
	}
	s.firing = false
}
