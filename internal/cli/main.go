// Package cli is the command line that the processor command and Go jobs share.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/braid/braid/config/settings"
	"github.com/braid/braid/topology"
)

// The exit codes. docs/command.md lists them.
const (
	exitFailure     = 1
	exitMistake     = 2
	exitStepFailure = 3
	exitForced      = 130
)

// A Process is what a command knows of the world, so that tests can stand in for it.
type Process struct {
	// Context ends when the command is asked to stop.
	Context        context.Context
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// OS returns this process. Its first SIGINT or SIGTERM ends the context, and its second exits.
func OS() *Process {
	ctx, stop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		stop()
		<-signals
		os.Exit(exitForced)
	}()
	return &Process{ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr}
}

// Commands are what every job can do. A holds the arguments that say which job is meant.
type Commands[A any] struct {
	Version kong.VersionFlag `env:"-" help:"Print the version and exit."`

	Run         run[A]         `cmd:"" help:"Run the job on Kafka."`
	Check       check[A]       `cmd:"" help:"Find the job's mistakes. With --brokers, also connect, and print the topics and ACLs that it needs."`
	Graph       graph[A]       `cmd:"" help:"Print the job's graph as a Mermaid flowchart."`
	DeadLetters deadLetters[A] `cmd:"" help:"List the job's dead letters by reason, or replay them."`
	Reset       reset[A]       `cmd:"" help:"Delete the job's state and offsets, so that it starts afresh. Asks first."`
}

// Main runs the command that the process's arguments pick from the grammar, and returns the exit code.
func Main[A any](p *Process, name, description string, grammar any, load Loader[A]) int {
	exited := false // after --help or --version
	parser := kong.Must(grammar,
		kong.Name(name), kong.Description(description), kong.Writers(p.Stdout, p.Stderr), kong.Exit(func(int) { exited = true }),
		kong.Vars{"version": name + ", Braid " + version()}, kong.Bind(p, load), settings.Environment(), help())
	line, err := parser.Parse(p.Args)
	switch {
	case exited:
		return 0
	case err != nil:
		err = Mistake(fmt.Errorf("%s: %w\nSee %s --help", name, err, helpPath(parser, err)))
	default:
		err = line.Run()
	}
	if err == nil {
		return 0
	}
	if !errors.As(err, new(logged)) {
		fmt.Fprintln(p.Stderr, err)
	}
	switch {
	case errors.As(err, new(mistake)):
		return exitMistake
	case errors.As(err, new(*topology.Failure)):
		return exitStepFailure
	}
	return exitFailure
}

// GoJob is [Main] for a program with one job built in, whose default command is run.
func GoJob(p *Process, name string, build func(*topology.Graph)) int {
	if len(p.Args) == 0 || strings.HasPrefix(p.Args[0], "-") {
		p.Args = slices.Insert(p.Args, 0, "run")
	}
	return Main(p, name, "A Braid job.", &Commands[struct{}]{}, func(struct{}) (*Job, error) {
		job := &Job{Name: name, Graph: &topology.Graph{}}
		build(job.Graph)
		return job, nil
	})
}

// Mistake marks an error as one in the flags or the job, which trying again will not mend.
func Mistake(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

type (
	mistake struct{ error }
	logged  struct{ error } // the log has it already
)

func (e logged) Unwrap() error { return e.error }
