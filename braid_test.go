package braid_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	"github.com/braid/braid/internal/playground"
	tp "github.com/braid/braid/topology"
)

// TestMain lets the test binary stand in for a Go job, which never returns from the word "hang".
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_JOB") == "" {
		os.Exit(m.Run())
	}
	braid.Main("shout", func(g *tp.Graph) {
		tp.Map(tp.Source(g, "words", codecs.Text()), func(word string) string {
			if word == "hang" {
				fmt.Fprintln(os.Stderr, `{"message":"hanging"}`)
				time.Sleep(time.Hour)
			}
			return strings.ToUpper(word)
		}).Named("shout").Sink("shouts", codecs.Text())
	})
}

type logLine struct{ Level, Message, URL string }

// start runs the job on a word, and returns the process and its log.
func start(t *testing.T, word string) (*exec.Cmd, iter.Seq[logLine]) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	broker, err := playground.Start(0, 1, []string{"words"})
	check(t, err)
	t.Cleanup(broker.Close)
	_, err = broker.Load(t.Context(), "words", strings.NewReader(word), "")
	check(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	job := exec.CommandContext(ctx, os.Args[0], "--brokers", broker.Address(), "--state-dir", t.TempDir(), "--http", "127.0.0.1:0")
	job.Env = append(os.Environ(), "RUN_AS_JOB=1")
	stderr, err := job.StderrPipe()
	check(t, err)
	check(t, job.Start())
	lines := bufio.NewScanner(stderr)
	return job, func(yield func(logLine) bool) {
		for lines.Scan() {
			var line logLine
			if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
				t.Errorf("a piped log line is not JSON: %s", lines.Text())
			}
			if !yield(line) {
				return
			}
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await polls the URL until its answer has the text. It fails once the job is gone.
func await(t *testing.T, url, text string) {
	t.Helper()
	for ; ; time.Sleep(20 * time.Millisecond) {
		response, err := http.Get(url)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode == http.StatusOK && strings.Contains(string(body), text) {
			return
		}
	}
}

func TestAJobServesUntilItsFirstSignal(t *testing.T) {
	job, log := start(t, "secret")
	for line := range log {
		if line.URL != "" {
			await(t, line.URL+"/readyz", "ready")
			await(t, line.URL+"/metrics", `braid_records_out_total{branch="",step="shout"} 1`)
			check(t, job.Process.Signal(syscall.SIGTERM))
		}
		if line.Level != "info" {
			t.Errorf("all is well, yet the log has %+v", line)
		}
	}
	check(t, job.Wait())
}

func TestASecondSignalExitsAtOnce(t *testing.T) {
	job, log := start(t, "hang")
	for line := range log {
		if line.Message == "hanging" { // two kinds, since two pending signals of one kind merge
			check(t, job.Process.Signal(syscall.SIGTERM))
			check(t, job.Process.Signal(os.Interrupt))
		}
	}
	if err := job.Wait(); job.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit code 130", err)
	}
}

func TestAGoJobLinksOnlyWhatItNeeds(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	check(t, err)
	for _, heavy := range []string{"cel-go", "avro", "protocompile", "hyperpb", "codecs/proto", "kfake", "yaml"} {
		if strings.Contains(string(packages), heavy) {
			t.Errorf("the root package links %s", heavy)
		}
	}
}
