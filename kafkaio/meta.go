package kafkaio

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/braid/braid/kafkaio/internal/batch"
	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/txn"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/wire"
)

// storedFormat is the version of all that a job stores in Kafka. docs/stored-data.md describes it.
const storedFormat = 1

// meta is what a job knows of itself across instances and restarts. The meta topic is a log of
// additions to it, so instances that start together agree with no lock: the first to speak wins.
type meta struct {
	Format int                   `json:"format"`
	Tasks  int                   `json:"tasks,omitempty"`
	Topics map[string]topicFacts `json:"topics,omitempty"`
	// Asked is the setting that Tasks came from. Only another changes it, so all agree while partitions are added.
	Asked int `json:"asked,omitempty"`
	// Patterns are those that have had their first start. Topics that match one later are read whole.
	Patterns []string `json:"patterns,omitempty"`
	// Steps has what each stateful step stores, by name.
	Steps     map[string]map[string]topology.StoredState `json:"steps,omitempty"`
	Abandoned []string                                   `json:"abandoned,omitempty"`
}

// topicFacts describe a topic as the job first saw it.
type topicFacts struct {
	ID string `json:"id"`
	// Start has an input's first offsets to read, unless it is read from the earliest.
	Start []int64 `json:"start,omitempty"`
	// End has an input's high watermarks, up to which it is loaded first.
	End []int64 `json:"end,omitempty"`
}

func newMeta() *meta {
	return &meta{Format: storedFormat, Topics: map[string]topicFacts{}, Steps: map[string]map[string]topology.StoredState{}}
}

// reopens reports whether the number of tasks is to be worked out anew for a setting.
func (m *meta) reopens(asked int) bool { return m.Tasks == 0 || asked != 0 && asked != m.Asked }

func (m *meta) absorb(record []byte) error {
	var news meta
	if err := json.Unmarshal(record, &news); err != nil || news.Format != storedFormat {
		return fmt.Errorf("it has a record that is not in format %d: a later version of Braid or another program wrote it", storedFormat)
	}
	if news.Tasks != 0 && m.reopens(news.Asked) {
		m.Tasks, m.Asked = news.Tasks, news.Asked
	}
	for name, facts := range news.Topics {
		if _, known := m.Topics[name]; !known {
			m.Topics[name] = facts
		}
	}
	for step, states := range news.Steps {
		if m.Steps[step] == nil {
			m.Steps[step] = map[string]topology.StoredState{}
		}
		maps.Copy(m.Steps[step], states)
	}
	m.Patterns, m.Abandoned = append(m.Patterns, news.Patterns...), append(m.Abandoned, news.Abandoned...)
	return nil
}

func (l *link) readMeta(ctx context.Context) (*meta, error) {
	m := newMeta()
	return m, l.readAll(ctx, cluster.Partition{Topic: l.names.meta()}, func(r *wire.Record) error {
		if err := m.absorb(r.Value); err != nil {
			return cluster.Fatalf("topic %s cannot be read: %w", r.Topic, err)
		}
		return nil
	})
}

func (l *link) readMetaIfAny(ctx context.Context) (*meta, error) {
	if _, err := l.describe(ctx, l.names.meta()); err != nil || l.cluster.Topic(l.names.meta()) == nil {
		return newMeta(), err
	}
	return l.readMeta(ctx)
}

func idOf(t *cluster.Topic) string { return hex.EncodeToString(t.ID[:]) }

// keepers lists the job's own topics whose loss would go unnoticed but for their ids.
func (l *link) keepers() (topics []string) {
	for _, t := range l.names.own() {
		if t.Partitions != anyPartitions && t.Name != l.names.meta() {
			topics = append(topics, t.Name)
		}
	}
	return topics
}

const resetAdvice = "To start the job afresh, run its reset command, with --from if need be"

