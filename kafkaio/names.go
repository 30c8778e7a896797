package kafkaio

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/braid/braid/topology"
)

// names has the names of a job's own topics.
type names struct {
	id   string
	plan *topology.Plan
}

func (n names) meta() string                 { return n.id + "-meta" }
func (n names) progress() string             { return n.id + "-progress" }
func (n names) deadLetters() string          { return n.id + "-dead-letters" }
func (n names) replay() string               { return n.id + "-replay" }
func (n names) changelog(step string) string { return n.id + "-" + step + "-changelog" }
func (n names) shuffle(step string) string   { return n.id + "-" + step + "-shuffle" }

// internal reports whether the topic is Kafka's own, or could be this job's in any of its versions.
func (n names) internal(topic string) bool {
	rest, ours := strings.CutPrefix(topic, n.id+"-")
	return strings.HasPrefix(topic, "__") || ours && (strings.HasSuffix(rest, "-changelog") || strings.HasSuffix(rest, "-shuffle") ||
		slices.Contains([]string{n.meta(), n.progress(), n.deadLetters(), n.replay()}, topic))
}

func (n names) check() error {
	for _, step := range n.plan.Steps {
		if n.internal(step.Topic) {
			return fmt.Errorf("topic %s has a name that is kept for internal topics; give it or the job another", step.Topic)
		}
	}
	for _, t := range n.own() {
		if topology.CheckTopicName(t.Name) != nil {
			return fmt.Errorf("the name of topic %s would be too long; shorten the id or the step's name", t.Name)
		}
	}
	return nil
}

// Needs is what a job needs of a cluster.
type Needs struct {
	Topics []Topic
	ACLs   []ACL
	// Choosing names the sinks that choose their topics from the records, and need rights to those too.
	Choosing []string
}

// A Topic is one that a job uses.
type Topic struct {
	Name, Role string
	// Partitions is "1", "tasks" for as many as the job has tasks, or "any".
	Partitions string
	// Config is what the job creates the topic with.
	Config map[string]string
}

// An ACL is a right that a job needs.
type ACL struct {
	// Resource is "topic", "group" or "transactional-id".
	Resource, Name string
	Prefixed       bool
	Operations     []string
}

const (
	onePartition, perTask, anyPartitions = "1", "tasks", "any"

	cleanupPolicy, retention = "cleanup.policy", "retention.ms"
)

func internalConfig(policy string) map[string]string {
	config := map[string]string{
		cleanupPolicy:       policy,
		"max.message.bytes": strconv.Itoa(topology.MaxInternalRecord),
		"segment.bytes":     strconv.Itoa(64 << 20), // only closed segments are compacted or deleted
	}
	if policy == "delete" {
		config[retention], config["retention.bytes"] = "-1", "-1"
	}
	return config
}

// own lists the topics that must exist for the job to start, apart from inputs and outputs.
func (n names) own() []Topic {
	topics := []Topic{
		n.metaTopic(),
		{n.progress(), "progress", onePartition, internalConfig("compact")},
		{n.deadLetters(), "dead letters", anyPartitions, internalConfig("delete")},
	}
	for _, step := range n.plan.Steps {
		if step.Stateful {
			topics = append(topics, Topic{n.changelog(step.Name), "changelog", perTask, internalConfig("compact")})
		}
	}
	for _, step := range n.plan.Keyed {
		topics = append(topics, Topic{n.shuffle(step.Name), "shuffle", perTask, internalConfig("delete")})
	}
	return topics
}

func (n names) metaTopic() Topic {
	return Topic{n.meta(), "meta", onePartition, internalConfig("compact")}
}

func (n names) replayTopic() Topic {
	return Topic{n.replay(), "replay (needed only to replay dead letters)", perTask, internalConfig("delete")}
}

func outputTopic(name string) Topic {
	return Topic{Name: name, Role: "output", Partitions: anyPartitions}
}

// Needs returns the topics and rights to ask for where the job may not create topics itself.
func (s *Service) Needs() Needs {
	var needs Needs
	allow := func(resource, name string, prefixed bool, operations ...string) {
		needs.ACLs = append(needs.ACLs, ACL{resource, name, prefixed, operations})
	}
	for _, origin := range s.plan.Origins {
		name := origin.Topic
		if origin.Pattern != nil {
			name, _ = origin.Pattern.LiteralPrefix()
		} else {
			needs.Topics = append(needs.Topics, Topic{Name: name, Role: "input", Partitions: anyPartitions})
		}
		if name == "" {
			allow("topic", "*", false, "Read")
		} else {
			allow("topic", name, origin.Pattern != nil, "Read")
		}
	}
	for _, name := range s.plan.Outputs {
		needs.Topics = append(needs.Topics, outputTopic(name))
		allow("topic", name, false, "Write", "DescribeConfigs")
	}
	for _, step := range s.plan.Steps {
		if step.Kind == "sink" && step.Topic == "" {
			needs.Choosing = append(needs.Choosing, step.Name)
		}
	}
	needs.Topics = append(append(needs.Topics, s.names.own()...), s.names.replayTopic())
	allow("topic", s.settings.ID+"-", true, "Read", "Write", "Delete", "DescribeConfigs")
	allow("group", s.settings.ID, true, "Read")
	allow("transactional-id", s.settings.ID+"-", true, "Write")
	return needs
}

// String lists the needs, one to a line.
func (n Needs) String() string {
	lines := []string{`The job needs these topics ("tasks" is by default the partition count of its largest input):`}
	for _, t := range n.Topics {
		facts := []string{fmt.Sprintf("  %s: %s, partitions: %s", t.Name, t.Role, t.Partitions)}
		for _, key := range slices.Sorted(maps.Keys(t.Config)) {
			facts = append(facts, key+"="+t.Config[key])
		}
		lines = append(lines, strings.Join(facts, ", "))
	}
	lines = append(lines, "and these rights:")
	for _, acl := range n.ACLs {
		name := acl.Name
		if acl.Prefixed {
			name += "*"
		}
		lines = append(lines, fmt.Sprintf("  %s %s: %s", acl.Resource, name, strings.Join(acl.Operations, ", ")))
	}
	for _, sink := range n.Choosing {
		lines = append(lines, fmt.Sprintf("  and on each topic that %q may choose: Write, DescribeConfigs, and Create unless it exists", sink))
	}
	return strings.Join(lines, "\n")
}
