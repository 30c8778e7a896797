package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/braid/braid/topology/progress"
)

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

// Status returns the instance's status. It may be called at any time, from any goroutine.
func (s *Service) Status() Status {
	s.summaryMu.Lock()
	status, session := s.summary, s.session
	status.Counts = slices.Clone(status.Counts)
	if time.Since(s.troubleAt) < troubleLingers {
		status.NotReady = "trouble with Kafka: " + s.trouble.Error()
	}
	s.summaryMu.Unlock()
	if session != nil {
		session.describe(&status)
	}
	return status
}

// troubleLingers is longer than the wait between two reports of the same trouble.
const troubleLingers = 7 * time.Second

func (s *Service) update(change func(*Status)) {
	s.summaryMu.Lock()
	defer s.summaryMu.Unlock()
	change(&s.summary)
}

func (s *Service) noteTrouble(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	s.troubleLog.Warn().Err(err).Msg("Trouble with Kafka; trying again")
	s.summaryMu.Lock()
	defer s.summaryMu.Unlock()
	s.trouble, s.troubleAt = err, time.Now()
}

func (s *session) describe(status *Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	status.JobTasks = s.layout.tasks
	status.Done, status.Total = s.follower.done.Load(), s.follower.total.Load()
	if s.store != nil {
		status.DiskBytes = s.store.Size()
	}
	for _, index := range slices.Sorted(maps.Keys(s.workers)) {
		task := *s.workers[index].status.Load()
		if status.Tasks = append(status.Tasks, task); task.Phase == Restoring && status.NotReady == "" {
			status.NotReady = fmt.Sprintf("restoring task %d", index)
		}
	}
}

// report publishes the worker's status.
func (w *worker) report(phase Phase, marks map[string]progress.StepMark) {
	status := &TaskStatus{Index: w.index, Phase: phase, Lag: map[string]int64{}, Watermarks: map[string]time.Time{}, StateBytes: w.task.Weight()}
	for _, f := range w.feeds {
		if f.cursor != nil {
			status.Lag[f.name] += f.cursor.Lag()
		} else if phase == Running {
			status.Phase = Loading
		}
	}
	for step, mark := range marks {
		if mark.Watermark != progress.Start && mark.Watermark != progress.End {
			status.Watermarks[step] = time.UnixMilli(mark.Watermark).UTC()
		}
	}
	w.status.Store(status)
}
