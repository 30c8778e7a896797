package topology

// Connected is two streams, of any two types, on their way into one step. To share state
// between them, see [ConnectKeyed] and [Broadcast].
type Connected[A, B any] struct {
	left  *port[A]
	right *port[B]
}

// Connect pairs two streams. Each gets a function of its own, and the two never run at once in a task.
func Connect[A, B any](left Input[A], right Input[B]) Connected[A, B] {
	return Connected[A, B]{left.stream().port, right.stream().port}
}

// CoMap maps both streams to one type.
func CoMap[A, B, U any](c Connected[A, B], left func(A) U, right func(B) U) Stream[U] {
	out := newPort[U](c.left.node.graph.add("co-map", ""), "")
	mapInto(c.left, out, left)
	mapInto(c.right, out, right)
	return Stream[U]{out}
}

// CoFlatMap turns each value of either stream into any number of values of one type.
func CoFlatMap[A, B, U any](c Connected[A, B], left func(A, func(U)) error, right func(B, func(U)) error) Stream[U] {
	return CoProcess(c, "", func(op *Op[U]) (func(A) error, func(B) error) {
		return emitting(op, left), emitting(op, right)
	}).As("co-flat-map")
}

// CoProcess is [Process] for two streams.
func CoProcess[A, B, U any](c Connected[A, B], name string, setup func(*Op[U]) (func(A) error, func(B) error)) Outputs[U] {
	step := newProcess(c.left.node.graph.add("co-process", name), setup)
	c.left.feed(step.node, step.left)
	c.right.feed(step.node, step.right)
	return step.outputs()
}

// KeyedConnected is two streams with keys of one type, on their way into one step.
type KeyedConnected[K Key, A, B any] struct {
	left  Keyed[K, A]
	right Keyed[K, B]
}

// ConnectKeyed pairs two keyed streams. Records with equal keys meet in the same state, however
// their topics are partitioned.
func ConnectKeyed[K Key, A, B any](left Keyed[K, A], right Keyed[K, B]) KeyedConnected[K, A, B] {
	return KeyedConnected[K, A, B]{left, right}
}

// KeyedCoProcess is [KeyedProcess] for two streams. Both functions see the same state and timers.
func KeyedCoProcess[K Key, A, B, U any](
	c KeyedConnected[K, A, B], name string, setup func(*KeyedOp[K, U]) (func(A) error, func(B) error),
) Outputs[U] {
	step := newKeyedProcess(c.left.port.node.graph.add("co-process", name), setup)
	c.left.feed(step.node, step.left)
	c.right.feed(step.node, step.right)
	return step.outputs()
}
