package kafkatest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Root is the module's folder, as seen from the integration tests.
const Root = ".."

var programs sync.Map // of a func() (string, error) by package

// Build compiles one of the module's programs, once for all tests, and returns its path.
func Build(t *testing.T, pkg string) string {
	t.Helper()
	build, _ := programs.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		dir, err := programDir()
		if err != nil {
			return "", err
		}
		program := filepath.Join(dir, filepath.Base(pkg))
		if out, err := exec.Command("go", "build", "-C", Root, "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+pkg).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
		}
		return program, nil
	}))
	program, err := build.(func() (string, error))()
	Must(t, err, WatchSources())
	return program
}

var programDir = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "braid-programs-")
	onExit(func() error { return os.RemoveAll(dir) })
	return dir, err
})

// WatchSources opens the module's folders. That makes go test forget a cached result when a file
// changes that only a child process reads.
var WatchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(Root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

// Output runs a command that must succeed, and returns its standard output.
func Output(t *testing.T, input string, command ...string) string {
	t.Helper()
	var problems strings.Builder
	cmd := exec.CommandContext(patient(t), command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, tail(string(out)), tail(problems.String()))
	}
	return string(out)
}

// A Process is a running program. It is killed when the test ends, and its output is shown if the test failed.
type Process struct {
	t      *testing.T
	cmd    *exec.Cmd
	exited chan struct{}
	Log
}

// Spawn starts a command, with further variables in its environment.
func Spawn(t *testing.T, env []string, command ...string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.CommandContext(t.Context(), command[0], command[1:]...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.Log, &p.Log
	Must(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the outcome is in ProcessState
	}()
	t.Cleanup(func() {
		<-p.exited
		if strings.Contains(p.String(), "WARNING: DATA RACE") {
			t.Errorf("a data race in %s:\n%s", p.cmd, p)
		} else if t.Failed() {
			t.Logf("%s (%s):\n%s", p.cmd, p.cmd.ProcessState, tail(p.String()))
		}
	})
	return p
}

// Wait returns the exit code once the process has ended.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatal("the process hangs")
	}
	return p.cmd.ProcessState.ExitCode()
}

// Succeeds waits for an exit with code 0.
func (p *Process) Succeeds() {
	p.t.Helper()
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("the exit code is %d, want 0", code)
	}
}

// Fails waits for an exit with an error code, and returns all output.
func (p *Process) Fails() string {
	p.t.Helper()
	if code := p.Wait(); code <= 0 {
		p.t.Fatalf("the exit code is %d, want a failure", code)
	}
	return p.String()
}

// Signal sends a signal to the process, which must still be running.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	Must(p.t, p.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM, and waits for an exit with code 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Succeeds()
}

// Kill ends the process as kill -9 does.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(os.Kill)
	p.Wait()
}

// A Log collects output, and may be read meanwhile.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func tail(text string) string { return text[max(0, len(text)-6000):] }

// EditExample writes a copy of an example's job file, and returns its path. Its topics get the
// prefix, and each of the old texts, which must be there, becomes the new text that follows it.
func EditExample(t *testing.T, example, prefix string, oldAndNew ...string) string {
	t.Helper()
	original, err := os.ReadFile(filepath.Join(Root, "examples", example, "job.yaml"))
	Must(t, err)
	oldAndNew = append(oldAndNew, "topic: ", "topic: "+prefix)
	for i := 0; i < len(oldAndNew); i += 2 {
		if !bytes.Contains(original, []byte(oldAndNew[i])) {
			t.Fatalf("the %s example has no %q", example, oldAndNew[i])
		}
	}
	job, _, _ := strings.Cut(string(original), "\ntests:") // they name the old topics
	path := filepath.Join(t.TempDir(), "job.yaml")
	Must(t, os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(job)), 0o600))
	return path
}
