//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"text/template"
	"time"

	"github.com/prometheus/procfs"
)

//go:embed jobs.tmpl
var jobFilesText string

var jobFiles = template.Must(template.New("").Parse(jobFilesText))

// A cost is what one process took.
type cost struct {
	size                int
	seconds, cpuSeconds float64
	peakBytes           uint64
}

// measure returns the cost of each form at one size.
func (s *survey) measure(ctx context.Context, t trial, size int) (map[string]cost, error) {
	if t.command == "" {
		return s.measureOnKafka(ctx, t, max(1, int(float64(size)*s.scale)))
	}
	costs := map[string]cost{}
	for _, form := range s.forms {
		if form == "go" && goJobs[t.job] == nil { // only job files have the test command
			continue
		}
		c, err := s.execute(form, plan{Job: t.job, In: "in", Out: "out", Size: size}, t.command)
		if err != nil {
			return nil, err
		}
		c.size = size
		costs[form] = c
	}
	return costs, nil
}

func (s *survey) measureOnKafka(ctx context.Context, t trial, records int) (_ map[string]cost, err error) {
	k, err := s.openKafka(t.broker)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, k.close(ctx)) }()
	p := plan{Job: t.job, In: k.name("in"), Side: k.name("side"), Size: longJob}
	partitions := cmp.Or(t.partitions, 8)
	if err := k.create(ctx, partitions, p.In, p.Side); err != nil {
		return nil, err
	}
	want, err := k.fill(ctx, p, t.feed, records)
	if err != nil {
		return nil, err
	}
	costs := map[string]cost{}
	for _, form := range s.forms {
		id := k.name(form)
		p.Out = id + "-out"
		if err := k.create(ctx, partitions, p.Out); err != nil {
			return nil, err
		}
		state := filepath.Join(s.dir, id)
		flags := append([]string{"--until-end", "--id", id, "--state-dir", state, "--schema-registry", s.registry}, k.flags...)
		if s.profiles != "" {
			flags = append(flags, "--cpu-profile", filepath.Join(s.profiles, fmt.Sprintf("%s-%s-%d.pprof", t.name, form, records)))
		}
		c, err := s.execute(form, p, "run", append(flags, t.flags...)...)
		if err == nil {
			err = errors.Join(k.verify(ctx, p.Out, want.output), k.verify(ctx, id+"-dead-letters", want.deadLetters), os.RemoveAll(state))
		}
		if err != nil {
			return nil, fmt.Errorf("%s, %d records: %w", form, records, err)
		}
		c.size = records
		costs[form] = c
	}
	return costs, nil
}

// execute runs a command of the job's Go form, which is this same program, or of its job file.
func (s *survey) execute(form string, p plan, command string, flags ...string) (cost, error) {
	if form == "go" {
		encoded, err := json.Marshal(p)
		if err != nil {
			return cost{}, err
		}
		cmd := exec.Command(os.Args[0], append([]string{command}, flags...)...)
		cmd.Env = append(os.Environ(), planVariable+"="+string(encoded))
		return timed(cmd)
	}
	var text bytes.Buffer
	file := filepath.Join(s.dir, "job.yaml")
	if err := errors.Join(jobFiles.ExecuteTemplate(&text, p.Job, p), os.WriteFile(file, text.Bytes(), 0o600)); err != nil {
		return cost{}, err
	}
	return timed(exec.Command(s.processor, append([]string{command, file}, flags...)...))
}

// timed runs a process to its end. It samples the peak memory, as that of rusage includes the parent's.
func timed(cmd *exec.Cmd) (c cost, err error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &output, &output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for samples := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-samples:
			if proc, err := procfs.NewProc(cmd.Process.Pid); err == nil {
				status, _ := proc.NewStatus() // empty once it has ended
				c.peakBytes = max(c.peakBytes, status.VmHWM)
			}
		case err := <-exited:
			if err != nil {
				return c, fmt.Errorf("%w\n%s", err, &output)
			}
			c.seconds, c.cpuSeconds = time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			return c, nil
		}
	}
}
