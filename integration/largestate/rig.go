//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const input, output, partitions = "large-in", "large-out", 8

// A rig is the broker, the state directory, and the job's process.
type rig struct {
	ctx                   context.Context
	brokers, job, id, dir string
	client                *kgo.Client
	admin                 *kadm.Client
}

func newRig(ctx context.Context, brokers, job string) (*rig, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return nil, err
	}
	id := fmt.Sprint("large", time.Now().Unix())
	r := &rig{ctx, brokers, job, id, filepath.Join(os.TempDir(), id), client, kadm.NewClient(client)}
	if err := r.close(); err != nil {
		return nil, err
	}
	created, err := r.admin.CreateTopics(ctx, partitions, -1, nil, input, output)
	return r, errors.Join(err, created.Error())
}

func (r *rig) close() error {
	topics, err := r.admin.ListTopics(r.ctx)
	if err == nil {
		_, err = r.admin.DeleteTopics(r.ctx, slices.DeleteFunc(topics.Names(), func(t string) bool { return !strings.HasPrefix(t, "large") })...)
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

func (r *rig) write(n int, key func(int) string) error {
	var failed kgo.FirstErrPromise
	for i := range n {
		k := []byte(key(i))
		r.client.Produce(r.ctx, &kgo.Record{Topic: input, Key: k, Value: k}, failed.Promise())
	}
	return failed.Err()
}

func (r *rig) command(flags ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append(flags, "--brokers", r.brokers, "--id", r.id, "--state-dir", r.dir, "--log-level", "warn")...)
	cmd.Env, cmd.Stderr = append(os.Environ(), jobVariable+"="+r.job), os.Stderr
	return cmd
}

// runToEnd times the whole process, and reports on it if what it does has a name.
func (r *rig) runToEnd(what string, n int, flags ...string) error {
	cmd, began := r.command(append(flags, "--until-end")...), time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited, peak := make(chan error), uint64(0)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case <-time.After(50 * time.Millisecond): // the peak that Wait reports would include ours, from before the exec
			if proc, err := procfs.NewProc(cmd.Process.Pid); err == nil {
				status, _ := proc.NewStatus()
				peak = max(peak, status.VmHWM)
			}
		case err := <-exited:
			if took := time.Since(began).Seconds(); err == nil && what != "" {
				fmt.Printf("%d %s: %.1f s, %.0f a second, %.1f CPU s, peak %d MiB, %d MiB on disk\n", n, what, took, float64(n)/took,
					(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak>>20, r.diskBytes()>>20)
			}
			return err
		}
	}
}

func (r *rig) diskBytes() (size int64) {
	_ = filepath.Walk(r.dir, func(_ string, file fs.FileInfo, err error) error {
		if err == nil {
			size += file.Size()
		}
		return nil
	})
	return size
}

// runUntilOutput starts the job, waits for a record of its own to be committed, lets it run on, and kills it.
func (r *rig) runUntilOutput(linger time.Duration) (time.Duration, error) {
	ends, err := r.admin.ListEndOffsets(r.ctx, output)
	if err != nil {
		return 0, err
	}
	reader, err := r.reader(kgo.ConsumePartitions(ends.KOffsets()), kgo.FetchMaxWait(50*time.Millisecond))
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	cmd, began := r.command(), time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
	defer cancel()
	err = reader.PollFetches(ctx).Err()
	took := time.Since(began)
	time.Sleep(linger)
	err = errors.Join(err, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	return took, err
}

func (r *rig) reader(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(r.brokers), kgo.FetchIsolationLevel(kgo.ReadCommitted()))...)
}

// verify checks the number of committed outputs, and their sum.
func (r *rig) verify(records int, sum int64) error {
	reader, err := r.reader(kgo.ConsumeTopics(output))
	if err != nil {
		return err
	}
	defer reader.Close()
	for quiet := false; !quiet; {
		ctx, cancel := context.WithTimeout(r.ctx, 3*time.Second)
		for record := range reader.PollFetches(ctx).RecordsAll() {
			n, _ := strconv.ParseInt(string(record.Value), 10, 64) // a bad one shows in the sum
			records, sum = records-1, sum-n
		}
		quiet = ctx.Err() != nil
		cancel()
	}
	if records != 0 || sum != 0 {
		return fmt.Errorf("wrong output: %d records are missing, and %d of their sum", records, sum)
	}
	fmt.Println("the output is exact")
	return nil
}
