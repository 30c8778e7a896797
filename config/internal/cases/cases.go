// Package cases runs the test cases of a job file on the test driver.
package cases

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/braid/braid/config/internal/compile"
	"github.com/braid/braid/config/internal/suggest"
	"github.com/braid/braid/config/internal/syntax"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
	"github.com/braid/braid/topology/wire"
)

// Check notes the mistakes in a file's test cases that show without running them.
func Check(tests syntax.Named[syntax.List[syntax.Move]], problems *syntax.Problems) {
	for _, test := range tests {
		checks := false
		for _, move := range test.Value {
			checks = checks || move.Broken || len(move.Expect) > 0 || move.DeadLetters != nil
			if move.Advance.Duration(problems) < 0 {
				problems.Add(move.Advance.Position, "the clock cannot go back", "")
			}
		}
		if !checks {
			problems.Add(test.Name.Position, "this test expects nothing", "add 'expect' or 'dead_letters'")
		}
	}
}

type run struct {
	job    *compile.Job
	plan   *topology.Plan
	driver *topologytest.Driver
}

// Run runs one test case, and returns how it failed.
func Run(job *compile.Job, moves []syntax.Move, options topologytest.Options) error {
	r := run{job: job}
	var err error
	if r.plan, err = job.Graph.Plan(); err != nil {
		return err
	}
	if r.driver, err = topologytest.New(job.Graph, options); err != nil {
		return err
	}
	var failures []error
	for _, move := range moves {
		if err := r.act(move); err != nil {
			return errors.Join(append(failures, err)...)
		}
		for _, expected := range move.Expect {
			failures = append(failures, r.expect(expected.Name, expected.Value))
		}
		if move.DeadLetters != nil {
			failures = append(failures, onLine(move.Position, r.expectLetters(move.DeadLetters)))
		}
	}
	return errors.Join(append(failures, r.expectLetters(nil))...)
}

func onLine(at syntax.Position, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", at.Line, err)
}

func (r *run) act(move syntax.Move) error {
	for _, input := range move.Send {
		if err := r.send(input.Name, input.Value); err != nil {
			return err
		}
	}
	err := r.driver.Advance(move.Advance.Duration(new(syntax.Problems)))
	if err == nil && move.Restart.Value {
		err = r.driver.Restart()
	}
	if err == nil && move.Drain.Value {
		err = r.driver.Drain()
	}
	return onLine(move.Position, err)
}

func (r *run) send(topic syntax.Text, records []syntax.Tree) error {
	origin := r.plan.OriginOf(topic.Value)
	if origin == nil {
		var topics []string
		for _, o := range r.plan.Origins {
			if o.Pattern == nil {
				topics = append(topics, o.Topic)
			}
		}
		return onLine(topic.Position, unknownTopic("read", topic.Value, topics))
	}
	for _, tree := range records {
		message, err := readRecord(tree).message(r.job.Sources[origin.Name])
		if err == nil {
			err = r.driver.Send(topic.Value, message)
		}
		if err != nil {
			return onLine(tree.Position, err)
		}
	}
	return nil
}

func unknownTopic(verb, topic string, topics []string) error {
	return errors.New(strings.TrimSuffix(fmt.Sprintf("the job does not %s the topic %q; %s", verb, topic, suggest.For(topic, topics)), "; "))
}

// sinkOf finds the formats of the sink that names a topic, or else of one that computes its topics.
func (r *run) sinkOf(topic string) (formats compile.Formats, found bool) {
	for _, step := range r.plan.Steps {
		if sink, isSink := r.job.Sinks[step.Name]; isSink && step.Topic == topic {
			return sink, true
		} else if isSink && step.Topic == "" {
			formats, found = sink, true
		}
	}
	return formats, found
}

func (r *run) expect(topic syntax.Text, trees []syntax.Tree) error {
	formats, found := r.sinkOf(topic.Value)
	if !found {
		return onLine(topic.Position, unknownTopic("write", topic.Value, r.plan.Outputs))
	}
	expected := make([]record, len(trees))
	for i, tree := range trees {
		if expected[i] = readRecord(tree); expected[i].err != nil {
			return onLine(tree.Position, expected[i].err)
		}
	}
	// A record that says more picks first, so that one that says less cannot take its match.
	slices.SortStableFunc(expected, func(a, b record) int { return len(b.parts) - len(a.parts) })
	var lines []string
	actual := r.driver.Read(topic.Value)
	taken, waiting := make([]bool, len(actual)), map[string][]int{}
	for i, m := range actual {
		bucket := bucketOf(m.Value)
		waiting[bucket] = append(waiting[bucket], i)
	}
	for _, want := range expected {
		sent, _ := want.message(formats) // one that cannot be encoded matches nothing
		bucket := bucketOf(sent.Value)
		if at := slices.IndexFunc(waiting[bucket], func(i int) bool { return want.matches(actual[i], formats) }); at >= 0 {
			taken[waiting[bucket][at]] = true
			waiting[bucket] = slices.Delete(waiting[bucket], at, at+1)
		} else {
			lines = append(lines, "  missing:    "+want.String())
		}
	}
	shapes := slices.CompactFunc(expected, func(a, b record) bool { return slices.Equal(a.parts.Names(), b.parts.Names()) })
	for i, m := range actual {
		if !taken[i] {
			lines = append(lines, "  unexpected: "+describe(m, shapes))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return onLine(topic.Position, fmt.Errorf("%s differs\n%s", topic.Value, strings.Join(lines, "\n")))
}

func (r *run) expectLetters(expected []syntax.DeadLetter) error {
	var lines []string
	actual := r.driver.DeadLetters()
	for _, want := range expected {
		if i := slices.IndexFunc(actual, func(l *wire.Letter) bool {
			return l.Step == want.Step.Value && strings.Contains(l.Reason, want.Reason.Value)
		}); i >= 0 {
			actual = slices.Delete(actual, i, i+1)
		} else {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  missing:    %s: %s", want.Step.Value, want.Reason.Value), ": "))
		}
	}
	for _, l := range actual {
		lines = append(lines, fmt.Sprintf("  unexpected: %s: %s", l.Step, l.Reason))
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("the dead letters differ\n%s", strings.Join(lines, "\n"))
}
