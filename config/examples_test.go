package config_test

import (
	"path/filepath"
	"testing"

	"github.com/braid/braid/config"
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
	results := job.RunTests()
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
	for _, path := range append(glob(t, "../examples/*/job.yaml"), glob(t, "testdata/*.yaml")...) {
		t.Run(path, func(t *testing.T) {
			job, err := config.Load(path)
			passes(t, job, err)
		})
	}
}
