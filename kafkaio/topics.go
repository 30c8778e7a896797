package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
)

// topicRules is what a topic's configuration means for its writers and readers.
type topicRules struct {
	partitions, maxBytes int
	// compacts and expires tell the cleanup policy. Both are false if it could not be read.
	compacts, expires bool
	// In milliseconds: how far a timestamp may lead or lag the clock, and how long tombstones stay.
	ahead, behind, tombstones int64
}

// rulesOf returns the rules of a topic that ensure has seen.
func (l *link) rulesOf(topic string) (topicRules, bool) {
	l.rulesMu.Lock()
	defer l.rulesMu.Unlock()
	rules, known := l.rules[topic]
	return rules, known
}

func (l *link) lane(w *batch.Writer, topic string, partition int) *batch.Lane {
	rules, _ := l.rulesOf(topic)
	return w.Lane(cluster.Partition{Topic: topic, Index: int32(partition)}, rules.maxBytes)
}

// ensure creates those of the topics that are missing, and checks that the others will do.
func (l *link) ensure(ctx context.Context, tasks int, topics ...Topic) error {
	wanted := make([]string, len(topics))
	for i, t := range topics {
		wanted[i] = t.Name
	}
	err := l.cluster.Retry(ctx, func() error {
		found, err := l.cluster.Describe(ctx, wanted...)
		if err != nil {
			return err
		}
		missing := slices.DeleteFunc(slices.Clone(topics), func(t Topic) bool { return found[t.Name] != nil })
		if len(missing) == 0 {
			return l.readRules(ctx, wanted)
		}
		if err := l.create(ctx, tasks, missing); err != nil {
			return err
		}
		return fmt.Errorf("waiting for topic %s to appear", missing[0].Name)
	})
	for _, t := range topics {
		if err == nil {
			err = l.checkTopic(t, tasks)
		}
	}
	return err
}

func (l *link) create(ctx context.Context, tasks int, topics []Topic) error {
	req := kmsg.NewPtrCreateTopicsRequest()
	for _, t := range topics {
		ask := kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: int32(tasks), ReplicationFactor: -1}
		if t.Partitions == onePartition || t.Name == l.names.deadLetters() {
			ask.NumPartitions = 1
		}
		for name, value := range t.Config {
			ask.Configs = append(ask.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
		}
		req.Topics = append(req.Topics, ask)
	}
	resp, err := req.RequestWith(ctx, l.cluster)
	if err != nil {
		return err
	}
	for _, t := range resp.Topics {
		switch err := kerr.ErrorForCode(t.ErrorCode); {
		case err == nil:
			l.log.Debug().Str("topic", t.Topic).Msg("Created a topic")
		case errors.Is(err, kerr.TopicAlreadyExists):
		case cluster.IsPassing(err) || cluster.IsForbidden(err):
			return fmt.Errorf("topic %s is missing and could not be created: %w", t.Topic, err)
		default:
			if t.ErrorMessage != nil {
				err = fmt.Errorf("%w (%s)", err, *t.ErrorMessage)
			}
			return cluster.Fatalf("topic %s is missing and could not be created: %w\n%s", t.Topic, err, l.Needs())
		}
	}
	return nil
}

func (l *link) readRules(ctx context.Context, topics []string) error {
	described, err := l.cluster.Admin.DescribeTopicConfigs(ctx, topics...)
	if err != nil {
		return err
	}
	l.rulesMu.Lock()
	defer l.rulesMu.Unlock()
	for _, topic := range described {
		if topic.Err != nil {
			return fmt.Errorf("reading the configuration of topic %s: %w", topic.Name, topic.Err)
		}
		config := map[string]string{}
		for _, c := range topic.Configs {
			config[c.Key] = c.MaybeValue()
		}
		number := func(key string, otherwise int64) int64 {
			if n, err := strconv.ParseInt(config[key], 10, 64); err == nil {
				return n
			}
			return otherwise
		}
		rules := topicRules{
			partitions: len(l.cluster.Topic(topic.Name).Leaders),
			maxBytes:   int(number("max.message.bytes", 1<<20)), tombstones: number("delete.retention.ms", 24*60*60*1000),
			ahead: number("message.timestamp.after.max.ms", math.MaxInt64), behind: number("message.timestamp.before.max.ms", math.MaxInt64),
			compacts: strings.Contains(config[cleanupPolicy], "compact"),
			expires:  strings.Contains(config[cleanupPolicy], "delete") && (number(retention, -1) >= 0 || number("retention.bytes", -1) >= 0),
		}
		if config["message.timestamp.type"] == "LogAppendTime" {
			rules.ahead, rules.behind = math.MaxInt64, math.MaxInt64
		}
		l.rules[topic.Name] = rules
	}
	return nil
}

// checkTopic refuses a ready-made internal topic that would lose what the job stores there.
func (l *link) checkTopic(t Topic, tasks int) error {
	rules, _ := l.rulesOf(t.Name)
	partitions, compact := len(l.cluster.Topic(t.Name).Leaders), t.Config[cleanupPolicy] == "compact"
	switch {
	case t.Partitions == perTask && partitions < tasks:
		return cluster.Fatalf("topic %s has %d partitions, and needs one for each of the job's %d tasks", t.Name, partitions, tasks)
	case compact && rules.expires:
		return cluster.Fatalf("topic %s must have %s=compact, or the job's state would expire", t.Name, cleanupPolicy)
	case t.Config != nil && !compact && rules.compacts:
		return cluster.Fatalf("topic %s must have %s=delete, or its records would replace each other", t.Name, cleanupPolicy)
	case t.Partitions == perTask && rules.expires:
		return cluster.Fatalf("topic %s must have %s=-1 and retention.bytes=-1, or records would expire unread", t.Name, retention)
	}
	return nil
}
