package topology

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/braid/braid/topology/progress"
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// CheckTopicName returns an error if Kafka would refuse the name.
func CheckTopicName(name string) error {
	if !topicName.MatchString(name) || name == "." || name == ".." {
		return Rejectf("a topic's name must be 1 to 249 letters, digits, dots, underscores and hyphens")
	}
	return nil
}

// nameSteps names the steps that the job did not, after their topic or kind.
func (g *Graph) nameSteps() {
	names := g.plan.nodes
	for _, n := range g.nodes {
		if n.stateful() && CheckTopicName(n.name) != nil {
			g.problemf("a step with state needs a name that can be part of a topic's, and %q cannot", n.name)
		}
		if names[n.name] != nil {
			g.problemf("two steps are named %q", n.name)
		}
		if n.name != "" {
			names[n.name] = n
		}
	}
	seen := map[string]int{}
	for _, n := range g.nodes {
		base := n.topic
		if base == "" {
			base = n.kind
		}
		for n.name == "" {
			name := base
			if seen[base]++; seen[base] > 1 {
				name = fmt.Sprintf("%s-%d", base, seen[base])
			}
			if names[name] == nil {
				n.name, names[name], n.positional = name, n, n.topic == "" || name != base
			}
		}
	}
}

func (g *Graph) checkTopics() {
	if len(g.plan.Origins) == 0 {
		g.problemf("the job has no source")
	}
	read := map[string]bool{}
	for _, o := range g.plan.Origins {
		if read[o.node.topic] {
			g.problemf("two sources read %q; read it once and use that stream twice", o.node.topic)
		}
		read[o.node.topic] = true
	}
	for _, n := range g.nodes {
		isSink := n.source == nil && n.topic != ""
		if err := CheckTopicName(n.topic); err != nil && (isSink || n.source != nil && n.source.Pattern == nil) {
			g.problemf("step %q: %w", n.name, err)
		}
		if isSink && read[n.topic] {
			g.problemf("the job reads and writes %q, so it would feed itself", n.topic)
		}
		if isSink && !slices.Contains(g.plan.Outputs, n.topic) {
			g.plan.Outputs = append(g.plan.Outputs, n.topic)
		}
	}
}

// traceBroadcasts finds the steps that every task runs on every record.
func (g *Graph) traceBroadcasts() {
	side := g.plan.broadcast
	for _, n := range slices.Backward(g.nodes) {
		for i, in := range n.inputs {
			side[in.node] = side[in.node] || g.plan.broadcasts(n, i == 1)
		}
		if side[n] && n.stateful() {
			g.problemf("step %q has state, so it cannot be part of a broadcast side", n.name)
		}
		if n.source != nil {
			n.source.Broadcast = side[n]
		}
	}
	for _, n := range g.nodes {
		for i, in := range n.inputs {
			if side[in.node] && !g.plan.broadcasts(n, i == 1) {
				g.problemf("step %q reads %s, which is broadcast, so every task would repeat its output", n.name, in)
			}
		}
	}
}

// An ancestry is what lies upstream of a step's output.
type ancestry struct {
	sources map[*node]bool // however far
	nearest map[*node]bool // the sources and keyed steps that no other shuffle stands behind
}

// traceSources works out, from what feeds each step, its event time and which sources wait for which.
func (g *Graph) traceSources() {
	ancestries, keyed := map[*node]ancestry{}, map[*node]*progress.Step{}
	for _, n := range g.nodes {
		a := ancestry{map[*node]bool{}, map[*node]bool{}}
		for _, in := range n.inputs {
			maps.Copy(a.sources, ancestries[in.node].sources)
			maps.Copy(a.nearest, ancestries[in.node].nearest)
		}
		if len(n.inputs) > 1 {
			orderLoading(a.sources)
		}
		if n.keyed {
			keyed[n] = g.keyedStep(n, a, keyed)
			g.plan.Keyed = append(g.plan.Keyed, keyed[n])
		}
		if n.source != nil {
			a.sources[n] = true
		}
		if n.source != nil || n.keyed {
			a.nearest = map[*node]bool{n: true}
		}
		ancestries[n] = a
	}
}

func (o *Origin) loadsFirst() bool {
	if o.loadFirst == nil {
		return o.Broadcast
	}
	return *o.loadFirst
}

func orderLoading(meeting map[*node]bool) {
	for _, first := range slices.SortedFunc(maps.Keys(meeting), byID) {
		if !first.source.loadsFirst() {
			continue
		}
		for other := range meeting {
			if o := other.source; !o.loadsFirst() && !slices.Contains(o.WaitsFor, first.source) {
				o.WaitsFor = append(o.WaitsFor, first.source)
			}
		}
	}
}

func (g *Graph) keyedStep(n *node, a ancestry, keyed map[*node]*progress.Step) *progress.Step {
	step := &progress.Step{Name: n.name, Reads: map[string]bool{}}
	for _, feeder := range slices.SortedFunc(maps.Keys(a.nearest), byID) {
		if feeder.keyed {
			step.Upstream, feeder.feedsShuffle = append(step.Upstream, keyed[feeder]), true
		} else {
			step.Sources = append(step.Sources, &feeder.source.Source)
		}
	}
	for _, o := range g.plan.Origins {
		if a.sources[o.node] {
			step.Reads[o.Name], step.Timed = true, step.Timed || o.Timed
			g.plan.ownClock[n] = g.plan.ownClock[n] || o.ownClock
		}
	}
	for _, o := range g.plan.Origins {
		// A table that is loaded first or broadcast need not hold time back.
		excused := step.Timed && (o.Broadcast || o.loadsFirst())
		if n.needsTime && step.Reads[o.Name] && !o.Timed && !excused {
			g.problemf("step %q goes by event time, so source %q must state its event time, with its disorder and quiet bounds", n.name, o.Name)
		}
	}
	return step
}
