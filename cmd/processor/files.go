package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/braid/braid/config"
	"github.com/braid/braid/internal/cli"
	"github.com/braid/braid/internal/terminal"
)

//go:embed starter.yaml
var starter []byte

type initCommand struct {
	Path string `arg:"" name:"job" default:"job.yaml" help:"The file to write. Default: job.yaml."`
}

func (*initCommand) Examples() []string {
	return []string{"", "orders.yaml"}
}

func (c *initCommand) Run(p *cli.Process) error {
	file, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return cli.Mistake(fmt.Errorf("%s exists already: name another file", c.Path))
	} else if err != nil {
		return err
	}
	_, err = file.Write(starter)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "Wrote %s. Next: processor test %[1]s\n", c.Path)
	return nil
}

type testCommand struct {
	Job jobFile `embed:""`
}

func (*testCommand) Examples() []string {
	return []string{""}
}

func (c *testCommand) Run(p *cli.Process) error {
	job, err := config.Load(c.Job.Path)
	if err != nil {
		return cli.Mistake(err)
	}
	results, failed := job.RunTests(), 0
	if len(results) == 0 {
		return cli.Mistake(fmt.Errorf("%s has no tests: processor init writes a job that shows how to add them", c.Job.Path))
	}
	for _, result := range results {
		if result.Err == nil {
			fmt.Fprintln(p.Stdout, "ok  ", terminal.Text(result.Name))
			continue
		}
		failed++
		fmt.Fprintf(p.Stdout, "FAIL %s\n     %s\n", terminal.Text(result.Name), strings.ReplaceAll(result.Err.Error(), "\n", "\n     "))
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, terminal.Count(len(results), "test"))
	}
	fmt.Fprintf(p.Stdout, "%s passed.\n", terminal.Count(len(results), "test"))
	return nil
}

type schemaCommand struct{}

func (schemaCommand) Examples() []string {
	return []string{"> job.schema.json"}
}

func (schemaCommand) Run(p *cli.Process) error {
	_, err := p.Stdout.Write(config.JSONSchema())
	return err
}
