// Package compile turns a job file into a graph, through package topology's public API.
//
// A stream's value is an `any` that holds a pointer to its type's layout, and is never changed.
// A function that meets a mistake notes it and returns nil, and its callers then say nothing more.
package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
)

// Options say how to compile a file.
type Options struct {
	// Dir is the folder in which schema files are sought.
	Dir string
	// Offline puts plain JSON in the place of Avro, Protobuf and framed JSON, so that no registry is needed.
	Offline bool
}

// A Job is a compiled job file.
type Job struct {
	Graph    *tp.Graph
	Warnings syntax.Problems
	// Sources and Sinks have the formats of each, by its name in the graph.
	Sources, Sinks map[string]Formats
}

// Formats are those of one topic.
type Formats struct{ Key, Value Format }

// A Format is a type with its codec.
type Format struct {
	Type  *schema.Type
	Codec codecs.Codec[any]
}

type compiler struct {
	Options
	Job
	file     *syntax.File
	problems syntax.Problems

	// open holds the outlines of the records that some step patches.
	open     map[string]bool
	types    map[string]*schema.Type
	records  []*schema.Type
	steps    map[string]*step
	underway map[string]bool // the types and steps being compiled, which must not be reached again
	places   map[string]syntax.Position
}

// File compiles a job file.
func File(file *syntax.File, options Options) (*Job, syntax.Problems) {
	open := map[string]bool{}
	c := compileOnce(file, options, open)
	if len(open) > 0 && len(c.problems) == 0 {
		// Only now is it known which types must keep their undeclared fields from the source on.
		c = compileOnce(file, options, open)
	}
	return &c.Job, c.problems
}

func compileOnce(file *syntax.File, options Options, open map[string]bool) *compiler {
	c := &compiler{
		Options: options, file: file, open: open,
		Job:   Job{Graph: &tp.Graph{}, Sources: map[string]Formats{}, Sinks: map[string]Formats{}},
		types: map[string]*schema.Type{}, steps: map[string]*step{}, underway: map[string]bool{}, places: map[string]syntax.Position{},
	}
	if name := file.Name; name.Given() && tp.CheckTopicName(name.Value) != nil {
		c.fail(name.Position, "a job's name becomes part of its topics' names", "use only letters, digits, dots, _ and -")
	}
	c.declareTypes()
	for _, source := range file.Sources {
		if c.claim(source.Name) {
			c.steps[source.Name.Value] = c.source(source.Name, source.Value)
		}
	}
	for _, step := range file.Steps {
		c.claim(step.Name)
	}
	for _, step := range file.Steps {
		c.step(step.Name)
	}
	for _, sink := range file.Sinks {
		c.sink(sink)
	}
	if len(c.problems) == 0 && !file.Broken {
		c.warnOfUnread()
		c.plan()
	}
	return c
}

func (c *compiler) fail(at syntax.Position, message, hint string) { c.problems.Add(at, message, hint) }

var (
	stepName   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,99}$`)
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)
)

func (c *compiler) validName(name syntax.Text, pattern *regexp.Regexp) bool {
	hint := "use up to 100 letters, digits, _ and -"
	if pattern == identifier {
		hint = "use up to 100 letters, digits and _, and start with a letter"
	}
	valid := pattern.MatchString(name.Value)
	if !valid {
		c.fail(name.Position, fmt.Sprintf("%q cannot be a name here", name.Value), hint)
	}
	return valid
}

// claim reserves a name in the graph.
func (c *compiler) claim(name syntax.Text) bool {
	if earlier, taken := c.places[name.Value]; taken {
		c.fail(name.Position, fmt.Sprintf("the name %q is taken, on line %d", name.Value, earlier.Line), "sources, steps and sinks each need their own")
		return false
	}
	c.places[name.Value] = name.Position
	return c.validName(name, stepName)
}

// spareName names a step that the file implies.
func (c *compiler) spareName(base string, at syntax.Position) string {
	name := base
	for n := 2; c.places[name].Given(); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	c.places[name] = at
	return name
}

var quoted = regexp.MustCompile(`"([^"]*)"`)

// plan has the graph check itself, and places each mistake at the last name that it quotes.
func (c *compiler) plan() {
	_, err := c.Graph.Plan()
	if err == nil {
		return
	}
	for message := range strings.Lines(err.Error()) {
		at := c.file.Position
		for _, name := range quoted.FindAllStringSubmatch(message, -1) {
			if place, known := c.places[name[1]]; known {
				at = place
			}
		}
		hint := ""
		if strings.Contains(message, "must state its event time") {
			hint = "add event_time: {disorder: 5s, quiet: 1m}, with bounds that suit the topic"
		}
		c.fail(at, strings.TrimSpace(message), hint)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
