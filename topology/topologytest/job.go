package topologytest

import (
	"slices"
	"time"

	"github.com/braid/braid/topology"
)

// T is the part of [testing.T] that a [Job] uses.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A Job is a [Driver] for Go tests. Any error fails the test, and so does a dead letter that the
// test has not taken by its end.
type Job struct {
	Driver *Driver
	t      T
}

// Start builds a job and starts it with the default options.
func Start(t T, build func(*topology.Graph)) *Job {
	t.Helper()
	return StartWith(t, Options{}, build)
}

// StartWith is [Start] with options.
func StartWith(t T, o Options, build func(*topology.Graph)) *Job {
	t.Helper()
	var g topology.Graph
	build(&g)
	driver, err := New(&g, o)
	j := &Job{driver, t}
	j.must(err)
	t.Cleanup(func() {
		for _, l := range driver.DeadLetters() {
			t.Errorf("unexpected dead letter from step %q: %s", l.Step, l.Reason)
		}
	})
	return j
}

func (j *Job) must(err error) {
	if j.t.Helper(); err != nil {
		j.t.Fatalf("%v", err)
	}
}

// Send processes messages.
func (j *Job) Send(topic string, messages ...Message) {
	j.t.Helper()
	j.must(j.Driver.Send(topic, messages...))
	j.must(j.Driver.Run())
}

// SendText processes messages with these values and no keys.
func (j *Job) SendText(topic string, values ...string) {
	j.t.Helper()
	j.Send(topic, Text(values...)...)
}

// Advance moves the clock.
func (j *Job) Advance(by time.Duration) {
	j.t.Helper()
	j.must(j.Driver.Advance(by))
}

// Drain fires every timer and window that is left.
func (j *Job) Drain() {
	j.t.Helper()
	j.must(j.Driver.Drain())
}

// Restart goes on from the stored state, as after a crash.
func (j *Job) Restart() {
	j.t.Helper()
	j.must(j.Driver.Restart())
}

// Expect checks the values that have reached a topic since it was last read, in order.
func (j *Job) Expect(topic string, values ...string) {
	j.t.Helper()
	j.compare(topic, j.Driver.ReadText(topic), values)
}

// ExpectUnordered is [Job.Expect] in any order, as timers of different tasks have none.
func (j *Job) ExpectUnordered(topic string, values ...string) {
	j.t.Helper()
	j.compare(topic, slices.Sorted(slices.Values(j.Driver.ReadText(topic))), slices.Sorted(slices.Values(values)))
}

// ExpectKeyed is [Job.Expect] for records written as "key=value". Null is written as "null".
func (j *Job) ExpectKeyed(topic string, records ...string) {
	j.t.Helper()
	var got []string
	for _, m := range j.Driver.Read(topic) {
		got = append(got, textOrNull(m.Key)+"="+textOrNull(m.Value))
	}
	j.compare(topic, got, records)
}

// ExpectDeadLetters takes the dead letters so far, and checks them as "step: cause", in order.
func (j *Job) ExpectDeadLetters(letters ...string) {
	j.t.Helper()
	var got []string
	for _, l := range j.Driver.DeadLetters() {
		got = append(got, l.Step+": "+l.Cause)
	}
	j.compare("the dead letters", got, letters)
}

func (j *Job) compare(what string, got, want []string) {
	if j.t.Helper(); !slices.Equal(got, want) {
		j.t.Errorf("%s:\n got %#q\nwant %#q", what, got, want)
	}
}

func textOrNull(b []byte) string {
	if b == nil {
		return "null"
	}
	return string(b)
}
