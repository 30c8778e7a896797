package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/braid/braid/kafkaio/internal/cluster"
)

// A Reset is what must be deleted for a job to start afresh. Inputs and outputs are never part of it.
type Reset struct {
	Topics []string
	Group  string

	service     *Service
	deadLetters bool
}

// PlanReset finds what a reset would delete. It fails while an instance of the job is running.
func (s *Service) PlanReset(ctx context.Context, deadLettersToo bool) (*Reset, error) {
	l, err := s.link(ctx)
	if err != nil {
		return nil, err
	}
	defer l.close()
	if err := l.checkStopped(ctx); err != nil {
		return nil, err
	}
	topics := append(l.keepers(), s.names.meta(), s.names.replay())
	if deadLettersToo {
		topics = append(topics, s.names.deadLetters())
	}
	found, err := l.describe(ctx, topics...)
	if err == nil && found[s.names.meta()] != nil { // it knows the topics of steps that the job no longer has
		var m *meta
		if m, err = l.readMeta(ctx); err == nil {
			found, err = l.describe(ctx, append(topics, slices.DeleteFunc(slices.Collect(maps.Keys(m.Topics)), func(topic string) bool {
				return !s.names.internal(topic) || slices.Contains(topics, topic)
			})...)...)
		}
	}
	return &Reset{slices.Sorted(maps.Keys(found)), s.settings.ID, s, deadLettersToo}, s.explain(err)
}

func (l *link) checkStopped(ctx context.Context) error {
	groups, err := l.cluster.Admin.DescribeGroups(ctx, l.settings.ID)
	if err == nil && len(groups[l.settings.ID].Members) > 0 {
		return fmt.Errorf("the job is running. Stop its instances first; one that was named or killed counts for %v more", l.settings.SessionTimeout)
	}
	return err
}

// Do deletes the job's offsets and state, and records that it is to start where its settings say.
// If it is cut short, the job refuses to start until it has been done again.
func (r *Reset) Do(ctx context.Context) error {
	if err := r.delete(ctx); err != nil {
		return err
	}
	l, err := r.service.link(ctx) // the last one knew the topics by their old ids
	if err != nil {
		return err
	}
	defer l.close()
	producer, err := l.producer(ctx, "reset", r.Group)
	if err == nil {
		_, err = l.prepare(ctx, producer)
	}
	return l.explain(err)
}

func (r *Reset) delete(ctx context.Context) error {
	l, err := r.service.link(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	groups := []string{r.Group}
	if r.deadLetters {
		groups = append(groups, l.names.replay())
	}
	// Kafka refuses to delete a group with members, so nothing goes if the job has been started meanwhile.
	for _, group := range groups {
		err := l.cluster.Retry(ctx, func() error {
			_, err := l.cluster.Admin.DeleteGroup(ctx, group)
			return err
		})
		if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return fmt.Errorf("deleting group %s: %w", group, err)
		}
	}
	// The meta topic goes last, as it is what tells that the others are missing.
	isMeta := func(topic string) bool { return topic == l.names.meta() }
	for _, topics := range [][]string{slices.DeleteFunc(slices.Clone(r.Topics), isMeta), {l.names.meta()}} {
		if err := l.cluster.Retry(ctx, func() error { return l.deleteTopics(ctx, topics) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) deleteTopics(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	left, err := l.cluster.Describe(ctx, topics...)
	if err != nil || len(left) == 0 {
		return err
	}
	results, err := l.cluster.Admin.DeleteTopics(ctx, slices.Collect(maps.Keys(left))...)
	for _, result := range results {
		if result.Err != nil && !cluster.IsPassing(result.Err) {
			return fmt.Errorf("deleting topic %s: %w", result.Topic, result.Err)
		}
	}
	return errors.Join(err, errors.New("waiting for the topics to go"))
}