func (l *link) checkIdentities(m *meta, inputs []input, found map[string]*cluster.Topic) error {
	topics := l.keepers()
	for _, in := range inputs {
		topics = append(topics, in.Name)
	}
	for _, name := range topics {
		if facts, known := m.Topics[name]; known && (found[name] == nil || idOf(found[name]) != facts.ID) {
			return fmt.Errorf("topic %s has been deleted or recreated since the job first used it, "+
				"so its offsets and state no longer fit together. %s", name, resetAdvice)
		}
	}
	return nil
}

// recordNews writes what the meta topic lacks, and reports whether there was any.
func (l *link) recordNews(ctx context.Context, producer *txn.Producer, lay *layout) (bool, error) {
	known, news := lay.meta, newMeta()
	if known.reopens(l.settings.Tasks) {
		news.Tasks, news.Asked = lay.tasks, l.settings.Tasks
	}
	for _, name := range l.keepers() {
		if _, found := known.Topics[name]; !found {
			news.Topics[name] = topicFacts{ID: idOf(l.cluster.Topic(name))}
		}
	}
	for _, in := range lay.inputs {
		if _, found := known.Topics[in.Name]; !found {
			facts, err := l.firstSight(ctx, in, known)
			if err != nil {
				return false, err
			}
			news.Topics[in.Name] = facts
		}
	}
	for _, origin := range l.plan.Origins {
		if origin.Pattern != nil && !slices.Contains(known.Patterns, origin.Pattern.String()) {
			news.Patterns = append(news.Patterns, origin.Pattern.String())
		}
	}
	for _, step := range l.plan.Steps {
		for name, now := range step.States {
			if stored, found := known.Steps[step.Name][name]; !found || stored.Shape.Reads(now.Shape) != nil {
				news.Steps[step.Name] = step.States
			}
		}
	}
	for _, name := range l.settings.Abandon {
		if !slices.Contains(known.Abandoned, name) {
			news.Abandoned = append(news.Abandoned, name)
		}
	}
	if reflect.DeepEqual(news, newMeta()) {
		return false, nil
	}
	return true, l.record(ctx, producer, news)
}

// recordTasks comes before the topics that have a partition for each task. Otherwise a first start
// that was cut short could leave them too small for the next, if an input has grown meanwhile.
func (l *link) recordTasks(ctx context.Context, producer *txn.Producer, tasks int) error {
	if err := l.ensure(ctx, tasks, l.names.metaTopic()); err != nil {
		return err
	}
	return l.record(ctx, producer, &meta{Format: storedFormat, Tasks: tasks, Asked: l.settings.Tasks})
}

func (l *link) record(ctx context.Context, producer *txn.Producer, news *meta) error {
	record, err := json.Marshal(news)
	if err != nil {
		return err
	}
	w := batch.NewWriter(l.compressor)
	// A key of its own keeps each record from being compacted away.
	if err := l.lane(w, l.names.meta(), 0).Add(&wire.Record{Key: []byte(rand.Text()), Value: record, Timestamp: time.Now().UnixMilli()}); err != nil {
		return cluster.Fatal{Err: err}
	}
	return producer.Commit(ctx, w.Close(), nil, nil)
}

func (l *link) firstSight(ctx context.Context, in input, known *meta) (topicFacts, error) {
	facts, partitions := topicFacts{ID: idOf(in.Topic)}, in.Partitions()
	if pattern := in.origin.Pattern; pattern != nil && slices.Contains(known.Patterns, pattern.String()) {
		return facts, nil
	}
	ends, err := l.cluster.Offsets(ctx, cluster.End, partitions...)
	if err != nil {
		return facts, err
	}
	var starts map[cluster.Partition]int64
	switch from := l.settings.From; {
	case l.isTable(in.origin): // part of a table would give wrong answers
	case from.Latest:
		starts = ends
	case !from.Time.IsZero():
		starts, err = l.cluster.Offsets(ctx, max(0, from.Time.UnixMilli()), partitions...)
	}
	for _, p := range partitions {
		facts.End = append(facts.End, ends[p])
		if start, found := starts[p]; start < 0 {
			facts.Start = append(facts.Start, ends[p])
		} else if found {
			facts.Start = append(facts.Start, start)
		}
	}
	return facts, err
}
