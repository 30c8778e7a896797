package monitor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

// A view is all that the page shows. Rates are a second, and times are Unix milliseconds.
type view struct {
	Name, ID, Version  string
	Instance, NotReady string
	UptimeSeconds      int64
	Read, Written      int64
	Commits, Aborts    int64
	// CommitMillis is the mean of the latest commits, or 0 if there were none.
	CommitMillis        float64
	StateBytes          int
	DiskBytes           int64
	Done, Total         int64
	Restored, ToRestore int64
	JobTasks            int
	Tasks               []taskView
	Steps               []stepView
	Edges               []edgeView
	DeadLetters         []letterView
	History             []point
}

type taskView struct {
	Index               int
	Phase               kafkaio.Phase
	Restored, ToRestore int64
	Lag                 int64
	Watermark           int64 `json:",omitempty"`
	StateBytes          int
}

type stepView struct {
	Name, Kind, Topic string
	Stateful          bool
	Received          int64
}

type edgeView struct {
	From, To, Branch string
	Rate             float64
}

type letterView struct {
	Step, Cause string
	Count       int64
}

func (m *Monitor) view(now time.Time) view {
	r := m.read()
	latest, points := m.history.get()
	v := view{
		Name: m.job.Name, ID: m.job.ID, Version: m.job.Version,
		Instance: r.Instance, NotReady: r.NotReady, UptimeSeconds: int64(now.Sub(m.began).Seconds()),
		Read: r.totals[topology.Read], Written: r.totals[topology.Written], Commits: r.Commits, Aborts: r.Aborts,
		StateBytes: r.stateBytes, DiskBytes: r.DiskBytes, Done: r.Done, Total: r.Total, Restored: r.restored, ToRestore: r.toRestore,
		JobTasks: r.JobTasks, History: points,
	}
	if commits := latest.last.Commits - latest.first.Commits; commits > 0 {
		v.CommitMillis = (latest.last.CommitTime - latest.first.CommitTime).Seconds() * 1000 / float64(commits)
	}
	for _, task := range r.Tasks {
		v.Tasks = append(v.Tasks, viewTask(task))
	}
	for _, step := range m.job.Plan.Steps {
		v.Steps = append(v.Steps, stepView{step.Name, step.Kind, step.Topic, step.Stateful, r.received(step)})
		for _, edge := range step.Inputs {
			v.Edges = append(v.Edges, edgeView{edge.Step, step.Name, edge.Branch, latest.rate(func(r reading) int64 { return r.sent(edge) })})
		}
	}
	for _, counter := range m.job.Plan.Counters {
		if n := r.counts[counter]; n > 0 && counter.Kind.IsDeadLetter() {
			v.DeadLetters = append(v.DeadLetters, letterView{counter.Step, counter.Kind.String(), n})
		}
	}
	slices.SortStableFunc(v.DeadLetters, func(a, b letterView) int { return cmp.Compare(b.Count, a.Count) })
	return v
}

func viewTask(task kafkaio.TaskStatus) taskView {
	v := taskView{Index: task.Index, Phase: task.Phase, Restored: task.Restored, ToRestore: task.ToRestore, StateBytes: task.StateBytes}
	for _, lag := range task.Lag {
		v.Lag += lag
	}
	if len(task.Watermarks) > 0 {
		v.Watermark = slices.MinFunc(slices.Collect(maps.Values(task.Watermarks)), time.Time.Compare).UnixMilli()
	}
	return v
}
