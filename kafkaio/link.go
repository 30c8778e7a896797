package kafkaio

import (
	"context"
	"sync"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/fetch"
	"github.com/braid/braid/kafkaio/internal/txn"
	"github.com/braid/braid/topology/wire"
)

// A link is the service with a connection: what a session and the one-off commands start from.
type link struct {
	*Service
	cluster *cluster.Cluster
	fetcher *fetch.Fetcher
	close   func()

	rulesMu sync.Mutex
	rules   map[string]topicRules
}

func (s *Service) link(ctx context.Context) (*link, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	fetching, stop := context.WithCancel(context.Background())
	return &link{
		Service: s, cluster: c, fetcher: fetch.New(fetching, c, s.pace.fetch), rules: map[string]topicRules{},
		close: func() { stop(); c.Close() },
	}, nil
}

// producer opens the producer with a transactional id of the job's.
func (l *link) producer(ctx context.Context, name, group string) (*txn.Producer, error) {
	return txn.Open(ctx, l.cluster, txn.Options{
		ID: l.settings.ID + "-" + name, Group: group, Timeout: l.settings.SessionTimeout, RequestBytes: l.settings.MaxRequestBytes,
	})
}

func (l *link) describe(ctx context.Context, topics ...string) (found map[string]*cluster.Topic, err error) {
	err = l.cluster.Retry(ctx, func() error {
		found, err = l.cluster.Describe(ctx, topics...)
		return err
	})
	return found, err
}

// readAll visits a partition's committed records up to its high watermark.
func (l *link) readAll(ctx context.Context, p cluster.Partition, visit func(*wire.Record) error) error {
	start, end, err := l.cluster.Bounds(ctx, p)
	if err != nil {
		return err
	}
	return l.fetcher.Read(ctx, p, start, end, visit)
}
