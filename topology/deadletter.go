package topology

import (
	"errors"
	"fmt"
	"strings"

	"github.com/braid/braid/topology/wire"
)

// maxReason bounds a dead letter's reason, so that the letter always fits.
const maxReason = 2000

// retries waits and returns true if the error asks for a retry, returns false if it rejects the
// record, and otherwise stops the task.
func (t *Task) retries(err error, attempt int) bool {
	switch {
	case IsRetry(err):
		t.check(t.host.Backoff(t.failure(err), attempt))
		return true
	case !IsReject(err) || t.ctx.Err() != nil: // a call that was cut short says nothing of the record
		t.fail(err)
	}
	return false
}

// attempt runs f until it works, or makes a dead letter of the source's bytes.
func (t *Task) attempt(at *node, right bool, cause Count, f func() error) bool {
	for attempt := 1; ; attempt++ {
		err := f()
		if err == nil {
			return true
		}
		if !t.retries(err, attempt) {
			t.deadLetter(at, t.rawLetter(right, wire.AsOriginal), cause, err)
			return false
		}
	}
}

func (t *Task) rawLetter(right bool, encoding wire.Encoding) *wire.Letter {
	return &wire.Letter{Entry: wire.Entry{Record: t.current.Record, EventTime: t.current.eventTime, Right: right}, Encoding: encoding}
}

func (t *Task) deadLetter(at *node, l *wire.Letter, cause Count, reason error) {
	if errors.Is(reason, ErrLate) {
		cause = Late
	} else {
		t.failed = true
	}
	if l.Broadcast = t.plan.broadcasts(at, l.Right); l.Broadcast && t.index != 0 {
		return // every task meets this record, and one letter is enough
	}
	l.Step, l.Cause, l.Reason = at.name, cause.String(), reason.Error()
	if at.positional {
		l.Graph = t.plan.shape
	}
	if len(l.Reason) > maxReason {
		l.Reason = strings.ToValidUTF8(l.Reason[:maxReason], "")
	}
	*t.counterOf(at, cause)++
	err := t.host.DeadLetter(l)
	if IsReject(err) {
		l.Key, l.Value, l.Headers, l.Encoding = nil, nil, nil, wire.Omitted
		err = t.host.DeadLetter(l)
	}
	t.check(err)
}

// Replay sends a dead letter in again at the step that rejected it.
func (t *Task) Replay(l *wire.Letter) (err error) {
	defer t.catch(&err)
	n := t.plan.nodes[l.Step]
	switch {
	case n == nil || l.Encoding == wire.Omitted:
		l.Reason = fmt.Sprintf("the letter has no value, or the job has no step %q to replay it at", l.Step)
	case n.positional && l.Graph != t.plan.shape:
		l.Reason = fmt.Sprintf("the job's steps have changed, so %q may be another one now; give that name to the step that is meant", l.Step)
	default:
		t.entrance(n, l.Right).enterWith(&l.Entry, l.Encoding)
		return nil
	}
	if l.Broadcast && t.index != 0 {
		return nil
	}
	return t.host.DeadLetter(l)
}
