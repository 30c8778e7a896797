package topology

import (
	"fmt"
	"slices"
	"strings"
)

// Branches is a stream whose records have labels. A record that no selection takes is counted as dropped.
type Branches[L comparable, T any] struct {
	node       *node
	from       *port[T]
	selections []selection[L, T]
	rest       *port[T]
}

type selection[L comparable, T any] struct {
	labels []L
	port   *port[T]
}

// Split gives each record one label.
func Split[T any, L comparable](in Input[T], label func(T) L) *Branches[L, T] {
	return split(in, true, func(_ *Task, v T, labels []L) []L { return append(labels, label(v)) })
}

// SplitMany gives each record any number of labels.
func SplitMany[T any, L comparable](in Input[T], label func(T) []L) *Branches[L, T] {
	return split(in, true, func(_ *Task, v T, labels []L) []L { return append(labels, label(v)...) })
}

// SplitRecords is [Split] by key, headers or topic, so it judges tombstones too.
func SplitRecords[T any, L comparable](in Input[T], label func(Record) L) *Branches[L, T] {
	return split(in, false, func(t *Task, _ T, labels []L) []L { return append(labels, label(Record{t})) })
}

func split[T any, L comparable](input Input[T], needsValue bool, label func(*Task, T, []L) []L) *Branches[L, T] {
	from := input.stream().port
	b := &Branches[L, T]{node: from.node.graph.add("split", ""), from: from}
	from.feed(b.node, func(in *inlet[T]) func(T) {
		outs := make([]*outlet[T], len(b.selections))
		for i, s := range b.selections {
			outs[i] = s.port.open(in.task)
		}
		dropped := in.task.counterOf(b.node, Dropped)
		rest := func(T) { *dropped++ }
		if b.rest != nil {
			rest = b.rest.open(in.task).emit
		}
		var labels []L
		return func(v T) {
			everywhere, taken := needsValue && in.task.current.tombstone, false
			if in.enter(); !everywhere {
				labels = label(in.task, v, labels[:0])
			}
			for i, out := range outs {
				if everywhere || overlap(labels, b.selections[i].labels) {
					taken = true
					out.emit(v)
				}
			}
			if !taken || everywhere && b.rest != nil {
				rest(v)
			}
		}
	})
	return b
}

func overlap[L comparable](a, b []L) bool {
	for _, label := range a {
		if slices.Contains(b, label) {
			return true
		}
	}
	return false
}

// Named names the split, for graphs, metrics and dead letters.
func (b *Branches[L, T]) Named(name string) *Branches[L, T] {
	b.node.name = name
	return b
}

// Select returns the records that have any of the labels, each once.
func (b *Branches[L, T]) Select(label L, more ...L) Stream[T] {
	labels := append([]L{label}, more...)
	for _, s := range b.selections {
		if slices.Equal(s.labels, labels) {
			return Stream[T]{s.port}
		}
	}
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = fmt.Sprint(label)
	}
	p := passPort(b.node, strings.Join(names, "+"), b.from)
	b.selections = append(b.selections, selection[L, T]{labels, p})
	return Stream[T]{p}
}

// Otherwise returns the records that no [Branches.Select] takes.
func (b *Branches[L, T]) Otherwise() Stream[T] {
	if b.rest == nil {
		b.rest = passPort(b.node, "otherwise", b.from)
	}
	return Stream[T]{b.rest}
}
