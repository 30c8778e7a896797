package config_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/braid/braid/config"
	"github.com/braid/braid/topology"
)

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	return paths
}

// passes checks that a job has no warnings, and has tests that pass.
func passes(t *testing.T, job *config.Job, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	results := append(job.RunTests(), job.RunTestsInMemory()...)
	if len(results) == 0 || len(job.Warnings) > 0 {
		t.Errorf("%d tests, and the warnings %v", len(results), job.Warnings)
	}
	for _, result := range results {
		if result.Err != nil {
			t.Errorf("%s:\n%v", result.Name, result.Err)
		}
	}
}

func TestJobFilesPassTheirOwnTests(t *testing.T) {
	for _, path := range jobFiles(t) {
		t.Run(path, func(t *testing.T) {
			job, err := config.Load(path)
			passes(t, job, err)
		})
	}
}

func jobFiles(t testing.TB) []string {
	return append(glob(t, "../examples/*/job.yaml"), glob(t, "testdata/*.yaml")...)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheReferencesJobsPass(t *testing.T) {
	jobs := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../docs/job-files.md"), -1)
	if len(jobs) == 0 {
		t.Fatal("the reference has no jobs")
	}
	for _, text := range jobs {
		job, err := config.Parse("job.yaml", []byte(text[1]))
		passes(t, job, err)
	}
}

// A job with one word changed must be refused, or else run with no failure of a step.
func TestSlipsAreRefusedOrRun(t *testing.T) {
	r, word := rand.New(rand.NewPCG(3, 4)), regexp.MustCompile(`[\w.]+|\{[^{}]*\}`)
	for _, path := range jobFiles(t) {
		text := read(t, path)
		definition, _, _ := strings.Cut(text, "\ntests:")
		words := word.FindAllStringIndex(definition, -1)
		for range 15 {
			at, other := words[r.IntN(len(words))], words[r.IntN(len(words))]
			slip := []string{"", "null", "[]", "{}", text[other[0]:other[1]], text[other[0]:other[1]]}[r.IntN(6)]
			job, err := config.Parse(path, []byte(text[:at[0]]+slip+text[at[1]:]))
			if err != nil {
				continue
			}
			for _, result := range job.RunTests() {
				if _, stopped := errors.AsType[*topology.Failure](result.Err); stopped {
					t.Errorf("%s with %q at byte %d: %v", path, slip, at[0], result.Err)
				}
			}
		}
	}
}
