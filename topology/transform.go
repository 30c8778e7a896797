package topology

import "context"

// Filter keeps the records for which keep returns true.
func (s Stream[T]) Filter(keep func(T) bool) Stream[T] {
	return s.filter(func(t *Task, v T) bool { return t.current.tombstone || keep(v) })
}

// FilterRecords is [Stream.Filter] by key, headers or topic, so it judges tombstones too.
func (s Stream[T]) FilterRecords(keep func(Record) bool) Stream[T] {
	return s.filter(func(t *Task, _ T) bool { return keep(Record{t}) })
}

func (s Stream[T]) filter(keep func(*Task, T) bool) Stream[T] {
	return s.pass("filter", func(in *inlet[T], out *outlet[T]) func(T) {
		return func(v T) {
			if in.enter(); keep(in.task, v) {
				out.emit(v)
			}
		}
	})
}

// pass adds a step that leaves values as they are.
func (s Stream[T]) pass(kind string, bind func(*inlet[T], *outlet[T]) func(T)) Stream[T] {
	n := s.port.node.graph.add(kind, "")
	var out *port[T]
	s.port.feed(n, func(in *inlet[T]) func(T) { return bind(in, out.open(in.task)) })
	out = passPort(n, "", s.port)
	return Stream[T]{out}
}

// WithKey gives each record a key, as text, from its value. A tombstone keeps the key that it has.
// For keys in other formats see [EncodeKey].
func (s Stream[T]) WithKey(key func(T) string) Stream[T] {
	return s.pass("key", func(in *inlet[T], out *outlet[T]) func(T) {
		edit := editor{task: in.task}
		return func(v T) {
			before := in.task.current
			if in.enter(); !before.tombstone {
				edit.SetKey(key(v))
			}
			out.emit(v)
			in.task.current = before
		}
	})
}

// Map turns each value into another.
func Map[T, U any](in Input[T], f func(T) U) Stream[U] {
	from := in.stream().port
	out := newPort[U](from.node.graph.add("map", ""), "")
	mapInto(from, out, f)
	return Stream[U]{out}
}

func mapInto[T, U any](from *port[T], to *port[U], f func(T) U) {
	from.feed(to.node, func(in *inlet[T]) func(T) {
		out := to.open(in.task)
		return func(v T) {
			var mapped U
			if in.enter(); !in.task.current.tombstone {
				mapped = f(v)
			}
			out.emit(mapped)
		}
	})
}

// TryMap is [Map] for a function that may wait or fail. The context ends when the task must stop.
func TryMap[T, U any](in Input[T], f func(context.Context, T) (U, error)) Stream[U] {
	return Process(in, "", func(op *Op[U]) func(T) error {
		return func(v T) error {
			mapped, err := f(op.Context(), v)
			if err == nil {
				op.Emit(mapped)
			}
			return err
		}
	}).As("map")
}

// FlatMap turns each value into any number of others.
func FlatMap[T, U any](in Input[T], f func(value T, emit func(U)) error) Stream[U] {
	return Process(in, "", func(op *Op[U]) func(T) error { return emitting(op, f) }).As("flat-map")
}

func emitting[T, U any](op *Op[U], f func(T, func(U)) error) func(T) error {
	emit := op.Emit
	return func(v T) error { return f(v, emit) }
}

// Union merges streams of one type. Nothing is de-duplicated: a stream that is given twice
// gives each record twice.
func Union[T any](first Input[T], rest ...Input[T]) Stream[T] {
	n := first.stream().port.node.graph.add("union", "")
	var out *port[T]
	for _, input := range append([]Input[T]{first}, rest...) {
		input.stream().port.feed(n, func(in *inlet[T]) func(T) { return out.open(in.task).emit })
	}
	out = passPort(n, "", first.stream().port)
	return Stream[T]{out}
}
