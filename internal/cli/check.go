package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/braid/braid/config/settings"
	"github.com/braid/braid/internal/terminal"
)

type graph[A any] struct {
	Job A `embed:""`
}

func (*graph[A]) Examples() []string {
	return []string{"> job.mmd"}
}

func (c *graph[A]) Run(p *Process, load Loader[A]) error {
	job, err := load(c.Job)
	if err != nil {
		return Mistake(err)
	}
	plan, err := job.Plan()
	if err != nil {
		return err
	}
	_, err = io.WriteString(p.Stdout, plan.Mermaid())
	return err
}

type check[A any] struct {
	Args jobFlags[A] `embed:""`
}

func (*check[A]) Examples() []string {
	return []string{"", "--brokers localhost:9092"}
}

func (c *check[A]) Run(p *Process, line *kong.Context, load Loader[A]) error {
	// Brokers in the job file do not count, so that it can be checked where they are out of reach.
	flags := &c.Args.Flags
	connect := len(flags.Brokers) > 0 || flags.ClientProperties != ""
	job, err := c.Args.load(line, load)
	if err != nil {
		return err
	}
	if !connect { // the brokers' names and secrets need not be at hand to check the other settings
		flags.Brokers, flags.Security, flags.StateDir = []string{"unused"}, settings.Security{}, "unused"
	}
	in, err := Open(p, job, *flags)
	if err != nil {
		return err
	}
	for _, warning := range job.Warnings {
		fmt.Fprintln(p.Stderr, "warning:", warning)
	}
	fmt.Fprintf(p.Stdout, "%s is valid: %s.\n", job.Name, terminal.Count(len(job.plan.Steps), "step"))
	if !connect {
		return nil
	}
	// The needs come first, since someone who cannot log in yet has the most use for them.
	fmt.Fprintf(p.Stdout, "\n%s\n", strings.TrimSpace(in.Needs().String()))
	if err := in.Ping(in.ctx); err != nil {
		return err
	}
	fmt.Fprintln(p.Stdout, "\nConnected to Kafka.")
	return nil
}
