package monitor

import (
	"time"

	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

// A reading is a status, summed over the instance's tasks and arranged by name.
type reading struct {
	kafkaio.Status
	counts map[topology.Counter]int64
	// totals are the counts of all steps together.
	totals map[topology.Count]int64
	// lag and watermarks are by step. A step's watermark is that of its slowest task.
	lag                 map[string]int64
	watermarks          map[string]time.Time
	totalLag            int64
	restored, toRestore int64
	stateBytes          int
}

func (m *Monitor) read() reading {
	r := reading{
		Status: m.job.Status(), counts: map[topology.Counter]int64{}, totals: map[topology.Count]int64{},
		lag: map[string]int64{}, watermarks: map[string]time.Time{},
	}
	for i, n := range r.Counts {
		counter := m.job.Plan.Counters[i]
		r.counts[counter] += n
		r.totals[counter.Kind] += n
	}
	for _, task := range r.Tasks {
		for step, lag := range task.Lag {
			r.lag[step] += lag
			r.totalLag += lag
		}
		for step, mark := range task.Watermarks {
			if least, ok := r.watermarks[step]; !ok || mark.Before(least) {
				r.watermarks[step] = mark
			}
		}
		if task.Phase == kafkaio.Restoring {
			r.restored += task.Restored
			r.toRestore += task.ToRestore
		}
		r.stateBytes += task.StateBytes
	}
	return r
}

// sent returns the records that went along an edge.
func (r reading) sent(edge topology.Edge) int64 {
	return r.counts[topology.Counter{Step: edge.Step, Kind: topology.Emitted, Branch: edge.Branch}]
}

// received returns the records that a source read, or that were sent to any other step.
func (r reading) received(step topology.Step) int64 {
	n := r.counts[topology.Counter{Step: step.Name, Kind: topology.Read}]
	for _, edge := range step.Inputs {
		n += r.sent(edge)
	}
	return n
}
