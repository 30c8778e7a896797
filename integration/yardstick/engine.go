//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// An engine is one process of the stream processor under test.
type engine struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// stateDir is the local directory of the trial's nth instance.
func (c *cluster) stateDir(n int) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("%s-%d", c.id, n))
}

func (c *cluster) startEngine(n int) (*engine, error) {
	if len(c.command) == 0 {
		return nil, errors.New("name the engine's command after --")
	}
	fill := strings.NewReplacer("{brokers}", c.brokers, "{id}", c.id, "{dir}", c.stateDir(n))
	args := make([]string, len(c.command))
	for i, arg := range c.command {
		args[i] = fill.Replace(arg)
	}
	e := &engine{cmd: exec.Command(args[0], args[1:]...), log: c.stateDir(n) + ".log", done: make(chan struct{})}
	log, err := os.OpenFile(e.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	e.cmd.Stdout, e.cmd.Stderr = log, log
	e.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := e.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = e.cmd.Wait() // being killed is its normal end
		close(e.done)
	}()
	return e, nil
}

func (e *engine) exited() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func (e *engine) signal(s syscall.Signal) { _ = e.cmd.Process.Signal(s) }

// stop sends the signal, kills the engine if it outlasts half a minute, and waits for its end.
func (e *engine) stop(s syscall.Signal) {
	e.signal(s)
	defer time.AfterFunc(30*time.Second, func() { e.signal(syscall.SIGKILL) }).Stop()
	<-e.done
}

// cpu is the user and system time used so far, or zero once the process is gone.
func (e *engine) cpu() time.Duration {
	proc, err := procfs.NewProc(e.cmd.Process.Pid)
	if err != nil {
		return 0
	}
	stat, _ := proc.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second))
}

func (e *engine) peakMiB() uint64 {
	proc, err := procfs.NewProc(e.cmd.Process.Pid)
	if err != nil {
		return 0
	}
	status, _ := proc.NewStatus()
	return status.VmHWM >> 20
}
