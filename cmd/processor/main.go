// Processor runs Braid job files on Kafka. Try "processor demo".
package main

import (
	"os"

	"github.com/braid/braid/config"
	"github.com/braid/braid/config/settings"
	"github.com/braid/braid/internal/cli"
)

const description = `Runs a stream-processing job on Kafka, exactly once. To begin:

  processor demo                                   see a job run, with no Kafka
  processor init                                   write a starter job.yaml
  processor run job.yaml --brokers localhost:9092  run it as a service`

type commands struct {
	Demo demoCommand `cmd:"" help:"Run a job on an embedded broker, with no Kafka."`
	Init initCommand `cmd:"" help:"Write a commented starter job, with a test."`
	Test testCommand `cmd:"" help:"Run the tests in a job file."`
	cli.Commands[jobFile]
	Schema schemaCommand `cmd:"" help:"Print the JSON Schema of job files, for editors."`
}

type jobFile struct {
	Path string `arg:"" name:"job" help:"The job file."`
}

func main() { os.Exit(processor(cli.OS())) }

func processor(p *cli.Process) int {
	if len(p.Args) == 0 {
		p.Args = []string{"--help"}
	}
	return cli.Main(p, "processor", description, &commands{}, func(file jobFile) (*cli.Job, error) {
		parsed, err := config.Load(file.Path)
		return jobOf(file.Path, parsed, err)
	})
}

func jobOf(path string, parsed *config.Job, err error) (*cli.Job, error) {
	if err != nil {
		return nil, cli.Mistake(err)
	}
	job := &cli.Job{Name: parsed.Name, Graph: parsed.Graph, File: path}
	for _, warning := range parsed.Warnings {
		job.Warnings = append(job.Warnings, warning.String())
	}
	for name, s := range parsed.Settings {
		job.Settings = append(job.Settings, settings.Entry{Name: name, Value: s.Value, Line: s.Line, Column: s.Column})
	}
	return job, nil
}
