package window

import (
	"fmt"
	"time"

	tp "github.com/braid/braid/topology"
)

// An Interval says which records of a join meet: those where the right one's time less the left
// one's is from Lower to Upper, both included.
type Interval struct{ Lower, Upper time.Duration }

// Within is the interval of records that are at most d apart, in either order.
func Within(d time.Duration) Interval { return Interval{-d, d} }

// Check says what is wrong with the interval, if anything. Planning a graph calls it.
func (i Interval) Check() error {
	if i.Lower > i.Upper {
		return fmt.Errorf("the interval's lower bound, %v, is above its upper bound, %v", i.Lower, i.Upper)
	}
	return wholeMilliseconds(i.Lower, i.Upper)
}

// Join emits a value for each pair of records with equal keys whose times lie within the interval.
// It has the key, headers and timestamp of the record that came second, and the later event time.
// Reading [Joined.UnmatchedLeft] or [Joined.UnmatchedRight] makes the join an outer one.
func Join[K tp.Key, A, B, U any](
	left tp.Keyed[K, A], right tp.Keyed[K, B], name string, interval Interval, join func(A, B) U,
) Joined[A, B, U] {
	return ProcessJoin(left, right, name, interval, func(op *tp.KeyedOp[K, U]) Pairing[A, B] {
		return Pairing[A, B]{Pair: func(a A, b B) error {
			op.Emit(join(a, b))
			return nil
		}}
	})
}

// A Pairing is what a join does with its pairs, and how it stores the values that wait.
type Pairing[A, B any] struct {
	// Pair emits through the op, to any of its outputs. A record may be part of many pairs, and cannot
	// be rejected once one has been emitted: leave work that may fail for one pair to the next step.
	Pair func(A, B) error
	// Left and Right are options for each side's state: see [tp.StoredAs].
	Left, Right []tp.StateOption
	// CopyLeft and CopyRight, if set, give the value to keep: see [tp.SourceStream.Reusing].
	CopyLeft  func(A) A
	CopyRight func(B) B
}

// ProcessJoin is [Join] with a setup function, which has the step's op.
func ProcessJoin[K tp.Key, A, B, U any](
	left tp.Keyed[K, A], right tp.Keyed[K, B], name string, interval Interval, setup func(*tp.KeyedOp[K, U]) Pairing[A, B],
) Joined[A, B, U] {
	j := Joined[A, B, U]{left: newSideTags[A]("left"), right: newSideTags[B]("right")}
	j.Outputs = tp.KeyedCoProcess(tp.ConnectKeyed(left, right), name, func(op *tp.KeyedOp[K, U]) (func(A) error, func(B) error) {
		op.Require(interval.Check())
		pairing := setup(op)
		lower, upper := interval.Lower.Milliseconds(), interval.Upper.Milliseconds()
		lefts := newBuffer(op, j.left, lower, upper, pairing.Left)
		rights := newBuffer(op, j.right, -upper, -lower, pairing.Right)
		lefts.copy, rights.copy = pairing.CopyLeft, pairing.CopyRight
		return meeting(lefts, rights, pairing.Pair), meeting(rights, lefts, func(b B, a A) error { return pairing.Pair(a, b) })
	})
	j.As("join")
	return j
}

// Joined is the stream of a join's pairs.
type Joined[A, B, U any] struct {
	tp.Outputs[U]
	left  sideTags[A]
	right sideTags[B]
}

type sideTags[T any] struct {
	name            string
	unmatched, late *tp.Tag[T]
}

func newSideTags[T any](side string) sideTags[T] {
	return sideTags[T]{side, tp.NewTag[T]("unmatched_" + side), tp.NewTag[T]("late_" + side)}
}

// UnmatchedLeft returns each left record that met no other, once none can come. It keeps its key,
// headers and timestamp, and its event time is the end of its wait.
func (j Joined[A, B, U]) UnmatchedLeft() tp.Stream[A] { return j.left.unmatched.From(j) }

// UnmatchedRight is [Joined.UnmatchedLeft] for the right side.
func (j Joined[A, B, U]) UnmatchedRight() tp.Stream[B] { return j.right.unmatched.From(j) }

// LateLeft returns the left records whose time was behind the watermark.
func (j Joined[A, B, U]) LateLeft() tp.Stream[A] { return j.left.late.From(j) }

// LateRight is [Joined.LateLeft] for the right side.
func (j Joined[A, B, U]) LateRight() tp.Stream[B] { return j.right.late.From(j) }
