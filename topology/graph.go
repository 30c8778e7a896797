package topology

import (
	"fmt"
	"slices"
	"sync"
)

// A Graph is a job under construction. Its zero value is empty. Mistakes in building it are
// reported together by [Graph.Plan].
type Graph struct {
	nodes    []*node // each after its inputs
	problems []error
	plan     *Plan
}

// A node is one step.
type node struct {
	graph      *Graph
	id         int
	name, kind string
	// positional says that its name, such as map-2, may be another step's once the job is edited.
	positional bool
	inputs     []*branch
	branches   []*branch // the main output first, if there is one
	// entrances bind the step's inputs to a task. They are what a shuffle or a replay enters by.
	entrances []func(*Task) entrance
	// checks run when the graph is planned, as they need the whole of it.
	checks []func() error

	source *Origin
	topic  string // of a source or a sink
	// keyed steps own a shuffle. Only they and broadcast steps have state.
	keyed, broadcast bool
	feedsShuffle     bool // a keyed step has another downstream
	// What the setup function declared.
	states    map[string]StoredState
	needsTime bool
	sides     map[tag]*branch

	counters int       // where its counters begin
	parcels  sync.Pool // of a keyed step
}

// A branch is one output of a step.
type branch struct {
	node *node
	name string // empty for the main one
	// remade says that a function may have changed the value since the source decoded it.
	remade    bool
	readers   []*node
	discarded bool
	unused    bool // a side output that the step never binds
	counter   int
	typed     any // the *port[T] that it is part of
}

func (g *Graph) add(kind, name string) *node {
	n := &node{graph: g, id: len(g.nodes), kind: kind, name: name}
	g.nodes = append(g.nodes, n)
	return n
}

func (g *Graph) problemf(format string, args ...any) {
	g.problems = append(g.problems, fmt.Errorf(format, args...))
}

func byID(a, b *node) int { return a.id - b.id }

func (n *node) stateful() bool { return n.keyed || n.broadcast }

func (n *node) inputRemade() bool {
	return slices.ContainsFunc(n.inputs, func(b *branch) bool { return b.remade })
}

// exclusive reports whether the branch's one reader is all that ever sees its values.
func (b *branch) exclusive() bool {
	return !b.remade && len(b.readers) == 1 && len(b.node.branches) == 1 &&
		!slices.ContainsFunc(b.node.inputs, func(in *branch) bool { return !in.exclusive() })
}

func (b *branch) String() string {
	if b.name == "" {
		return b.node.name
	}
	return b.node.name + "." + b.name
}
