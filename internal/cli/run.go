package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime/pprof"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/braid/braid/internal/monitor"
)

type run[A any] struct {
	Args jobFlags[A] `embed:""`
}

func (*run[A]) Examples() []string {
	return []string{"--brokers localhost:9092 --http localhost:8080", "--brokers localhost:9092 --until-end", "--client-properties client.properties"}
}

func (c *run[A]) Run(p *Process, line *kong.Context, load Loader[A]) error {
	in, err := c.Args.open(p, line, load)
	if err != nil {
		return err
	}
	err = in.Serve(func(page string) { in.log.Info().Str("url", page).Msg("Serving the live page, metrics and probes") })
	if err != nil {
		in.log.Error().Msg(err.Error())
		return logged{err}
	}
	if in.flags.UntilEnd && in.ctx.Err() != nil {
		in.log.Warn().Msg("Stopped before the end; the next run goes on from here")
	}
	return nil
}

// Serve runs the job, with its page, progress bar and profile, until it ends or is asked to stop.
// It calls listening with the page's address, if there is a page.
func (in *Instance) Serve(listening func(page string)) (err error) {
	for _, warning := range in.job.Warnings {
		in.log.Warn().Msg(warning)
	}
	if in.flags.CPUProfile != "" {
		stop, startErr := startProfile(in.flags.CPUProfile)
		if startErr != nil {
			return Mistake(fmt.Errorf("--cpu-profile: %w", startErr))
		}
		defer func() { err = errors.Join(err, stop()) }()
	}

	// The watchers outlast the job's context, so that probes are answered while it stops.
	watching, stopWatching := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stopWatching()
	if in.flags.HTTP != "" {
		listener, err := new(net.ListenConfig).Listen(in.ctx, "tcp", in.flags.HTTP)
		if err != nil {
			return Mistake(fmt.Errorf("--http takes a free HOST:PORT: %w", err))
		}
		m := monitor.New(monitor.Job{Name: in.job.Name, ID: in.flags.ID, Version: version(), Plan: in.job.plan, Status: in.Status})
		watchers.Go(func() { m.Serve(watching, listener, in.log) })
		listening("http://" + listener.Addr().String())
	}
	watchers.Go(func() { in.console.ShowProgress(watching, in.Status) })
	return in.Run(in.ctx)
}

func startProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
