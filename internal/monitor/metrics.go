package monitor

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

// A metric is a family of series. Its labels come from the plan, so their number is fixed at the start.
type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func counter(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("braid_"+name+"_total", help, labels, nil), prometheus.CounterValue}
}

func gauge(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("braid_"+name, help, labels, nil), prometheus.GaugeValue}
}

var (
	info        = gauge("info", "The job's id and Braid's version.", "id", "version")
	ready       = gauge("ready", "1 if the instance is processing, else 0.")
	recordsIn   = counter("records_in", "Records that a source read or that were sent to a step.", "step")
	recordsOut  = counter("records_out", "Records that a step sent to a branch, or that a sink wrote.", "step", "branch")
	dropped     = counter("records_dropped", "Records that went to no branch, or to one that nothing reads.", "step")
	skipped     = counter("tombstones_skipped", "Tombstones that a step with state had no handler or key for.", "step")
	deadLetters = counter("dead_letters", "Records that became dead letters.", "step", "cause")
	lag         = gauge("lag_offsets", "Offsets of a source's input, or a keyed step's shuffle, that are still to read.", "step")
	watermark   = gauge("watermark_timestamp_seconds", "A keyed step's event time in its slowest task.", "step")
	aborts      = counter("aborts", "Transactions that were aborted.")
	tasks       = gauge("tasks", "This instance's tasks.", "phase")
	jobTasks    = gauge("job_tasks", "The tasks of the whole job.")
	stateMemory = gauge("state_memory_bytes", "The estimated memory that state takes.")
	stateDisk   = gauge("state_disk_bytes", "The size of the state on disk.")
	restoreLeft = gauge("restore_remaining_offsets", "Changelog offsets that restoring tasks have still to read.")
	commitTime  = prometheus.NewDesc("braid_commit_duration_seconds", "The time that commits took.", nil, nil)
)

func (m *Monitor) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{m}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct{ *Monitor }

// Describe sends nothing, which lets series such as the watermarks appear later.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	put := func(m metric, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(m.desc, m.kind, float64(value), labels...)
	}
	r := c.read()
	put(info, 1, c.job.ID, c.job.Version)
	if r.NotReady == "" {
		put(ready, 1)
	} else {
		put(ready, 0)
	}
	sinks := map[string]bool{}
	for _, step := range c.job.Plan.Steps {
		put(recordsIn, r.received(step), step.Name)
		sinks[step.Name] = step.Kind == "sink"
	}
	for _, counter := range c.job.Plan.Counters {
		switch n := r.counts[counter]; {
		case counter.Kind == topology.Emitted, counter.Kind == topology.Written && sinks[counter.Step]:
			put(recordsOut, n, counter.Step, counter.Branch)
		case counter.Kind == topology.Dropped:
			put(dropped, n, counter.Step)
		case counter.Kind == topology.Skipped:
			put(skipped, n, counter.Step)
		case counter.Kind.IsDeadLetter():
			put(deadLetters, n, counter.Step, counter.Kind.String())
		}
	}
	for step, offsets := range r.lag {
		put(lag, offsets, step)
	}
	for step, mark := range r.watermarks {
		put(watermark, mark.Unix(), step)
	}
	phases := map[kafkaio.Phase]int64{kafkaio.Restoring: 0, kafkaio.Loading: 0, kafkaio.Running: 0, kafkaio.Retrying: 0}
	for _, task := range r.Tasks {
		phases[task.Phase]++
	}
	for phase, n := range phases {
		put(tasks, n, string(phase))
	}
	put(jobTasks, int64(r.JobTasks))
	put(aborts, r.Aborts)
	put(stateMemory, int64(r.stateBytes))
	put(stateDisk, r.DiskBytes)
	put(restoreLeft, max(0, r.toRestore-r.restored))
	out <- prometheus.MustNewConstSummary(commitTime, uint64(r.Commits), r.CommitTime.Seconds(), nil)
}
