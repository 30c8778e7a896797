package kafkaio

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/txn"
	"github.com/braid/braid/topology"
)

// A layout is the job's topics as one session knows them. When they change, a new session begins.
type layout struct {
	tasks  int
	meta   *meta
	inputs []input
	replay *cluster.Topic // nil until dead letters are first replayed
	// sizes has the partition count of each topic that is read or written.
	sizes map[string]int
}

// An input is a topic that a source reads.
type input struct {
	*cluster.Topic
	origin *topology.Origin
}

// errRelayout ends a session in good order, for the next to take in new topics or partitions.
var errRelayout = errors.New("the job's topics have changed")

// survey finds the topics that exist now, of those that the job reads and those given.
func (l *link) survey(ctx context.Context, others ...string) (inputs []input, found map[string]*cluster.Topic, err error) {
	topics := append(slices.Clone(others), l.names.replay())
	for _, origin := range l.plan.Origins {
		if topics = append(topics, origin.Topic); origin.Pattern != nil {
			topics = nil // all of them
			break
		}
	}
	if found, err = l.describe(ctx, topics...); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if origin := l.plan.OriginOf(name); origin != nil && !l.names.internal(name) {
			inputs = append(inputs, input{found[name], origin})
		} else if name != l.names.replay() && !slices.Contains(others, name) {
			delete(found, name)
		}
	}
	return inputs, found, nil
}

func sizesOf(topics map[string]*cluster.Topic) map[string]int {
	sizes := map[string]int{}
	for name, t := range topics {
		sizes[name] = len(t.Leaders)
	}
	return sizes
}

func (l *link) checkInputs(inputs []input) error {
	var missing []error
	for _, origin := range l.plan.Origins {
		if origin.Pattern == nil && !slices.ContainsFunc(inputs, func(in input) bool { return in.origin == origin }) {
			missing = append(missing, cluster.Fatalf("input topic %s does not exist; create it, or mend its name in the job", origin.Topic))
		}
	}
	return errors.Join(missing...)
}

// prepare checks the job against what it has stored, creates its topics, and records what is new.
func (l *link) prepare(ctx context.Context, producer *txn.Producer) (*layout, error) {
	topics := l.names.own()
	for _, name := range l.plan.Outputs {
		topics = append(topics, outputTopic(name))
	}
	var others []string
	for _, t := range topics {
		others = append(others, t.Name)
	}
	lay := &layout{}
	var found map[string]*cluster.Topic
	// Each further round finds out whether another instance recorded the same things first.
	for {
		var err error
		if lay.meta, err = l.readMetaIfAny(ctx); err != nil {
			return nil, err
		}
		if lay.sizes == nil { // after the meta, or a topic that another instance has just recorded would seem deleted
			if lay.inputs, found, err = l.survey(ctx, others...); err != nil {
				return nil, err
			}
			lay.replay = found[l.names.replay()]
		}
		if err := l.checkInputs(lay.inputs); err != nil {
			return nil, err
		}
		if lay.tasks, err = l.countTasks(lay); err != nil {
			return nil, err
		}
		if err := errors.Join(l.checkStates(lay.meta), l.checkIdentities(lay.meta, lay.inputs, found)); err != nil {
			return nil, cluster.Fatal{Err: err}
		}
		if lay.meta.Tasks == 0 {
			if err := l.recordTasks(ctx, producer, lay.tasks); err != nil {
				return nil, err
			}
			continue
		}
		if lay.sizes == nil {
			if err := l.ensure(ctx, lay.tasks, topics...); err != nil {
				return nil, err
			}
			for _, name := range others {
				found[name] = l.cluster.Topic(name)
			}
			lay.sizes = sizesOf(found)
		}
		if changed, err := l.recordNews(ctx, producer, lay); err != nil || !changed {
			return lay, err
		}
	}
}

func (l *link) countTasks(lay *layout) (int, error) {
	stored, asked, most := lay.meta.Tasks, l.settings.Tasks, 1
	for _, in := range lay.inputs {
		if !in.origin.Broadcast {
			most = max(most, len(in.Leaders))
		}
	}
	if len(l.plan.Keyed) == 0 { // a task with no partition and no shuffle would have nothing to do
		asked = min(asked, most)
	}
	switch {
	case !lay.meta.reopens(l.settings.Tasks):
		return stored, nil
	case stored != 0 && len(lay.meta.Steps) > 0 && asked != stored:
		return 0, cluster.Fatalf("the job's state is spread over %d tasks, so it cannot have %d; leave --tasks out, or reset the job", stored, asked)
	case asked != 0:
		return asked, nil
	}
	return most, nil
}

// watch returns errRelayout when topics or partitions have come or gone.
func (l *link) watch(ctx context.Context, lay *layout) error {
	sizes := maps.Clone(lay.sizes)
	l.rulesMu.Lock()
	for topic, rules := range l.rules { // these include the topics that sinks have chosen since
		sizes[topic] = rules.partitions
	}
	l.rulesMu.Unlock()
	_, found, err := l.survey(ctx, slices.Collect(maps.Keys(sizes))...)
	if err == nil && !maps.Equal(sizesOf(found), sizes) {
		return errRelayout
	}
	return err
}

// committable lists the partitions that tasks keep their place in through the group's offsets.
func (l *link) committable(lay *layout) (partitions []cluster.Partition) {
	for _, in := range lay.inputs {
		if !in.origin.Broadcast {
			partitions = append(partitions, in.Partitions()...)
		}
	}
	for _, step := range l.plan.Keyed {
		partitions = append(partitions, l.cluster.Topic(l.names.shuffle(step.Name)).Partitions()[:lay.tasks]...)
	}
	if lay.replay != nil {
		partitions = append(partitions, lay.replay.Partitions()...)
	}
	return partitions
}
