package topology

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/progress"
)

// A Plan is a graph that has been checked, as those who run or draw it see it.
type Plan struct {
	// Steps has each step after its inputs.
	Steps   []Step
	Origins []*Origin
	// Outputs are the topics that sinks name.
	Outputs []string
	// Keyed has the steps with a shuffle, upstream first.
	Keyed    []*progress.Step
	Counters []Counter
	// Warnings tell of records that would be dropped unseen.
	Warnings []string

	nodes     map[string]*node
	shape     string         // a hash of the steps and edges
	broadcast map[*node]bool // the steps of broadcast sides
	ownClock  map[*node]bool // the steps whose event time is not the Kafka timestamp
}

// A Step is one step of a plan.
type Step struct {
	Name, Kind string
	// Topic is a source's topic or pattern, or a sink's topic unless that is computed.
	Topic  string
	Inputs []Edge
	// Stateful steps have a changelog, which holds States.
	Stateful bool
	States   map[string]StoredState
}

// An Edge names an output of a step. The main one has no branch name.
type Edge struct{ Step, Branch string }

// A StoredState describes what a step stores under one name.
type StoredState struct {
	Kind  string       `json:"kind"`
	Shape codecs.Shape `json:"shape"`
}

// An Origin is a source of a plan.
type Origin struct {
	progress.Source
	// It reads Topic, or else what Pattern matches.
	Topic   string
	Pattern *regexp.Regexp
	// WaitsFor has the sources that are loaded before this one is read.
	WaitsFor []*Origin

	node      *node
	codec     any
	loadFirst *bool
	ownClock  bool
}

// Plan checks the graph, which must not change afterwards, and returns all its mistakes together.
func (g *Graph) Plan() (*Plan, error) {
	if g.plan == nil {
		g.plan = &Plan{nodes: map[string]*node{}, broadcast: map[*node]bool{}, ownClock: map[*node]bool{}}
		g.nameSteps()
		g.probe()
		g.checkTopics()
		g.traceBroadcasts()
		g.traceSources()
		g.describe()
	}
	if err := errors.Join(g.problems...); err != nil {
		return nil, err
	}
	return g.plan, nil
}

// OriginOf returns the source that reads a topic, or nil. One that names it wins over a pattern.
func (p *Plan) OriginOf(topic string) *Origin {
	var matching *Origin
	for _, o := range p.Origins {
		if o.Topic == topic && o.Pattern == nil {
			return o
		}
		if matching == nil && o.Pattern != nil && o.Pattern.MatchString(topic) && !slices.Contains(p.Outputs, topic) {
			matching = o
		}
	}
	return matching
}

// CheckNotInput rejects a record whose sink has chosen a topic that the job reads.
func (p *Plan) CheckNotInput(topic string) error {
	if p.OriginOf(topic) != nil {
		return Rejectf("the job reads the topic that was chosen, so it would feed itself")
	}
	return nil
}

func (p *Plan) broadcasts(n *node, right bool) bool { return p.broadcast[n] || n.broadcast && right }

// probe runs the setup functions, to learn what they declare.
func (g *Graph) probe() {
	for _, n := range g.nodes {
		g.plan.Steps = append(g.plan.Steps, Step{Name: n.name})
		if n.source != nil {
			n.source.Name = n.name
			g.plan.Origins = append(g.plan.Origins, n.source)
		}
	}
	t := g.plan.newTask(context.Background(), idleHost{}, TaskOptions{Tasks: 1})
	t.probing = true
	if err := t.build(); err != nil {
		g.problems = append(g.problems, err)
		return
	}
	for _, n := range g.nodes {
		for _, b := range n.sides {
			if b.unused = !t.bound[b]; b.unused && len(b.readers) > 0 {
				g.problemf("step %q never binds the tag %q, so that side output would be empty", n.name, b.name)
			}
		}
	}
}

func (g *Graph) describe() {
	shape := fnv.New64a()
	defer func() { g.plan.shape = hex.EncodeToString(shape.Sum(nil)) }()
	for _, n := range g.nodes {
		step := Step{Name: n.name, Kind: n.kind, Topic: n.topic, Stateful: n.stateful(), States: n.states}
		for _, b := range n.inputs {
			step.Inputs = append(step.Inputs, Edge{b.node.name, b.name})
		}
		g.plan.Steps[n.id] = step
		_, _ = fmt.Fprintln(shape, step.Name, step.Kind, step.Inputs) // a hash takes any bytes
		g.plan.numberCounters(n)
		for _, check := range n.checks {
			if err := check(); err != nil {
				g.problemf("step %q: %w", n.name, err)
			}
		}
		for _, b := range n.branches {
			if len(b.readers) == 0 && !b.discarded && !b.unused {
				g.plan.Warnings = append(g.plan.Warnings, fmt.Sprintf("nothing reads %s, so its records are dropped", b))
			}
		}
	}
}
