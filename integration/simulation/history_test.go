package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/braid/braid/integration/simulation/testbed"
	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

const (
	jobID   = "job"
	timeout = 10 * time.Second // of sessions and transactions
	// patience is how long a job may take to finish once the faults have ended.
	patience = 12 * timeout
)

// A history is one job's life, from an empty cluster to the end of its input.
type history struct {
	// The feeder and the faults run side by side, so each draws from a source of its own.
	feeding, fate *rand.Rand

	program  *program
	model    *model
	plan     *topology.Plan
	cluster  *testbed.Cluster
	settings kafkaio.Settings
	latency  time.Duration
	sources  []*input
	clock    int64 // the greatest event time so far

	root     string
	names    int
	alive    []*testbed.Instance
	all      []*testbed.Instance
	problems []error

	began   time.Time
	verbose bool
	storyMu sync.Mutex
	story   strings.Builder
}

func between(r *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(most) + 1))
}

// runHistory returns the story of a history, and what went wrong in it.
func runHistory(seed uint64, verbose bool) (story string, err error) {
	r := rand.New(rand.NewPCG(seed, 0))
	h := &history{
		feeding: rand.New(rand.NewPCG(seed, 1)), fate: r, program: randomProgram(r), began: time.Now(), verbose: verbose,
		clock: time.Now().Add(-time.Minute).Truncate(time.Minute).UnixMilli(), root: testbed.Must(os.MkdirTemp("", "braid-simulation")),
		latency: pick(r, time.Millisecond, 8*time.Millisecond, 25*time.Millisecond),
		settings: kafkaio.Settings{
			ID: jobID, SessionTimeout: timeout, MaxFailureRate: 1, Tasks: pick(r, 0, 0, 1+r.IntN(5)),
			Memory: pick(r, 2<<10, 20<<10, 1<<20), MaxRequestBytes: pick(r, 1, 0, 0, 0),
			Compression: pick(r, "none", "none", "snappy", "snappy", "snappy", "lz4"),
		},
	}
	defer os.RemoveAll(h.root)
	brokers, protocol := pick(r, 1, 1, 2, 3), 1+r.IntN(2)
	// With all input there from the start, a partition that goes quiet has nothing more to come.
	backlog, quiet := r.IntN(4) == 0, topology.Forever
	if backlog {
		quiet = pick(r, quiet, time.Millisecond, time.Second)
	}
	h.tell("%v\n%d brokers, protocol %d, latency %v, backlog %v, quiet %v, %+v", h.program, brokers, protocol, h.latency, backlog, quiet, h.settings)
	if h.plan, err = h.program.plan(quiet); err != nil {
		return h.story.String(), err
	}
	h.model, h.cluster = newModel(h.program), testbed.NewCluster(brokers, protocol)
	defer h.cluster.Close()

	h.createInputs()
	var feeder sync.WaitGroup
	if backlog {
		h.feed(0)
	} else {
		feeder.Go(func() { h.feed(timeout / 15) })
	}
	for range pick(r, 1, 1, 2, 2, 3) {
		h.start(h.newcomer())
	}
	for range 1 + r.IntN(5) {
		time.Sleep(between(r, timeout/15))
		h.strike()
	}
	feeder.Wait()
	h.finish(!backlog)
	for _, in := range h.all {
		in.Kill("")
		if err := in.Wait(patience); errors.Is(err, testbed.ErrHung) {
			h.problems = append(h.problems, err)
		}
	}
	return h.story.String(), errors.Join(h.problems...)
}

// finish lets the job come to rest as it is, or else runs it to the end, and judges its output.
func (h *history) finish(moreInput bool) {
	if !h.program.timed && h.fate.IntN(3) == 0 {
		h.tell("waiting for the output")
		for wait := timeout / 20; wait < patience && len(h.model.differences(h.observe())) > 0; wait += wait / 2 {
			time.Sleep(wait / 2)
		}
		h.stopAll()
	} else {
		h.settings.UntilEnd, h.settings.Drain = true, h.program.timed
		stopped := h.stopAll()
		if moreInput { // which meets whatever state the restart comes up with
			h.write(pick(h.feeding, h.sources...), 20)
		}
		h.model.drain()
		for _, s := range stopped {
			h.start(s)
		}
		if h.fate.IntN(3) == 0 {
			h.strike()
		}
		for _, in := range h.alive {
			h.await(in)
		}
	}
	// A transaction that a dead instance left open hides what follows it.
	differences := h.model.differences(h.observe())
	if len(differences) > 0 || slices.ContainsFunc(h.plan.Outputs, h.isOpen) {
		time.Sleep(2 * timeout)
		differences = h.model.differences(h.observe())
	}
	if len(differences) > 0 {
		h.problems = append(h.problems, fmt.Errorf("the output is not the model's:\n%s", strings.Join(differences, "\n")))
	}
}

func (h *history) isOpen(topic string) bool {
	for _, p := range h.cluster.PartitionInfos(topic) {
		if p.LastStableOffset < p.HighWatermark {
			return true
		}
	}
	return false
}

func (h *history) newDir() string {
	h.names++
	return filepath.Join(h.root, fmt.Sprint(h.names))
}

// newcomer returns the settings of an instance that has not been before. One with no name leaves the group when it stops.
func (h *history) newcomer() kafkaio.Settings {
	s := kafkaio.Settings{StateDir: h.newDir()}
	s.Instance = pick(h.fate, "", fmt.Sprint("named-", h.names))
	return s
}

func (h *history) start(like kafkaio.Settings) {
	s, log := h.settings, zerolog.Nop()
	s.Instance, s.StateDir = like.Instance, like.StateDir
	if h.verbose {
		log = zerolog.New(storyWriter{h}).Level(zerolog.InfoLevel).With().Str("in", filepath.Base(s.StateDir)).Logger()
	}
	in := h.cluster.Start(h.plan, s, log)
	in.SetLatency(func() time.Duration { return rand.N(h.latency) })
	h.alive, h.all = append(h.alive, in), append(h.all, in)
	h.tell("%s starts, until end: %v", nameOf(in), s.UntilEnd)
}

func nameOf(in *testbed.Instance) string {
	return fmt.Sprintf("%s (%s)", filepath.Base(in.Settings.StateDir), in.Settings.Instance)
}

func (h *history) await(in *testbed.Instance) {
	if err := in.Wait(patience); err != nil {
		h.problems = append(h.problems, fmt.Errorf("%s: %w\n%+v", nameOf(in), err, in.Status()))
	}
}

func (h *history) stopAll() (stopped []kafkaio.Settings) {
	h.tell("all stop")
	for _, in := range h.alive {
		in.Stop()
	}
	for _, in := range h.alive {
		h.await(in)
		stopped = append(stopped, in.Settings)
	}
	h.alive = nil
	return stopped
}

func (h *history) tell(format string, args ...any) { fmt.Fprintf(storyWriter{h}, format+"\n", args...) }

type storyWriter struct{ *history }

func (w storyWriter) Write(line []byte) (int, error) {
	w.storyMu.Lock()
	defer w.storyMu.Unlock()
	fmt.Fprintf(&w.story, "%7.3f ", time.Since(w.began).Seconds())
	return w.story.Write(line)
}
