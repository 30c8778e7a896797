package testbed

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

// An Instance is a running service, with a link of its own.
type Instance struct {
	*kafkaio.Service
	*Link
	Settings kafkaio.Settings
	// Stop asks for a clean stop.
	Stop context.CancelFunc
	Done chan struct{}
	err  error
}

// Start runs an instance of a job. The settings need no brokers.
func (c *Cluster) Start(plan *topology.Plan, s kafkaio.Settings, log zerolog.Logger) *Instance {
	link := &Link{network: &c.network, losing: map[kmsg.Key]time.Time{}, traps: map[Moment]func() bool{}}
	s.Brokers, s.Client = c.ListenAddrs(), []kgo.Opt{kgo.Dialer(link.dial), kgo.DisableClientMetrics()}
	ctx, stop := context.WithCancel(context.Background())
	in := &Instance{Service: Must(kafkaio.New(plan, s, log)), Link: link, Settings: s, Stop: stop, Done: make(chan struct{})}
	go func() {
		defer close(in.Done)
		in.err = in.Run(ctx)
	}()
	return in
}

// ErrHung is the error for an instance that did not exit in time.
var ErrHung = errors.New("the instance is still running")

// Wait returns the error that the instance exits with.
func (in *Instance) Wait(patience time.Duration) error {
	select {
	case <-in.Done:
		return in.err
	case <-time.After(patience):
		return ErrHung
	}
}

// Kill cuts the instance off, and copies its state directory as it stands, without what it will yet write there.
func (in *Instance) Kill(copyTo string) {
	in.Cut()
	if copyTo != "" {
		_ = os.CopyFS(copyTo, os.DirFS(in.Settings.StateDir)) // files that vanish meanwhile leave a damaged copy, which is fair
	}
	in.Stop()
}
