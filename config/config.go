// Package config compiles YAML job files to the same graphs that Go jobs build.
// docs/job-files.md is the language's reference.
package config

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/braid/braid/config/internal/cases"
	"github.com/braid/braid/config/internal/compile"
	"github.com/braid/braid/config/internal/syntax"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
)

// A Job is a job file that has been checked and compiled.
type Job struct {
	Name  string
	Graph *topology.Graph
	// Settings are the file's defaults for the command's flags, by their long names. They are not checked.
	Settings map[string]Setting
	// Warnings tell of records that would be dropped unseen.
	Warnings []Problem

	file *syntax.File
	dir  string
}

// A Setting is a flag's value, and the place of its name. A list's items are joined with commas.
type Setting struct {
	Value        string
	Line, Column int
}

// A Problem is a mistake in a job file or a warning about it, with its place and a suggestion.
type Problem = syntax.Problem

// Problems is the error for a file with mistakes. It lists them all, one to a line.
type Problems = syntax.Problems

// Load reads a job file. If the file has mistakes, the error is a [Problems].
func Load(path string) (*Job, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, syntax.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Load] for a file's content. Schema files are sought in the folder of filename.
func Parse(filename string, data []byte) (*Job, error) {
	file, problems := syntax.Parse(data)
	if file == nil {
		return nil, problems.In(filename)
	}
	dir := filepath.Dir(filename)
	compiled, more := compile.File(file, compile.Options{Dir: dir})
	cases.Check(file.Tests, &problems)
	if problems = append(problems, more...); len(problems) > 0 {
		return nil, problems.In(filename)
	}
	job := &Job{
		Name: file.Name.Value, Graph: compiled.Graph, Settings: map[string]Setting{}, Warnings: compiled.Warnings.In(filename),
		file: file, dir: dir,
	}
	for _, s := range file.Settings {
		job.Settings[s.Name.Value] = Setting{strings.Join(syntax.Values(s.Value), ","), s.Name.Line, s.Name.Column}
	}
	return job, nil
}

// A TestResult is the outcome of one of a job file's test cases. Err is nil if it passed.
type TestResult struct {
	Name string
	Err  error
}

// RunTests runs the file's test cases, with no broker and no schema registry.
func (j *Job) RunTests() []TestResult { return j.runTests(topologytest.Options{}) }

func (j *Job) runTests(options topologytest.Options) []TestResult {
	offline, problems := compile.File(j.file, compile.Options{Dir: j.dir, Offline: true})
	results := make([]TestResult, len(j.file.Tests))
	for i, test := range j.file.Tests {
		if results[i] = (TestResult{test.Name.Value, problems}); len(problems) == 0 {
			results[i].Err = cases.Run(offline, test.Value, options)
		}
	}
	return results
}

// JSONSchema returns the JSON Schema of job files, for editors.
func JSONSchema() []byte {
	schema, err := json.MarshalIndent(syntax.JSONSchema(), "", "  ")
	if err != nil {
		panic(err) // it is made of maps, lists and strings
	}
	return append(schema, '\n')
}
