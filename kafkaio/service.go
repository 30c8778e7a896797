// Package kafkaio runs a topology on Kafka, exactly once.
//
// A [Service] runs one session after another. A session connects, checks the job's topics, joins the
// group, and runs a worker for each task that it is given. One committer writes the workers' output,
// state and offsets in transactions. Whatever goes wrong, the way back is the same: end the session,
// forget what was not committed, and start the next from what Kafka says.
package kafkaio

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/disk"
	"github.com/braid/braid/topology"
)

// A Service is one instance of a job.
type Service struct {
	plan     *topology.Plan
	settings Settings
	names    names
	pace     pace
	log      zerolog.Logger
	// These are for what may happen to every record or every request.
	letterLog, troubleLog zerolog.Logger
	compressor            kgo.Compressor

	// What outlasts a session.
	dir       *disk.Dir
	connected bool
	ends      map[cluster.Partition]int64 // of a run to the end
	// transactionBytes shrinks while the broker is too slow to take a large transaction in time.
	transactionBytes atomic.Int64

	summaryMu sync.Mutex
	summary   Status // all but the session's part
	session   *session
	troubleAt time.Time
	trouble   error
}

// New checks the settings. It does not connect.
func New(plan *topology.Plan, s Settings, log zerolog.Logger) (*Service, error) {
	s, err := s.complete()
	if err != nil {
		return nil, err
	}
	sampled := func() zerolog.Logger { return log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second}) }
	service := &Service{
		plan: plan, settings: s, names: names{s.ID, plan}, pace: paceOf(s.SessionTimeout),
		log: log, letterLog: sampled(), troubleLog: sampled(),
		summary: Status{Instance: s.Instance, NotReady: "connecting", Counts: make([]int64, len(plan.Counters))},
	}
	service.transactionBytes.Store(maxTransactionBytes)
	if service.compressor, err = kgo.DefaultCompressor(compressions[s.Compression]); err != nil {
		return nil, err
	}
	return service, service.names.check()
}

// Run runs the instance until the context ends, which is a clean stop, or until the job reaches its
// end or fails. A function's failure is a [*topology.Failure].
func (s *Service) Run(ctx context.Context) (err error) {
	if s.dir, err = disk.Lock(s.settings.StateDir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.dir.Unlock()) }()
	instance := s.settings.Instance
	if instance == "" {
		if instance, err = s.dir.Instance(); err != nil {
			return err
		}
	}
	s.update(func(status *Status) { status.Instance = instance })

	for failures := 1; ; failures++ {
		began := time.Now()
		err := s.runSession(ctx, instance)
		if time.Since(began) > 3*s.settings.SessionTimeout {
			failures = 1
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errRelayout):
			s.log.Info().Msg("The job's topics have changed; starting its tasks again")
		case errors.Is(err, disk.ErrCorrupt):
			s.log.Warn().Err(err).Msg("Rebuilding the state directory from the changelogs")
			if err := s.dir.Wipe(); err != nil {
				return err
			}
		case cluster.IsFatal(err):
			return s.explain(err)
		case ctx.Err() == nil:
			s.log.Warn().Err(err).Msg("Starting again from the last commit")
			s.update(func(status *Status) { status.NotReady = "starting again after: " + err.Error() })
		}
		if !cluster.Sleep(ctx, cluster.Backoff(failures+3)) {
			return nil
		}
	}
}

// explain adds the way forward to a refusal.
func (s *Service) explain(err error) error {
	if cluster.IsForbidden(err) {
		return fmt.Errorf("%w\n%s", err, s.Needs())
	}
	return err
}

// Ping returns an error, which says why, if no broker can be reached and logged in to.
func (s *Service) Ping(ctx context.Context) error {
	c, err := s.connect(ctx)
	if err == nil {
		c.Close()
	}
	return err
}

// connect gives up on a cluster that it has never reached, as the address is then most likely wrong.
func (s *Service) connect(ctx context.Context) (*cluster.Cluster, error) {
	options := slices.Concat([]kgo.Opt{kgo.SeedBrokers(s.settings.Brokers...)}, batch.ClientOptions(), s.settings.Client)
	if s.connected {
		return cluster.Connect(ctx, s.noteTrouble, options...)
	}
	patience, cancel := context.WithTimeout(ctx, s.settings.ConnectTimeout)
	defer cancel()
	brokers := strings.Join(s.settings.Brokers, ", ")
	var last error
	for attempt := 1; ; attempt++ {
		c, err := cluster.Connect(patience, s.noteTrouble, options...)
		if s.connected = err == nil; s.connected || cluster.IsFatal(err) {
			return c, err
		}
		if last == nil || patience.Err() == nil {
			last = err
		}
		switch {
		case cluster.Is(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState):
			return nil, cluster.Fatalf("cannot log in to %s; check the SASL mechanism, user name and password: %w", brokers, err)
		case errors.As(err, new(*tls.CertificateVerificationError)):
			return nil, cluster.Fatalf("the certificate of %s is not trusted; check the CA and the host name: %w", brokers, err)
		case cluster.Sleep(patience, cluster.Backoff(attempt+5)):
		case ctx.Err() != nil:
			return nil, ctx.Err()
		default:
			return nil, cluster.Fatalf("cannot reach a broker at %s within %v; check the address, and that TLS and SASL are as its listener has them: %w",
				brokers, s.settings.ConnectTimeout, last)
		}
	}
}
