package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/braid/braid/config"
	"github.com/braid/braid/config/settings"
	"github.com/braid/braid/examples"
	"github.com/braid/braid/internal/cli"
	"github.com/braid/braid/internal/playground"
	"github.com/braid/braid/internal/terminal"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/wire"
)

const (
	demoID       = "braid-demo"
	sensorsTopic = "sensors"
)

type demoCommand struct {
	Job            string   `arg:"" optional:"" help:"A job file. Default: the temperature example."`
	Input          []string `env:"-" sep:"none" placeholder:"TOPIC=FILE" help:"Load a file's lines into a topic; - is the standard input. Repeat it for more."`
	KeySeparator   string   `env:"-" placeholder:"TEXT" help:"What ends the key on a line. Default: records have no key."`
	Serve          bool     `env:"-" help:"Keep the broker open for other clients, and serve the live page."`
	Port           int      `env:"-" placeholder:"PORT" help:"The broker's port on 127.0.0.1. Default: any free one."`
	HTTP           string   `env:"-" placeholder:"HOST:PORT" help:"The page's address. Default with --serve: any free port on 127.0.0.1."`
	SchemaRegistry string   `placeholder:"URL" help:"A schema registry, if the job needs one."`
}

func (*demoCommand) Examples() []string {
	return []string{"", "--serve", "job.yaml --input orders=orders.jsonl"}
}

func (c *demoCommand) Run(p *cli.Process, load cli.Loader[jobFile]) error {
	job, err := c.job(load)
	if err != nil {
		return err
	}
	plan, err := job.Plan()
	if err != nil {
		return err
	}
	topics, err := c.topics(plan)
	if err != nil {
		return cli.Mistake(err)
	}
	// One partition keeps the printed records in order. Four give the page some tasks to show.
	flags := settings.Flags{ID: demoID, LogLevel: "error", SchemaRegistry: c.SchemaRegistry}
	flags.UntilEnd, flags.Drain, flags.HTTP = true, true, c.HTTP
	flags.MaxFailureRate = 1 // a sample that fails altogether is worth seeing
	partitions := 1
	if c.Serve {
		flags.UntilEnd, flags.Drain, flags.HTTP = false, false, cmp.Or(c.HTTP, "127.0.0.1:0")
		flags.LogLevel, partitions = "warn", 4
	}
	broker, err := playground.Start(c.Port, partitions, topics)
	if err != nil {
		return err
	}
	defer broker.Close()
	flags.Brokers = []string{broker.Address()}
	if flags.StateDir, err = os.MkdirTemp("", demoID); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(flags.StateDir) }() // at worst the system clears it later
	instance, err := cli.Open(p, job, flags)
	if err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "Running %s on an embedded broker.\n", job.Name)
	if err := c.loadInputs(p, broker); err != nil {
		return err
	}
	if c.Serve {
		return c.serve(p, broker, instance, slices.Concat(topics, plan.Outputs))
	}
	if err := instance.Serve(func(page string) { fmt.Fprintln(p.Stdout, "Live page:", page) }); err != nil {
		return err
	}
	return printOutputs(p, broker, instance, topics)
}

func (c *demoCommand) job(load cli.Loader[jobFile]) (*cli.Job, error) {
	if c.Job != "" {
		return load(jobFile{c.Job})
	}
	parsed, err := config.Parse("temperature.yaml", examples.Temperature)
	return jobOf("temperature.yaml", parsed, err)
}

// topics returns the input topics: those that sources name, and those of --input that match a pattern.
func (c *demoCommand) topics(plan *topology.Plan) ([]string, error) {
	var topics, sources []string
	for _, origin := range plan.Origins {
		if sources = append(sources, origin.Topic); origin.Pattern == nil {
			topics = append(topics, origin.Topic)
		}
	}
	reads := "the job reads " + strings.Join(sources, ", ")
	if c.Job != "" && len(c.Input) == 0 && !c.Serve {
		return nil, fmt.Errorf("add --input TOPIC=FILE, or --serve: %s", reads)
	}
	for _, input := range c.Input {
		topic, _, found := strings.Cut(input, "=")
		if !found || plan.OriginOf(topic) == nil {
			return nil, fmt.Errorf("--input %q is not TOPIC=FILE for one of the job's inputs: %s", input, reads)
		}
		topics = append(topics, topic)
	}
	return slices.Compact(slices.Sorted(slices.Values(topics))), nil
}

func (c *demoCommand) loadInputs(p *cli.Process, broker *playground.Broker) error {
	load := func(topic string, lines io.Reader, separator string) error {
		n, err := broker.Load(p.Context, topic, lines, separator)
		if err == nil {
			fmt.Fprintf(p.Stdout, "Loaded %s into %s.\n", terminal.Count(n, "record"), topic)
		}
		return err
	}
	if c.Job == "" && len(c.Input) == 0 {
		return load(sensorsTopic, bytes.NewReader(examples.Readings), "")
	}
	for _, input := range c.Input {
		topic, path, _ := strings.Cut(input, "=")
		var err error
		if path == "-" {
			err = load(topic, p.Stdin, c.KeySeparator)
		} else if file, openErr := os.Open(path); openErr != nil {
			err = openErr
		} else {
			err = errors.Join(load(topic, file, c.KeySeparator), file.Close())
		}
		if err != nil {
			return cli.Mistake(fmt.Errorf("--input %s: %w", input, err))
		}
	}
	return nil
}

func (c *demoCommand) serve(p *cli.Process, broker *playground.Broker, instance *cli.Instance, topics []string) error {
	feeding, stop := context.WithCancel(p.Context)
	fed := make(chan error, 1)
	if c.Job == "" {
		fmt.Fprintf(p.Stdout, "Feeding %s with live readings, now and then a bad one.\n", sensorsTopic)
		go func() { fed <- broker.FeedReadings(feeding, sensorsTopic) }()
	} else {
		fed <- nil
	}
	err := instance.Serve(func(page string) {
		rows := [][]string{{"  Live page", page}, {"  Broker", broker.Address()}}
		if len(topics) > 0 {
			rows = append(rows,
				[]string{"  Write", fmt.Sprintf("kcat -b %s -P -t %s", broker.Address(), topics[0])},
				[]string{"  Read", fmt.Sprintf("kcat -b %s -C -q -t %s", broker.Address(), topics[len(topics)-1])})
		}
		fmt.Fprintf(p.Stdout, "\n%s\nPress Ctrl-C to stop.\n", terminal.Table(rows))
	})
	stop()
	return errors.Join(err, <-fed)
}

func printOutputs(p *cli.Process, broker *playground.Broker, instance *cli.Instance, inputs []string) error {
	err := broker.PrintTopics(p.Context, p.Stdout, func(topic string) bool {
		return !slices.Contains(inputs, topic) && !strings.HasPrefix(topic, demoID+"-")
	})
	if err != nil {
		return err
	}
	var letters []string
	err = instance.DeadLetters(p.Context, func(l *wire.Letter, _ bool) {
		letters = append(letters, fmt.Sprintf("  %s\n    %s at step %s: %s\n", playground.Describe(l.Key, l.Value), l.Cause, l.Step, terminal.Text(l.Reason)))
	})
	if len(letters) > 0 {
		fmt.Fprintf(p.Stdout, "\ndead letters: %s\n%s", terminal.Count(len(letters), "record"), strings.Join(letters, ""))
	}
	return err
}
