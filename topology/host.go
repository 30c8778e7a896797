package topology

import (
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// MaxInternalRecord is the most bytes that one shuffled record, state entry or dead letter may have.
const MaxInternalRecord = 16 << 20

// A Host is a task's world: Kafka, or the test driver. It copies all bytes that it is lent, and
// must commit all that a task gave it up to a [Task.Flush] together, or none of it.
// An error from [Reject] blames the record at hand; any other stops the task.
type Host interface {
	// Output returns a topic's writer.
	Output(topic string) (Output, error)
	// Shuffle takes a parcel for [Task.Receive] in another task. The parcel is the host's, until it releases it.
	Shuffle(*Parcel) error
	// Changelog returns what takes a step's state changes.
	Changelog(step string) state.Put
	// Store returns a step's state as [Task.Save] last left it.
	Store(step string) state.Store
	DeadLetter(*wire.Letter) error
	// Backoff waits before a call is tried again.
	Backoff(cause error, attempt int) error
}

// An Output takes the records of one topic.
type Output interface {
	Write(*wire.Record, Partitioner) error
}

// idleHost is the world of the task that a graph's check builds, which is given no records.
type idleHost struct{ Host }

func (idleHost) Store(string) state.Store { return new(state.Memory) }
