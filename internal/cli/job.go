package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/braid/braid/codecs/registry"
	"github.com/braid/braid/config/settings"
	"github.com/braid/braid/internal/terminal"
	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

// A Job is a named graph, from Go code or from a file.
type Job struct {
	Name  string
	Graph *topology.Graph
	// File is the job file, if there is one. Settings and Warnings come from it.
	File     string
	Settings []settings.Entry
	Warnings []string

	plan *topology.Plan
}

// A Loader returns the job that a command's arguments name.
type Loader[A any] func(A) (*Job, error)

// Plan checks the job's graph.
func (j *Job) Plan() (*topology.Plan, error) {
	plan, err := j.Graph.Plan()
	if err == nil && j.File == "" { // a file's own warnings have these, with their lines
		j.Warnings = slices.Clone(plan.Warnings)
	}
	j.plan = plan
	return plan, Mistake(err)
}

// jobFlags are the arguments of a command that takes a job and its settings.
type jobFlags[A any] struct {
	Job   A              `embed:""`
	Flags settings.Flags `embed:""`
}

// load returns the checked job, and completes the flags from its file.
func (c *jobFlags[A]) load(line *kong.Context, load Loader[A]) (*Job, error) {
	job, err := load(c.Job)
	if err == nil {
		err = settings.Fill(line, job.File, job.Settings)
	}
	if err == nil {
		_, err = job.Plan()
	}
	return job, Mistake(err)
}

func (c *jobFlags[A]) open(p *Process, line *kong.Context, load Loader[A]) (*Instance, error) {
	job, err := c.load(line, load)
	if err != nil {
		return nil, err
	}
	return Open(p, job, c.Flags)
}

// An Instance is a job with its settings, ready to connect.
type Instance struct {
	*kafkaio.Service
	ctx     context.Context
	job     *Job
	flags   settings.Flags
	console *terminal.Console
	log     zerolog.Logger
}

// Open checks a job and its settings. It connects to nothing.
func Open(p *Process, job *Job, flags settings.Flags) (*Instance, error) {
	plan, err := job.Plan()
	if err != nil {
		return nil, err
	}
	flags.ID = cmp.Or(flags.ID, job.Name)
	resolved, err := flags.Resolve()
	if err != nil {
		return nil, Mistake(err)
	}
	resolved.Memory = tuneMemory(resolved.Memory)
	in := &Instance{ctx: p.Context, job: job, flags: flags, console: terminal.New(p.Stderr)}
	in.log = in.console.Logger(flags.LogLevel, flags.LogFormat)
	if resolved.SchemaRegistry != "" {
		in.ctx = registry.NewContext(in.ctx, resolved.SchemaRegistry)
	}
	in.Service, err = kafkaio.New(plan, resolved.Settings, in.log)
	return in, Mistake(err)
}
