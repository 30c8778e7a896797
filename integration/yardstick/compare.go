//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The engines that compare knows. The peers come first.
const flink, streams, goForm, yamlForm = "flink", "streams", "go", "yaml"

// compare runs the throughput trial of each job on each engine, back to back, and prints the medians.
// It must run in the module's folder.
func compare(ctx context.Context, s settings) error {
	bin, err := os.MkdirTemp("", "yardstick")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if err := build(ctx, bin, s.engines); err != nil {
		return err
	}
	fmt.Println("| Job | Engine | Records/s | Against the faster peer | Records per CPU second | Against the thriftier peer | Peak MiB | First output, ms |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
	for _, name := range s.jobs {
		runs := map[string][]throughputResult{}
		for range s.runs {
			for _, engine := range s.engines {
				trial := s.with(name)
				trial.command = commandOf(engine, name, bin)
				result, err := limited(ctx, throughput, trial)
				if err != nil {
					fmt.Fprintf(os.Stderr, "%s on %s does not count: %v\n", name, engine, err)
					continue
				}
				runs[engine] = append(runs[engine], result.(throughputResult))
			}
		}
		printRows(name, s.engines, runs)
	}
	return ctx.Err()
}

const peerScript = "integration/yardstick/peers/peer"

func build(ctx context.Context, bin string, engines []string) error {
	commands := [][]string{{"go", "build", "-o", bin, "./cmd/processor",
		"./examples/route", "./examples/relay", "./examples/reconcile", "./examples/tally", "./examples/window"}}
	for _, engine := range engines {
		if engine != goForm && engine != yamlForm {
			commands = append(commands, []string{peerScript, engine})
		}
	}
	for _, command := range commands {
		if output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, output)
		}
	}
	return nil
}

func commandOf(engine, job, bin string) []string {
	example, flags := strings.TrimSuffix(job, "-foreign"), []string{"--brokers", "{brokers}", "--id", "{id}", "--state-dir", "{dir}"}
	switch engine {
	case goForm:
		return append([]string{filepath.Join(bin, example)}, flags...)
	case yamlForm:
		return append([]string{filepath.Join(bin, "processor"), "run", filepath.Join("examples", example, "job.yaml")}, flags...)
	default:
		return []string{peerScript, engine, job, "{brokers}", "{id}", "{dir}"}
	}
}

func printRows(job string, engines []string, runs map[string][]throughputResult) {
	median := func(engine string, figure func(throughputResult) int) int {
		var figures []int
		for _, run := range runs[engine] {
			figures = append(figures, figure(run))
		}
		if slices.Sort(figures); len(figures) == 0 {
			return 0
		}
		return figures[len(figures)/2]
	}
	withRatio := func(engine string, figure func(throughputResult) int) string {
		own, best := median(engine, figure), max(median(flink, figure), median(streams, figure))
		if best == 0 {
			return fmt.Sprintf("%d k |", own/1000)
		}
		return fmt.Sprintf("%d k | %.2fx", own/1000, float64(own)/float64(best))
	}
	for _, engine := range engines {
		if len(runs[engine]) > 0 {
			fmt.Printf("| `%s` | %s | %s | %s | %d | %d |\n", job, engine,
				withRatio(engine, func(r throughputResult) int { return r.PerSecond }),
				withRatio(engine, func(r throughputResult) int { return r.PerCPUSecond }),
				median(engine, func(r throughputResult) int { return r.PeakMiB }),
				median(engine, func(r throughputResult) int { return int(r.FirstOutputMs) }))
		}
	}
}
