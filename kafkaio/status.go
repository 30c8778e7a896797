package kafkaio

import "time"

// A Status is an instance at one moment. It holds no keys, payloads or secrets.
type Status struct {
	Instance string
	// NotReady says why the instance is not processing, and is empty when it is.
	NotReady string
	// JobTasks is the number of tasks in the whole job. Tasks has this instance's, in order.
	JobTasks int
	Tasks    []TaskStatus
	// Counts are of committed work since the process began, in the order of the plan's Counters.
	Counts []int64
	// Commits and Aborts count transactions. CommitTime is the total time that the commits took.
	Commits, Aborts int64
	CommitTime      time.Duration
	// DiskBytes is the size of the state directory's store.
	DiskBytes int64
	// Done and Total are offsets of the whole job's run to the end. Total is 0 without UntilEnd.
	Done, Total int64
}

// A TaskStatus is one task of an instance.
type TaskStatus struct {
	Index int
	Phase Phase
	// Restored and ToRestore are changelog offsets, while the task is restoring.
	Restored, ToRestore int64
	// Lag has, by source or keyed step, the offsets of its input or shuffle that are still to read.
	Lag map[string]int64
	// Watermarks has the event time of each keyed step that has one yet.
	Watermarks map[string]time.Time
	// StateBytes estimates the memory that its state takes.
	StateBytes int
}

// A Phase is what a task is doing.
type Phase string

// The phases.
const (
	Restoring Phase = "restoring"
	// Loading means that some of its sources wait for one that is loaded first.
	Loading Phase = "loading"
	Running Phase = "running"
	// Retrying means that a function or codec has asked for a retry.
	Retrying Phase = "retrying"
)
