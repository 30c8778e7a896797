package window

import (
	"errors"

	tp "github.com/braid/braid/topology"
)

// Aggregate folds each key's records into one accumulator for each tumbling or sliding window,
// beginning with the zero value, and emits a result when event time reaches the window's last
// millisecond. The result has that time, and the key as text.
func Aggregate[K tp.Key, T, A, U any](
	in tp.Keyed[K, T], name string, windows Windows, add func(A, T) A, result func(K, Span, A) U,
) Windowed[T, U] {
	return AggregateMerging(in, name, windows, add, nil, result)
}

// AggregateMerging is [Aggregate] for sessions too. A record that bridges two sessions has their
// accumulators merged.
func AggregateMerging[K tp.Key, T, A, U any](
	in tp.Keyed[K, T], name string, windows Windows, add func(A, T) A, merge func(earlier, later A) A, result func(K, Span, A) U,
) Windowed[T, U] {
	return Process(in, name, windows, func(op *tp.KeyedOp[K, U]) Fold[T, A] {
		fold := Fold[T, A]{
			Add: func(acc A, v T) (A, error) { return add(acc, v), nil },
			Result: func(span Span, acc A) error {
				op.Emit(result(op.Key(), span, acc))
				return nil
			},
		}
		if merge != nil {
			fold.Merge = func(earlier, later A) (A, error) { return merge(earlier, later), nil }
		}
		return fold
	})
}

// A Fold is an incremental aggregate whose functions may fail.
//
// Add and Merge run before the step writes anything, so they may reject the record. An accumulator
// that was changed in place stays changed, though: one that is a pointer, map or slice must be copied
// if a later call for the same record may reject it.
type Fold[T, A any] struct {
	// Add gets the zero accumulator with a window's first record.
	Add func(acc A, value T) (A, error)
	// Merge is needed for sessions only.
	Merge func(earlier, later A) (A, error)
	// Result emits through the op, to any of its outputs. With allowed lateness the accumulator lives
	// on, so Result must not change it.
	Result func(span Span, acc A) error
}

// Process is [Aggregate] with a setup function, which has the step's op. The options are for the
// accumulators' state: see [tp.StoredAs].
func Process[K tp.Key, T, A, U any](
	in tp.Keyed[K, T], name string, windows Windows, setup func(*tp.KeyedOp[K, U]) Fold[T, A], options ...tp.StateOption,
) Windowed[T, U] {
	late := tp.NewTag[T]("late")
	out := tp.KeyedProcess(in, name, func(op *tp.KeyedOp[K, U]) func(T) error {
		op.Require(windows.Check())
		p := newPanes(op, windows, setup(op), lateOutput(op, late), options)
		if !windows.sessions {
			return p.addToAligned
		}
		if p.fold.Merge == nil {
			op.Require(errors.New("sessions need a function that merges two accumulators"))
		}
		return p.addToSession
	})
	out.As("window")
	return Windowed[T, U]{out, late}
}

// Windowed is the stream of a window step's results.
type Windowed[T, U any] struct {
	tp.Outputs[U]
	late *tp.Tag[T]
}

// Late returns the records whose windows had all closed.
func (w Windowed[T, U]) Late() tp.Stream[T] { return w.late.From(w) }

// lateOutput returns what takes a step's late records.
func lateOutput[T any](op tp.Scope, tag *tp.Tag[T]) func(T) error {
	if !tag.IsRead(op) {
		return func(T) error { return tp.ErrLate }
	}
	out := tag.Bind(op)
	return func(v T) error {
		out.Emit(v)
		return nil
	}
}
