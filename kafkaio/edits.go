package kafkaio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/braid/braid/topology"
)

// within reports whether a state is, or is part of, one of those named.
func within(names []string, path string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(path+"/", name+"/") })
}

// checkStates refuses an edit of the job that would orphan or misread what is stored.
func (l *link) checkStates(m *meta) error {
	declared := map[string]map[string]topology.StoredState{}
	for _, step := range l.plan.Steps {
		declared[step.Name] = step.States
	}
	var problems []error
	var reported []string
	for _, step := range slices.Sorted(maps.Keys(m.Steps)) {
		for _, name := range slices.Sorted(maps.Keys(m.Steps[step])) {
			stored, path := m.Steps[step][name], step+"/"+name
			now, kept := declared[step][name]
			if len(declared[step]) == 0 || strings.HasPrefix(name, "/") {
				path = step
			}
			var err error
			switch {
			case within(reported, path), !kept && (within(m.Abandoned, path) || within(l.settings.Abandon, path)):
			case !kept:
				err = fmt.Errorf("the job has stored state for %s, which it no longer declares. "+
					"If that was renamed, give it its old name. To go on without it, start once with --abandon %s", path, path)
			case within(m.Abandoned, path):
				err = fmt.Errorf("state %s was abandoned, and what is left of it is stale. Give the new one another name", path)
			case misreading(now, stored) != nil:
				err = fmt.Errorf("the job would misread its stored state %s: %w. "+
					"Undo that, or give it a new name and start once with --abandon %s", path, misreading(now, stored), path)
			}
			if err != nil {
				problems, reported = append(problems, err), append(reported, path)
			}
		}
	}
	for _, step := range l.plan.Steps {
		for name := range step.States {
			if path := step.Name + "/" + name; within(l.settings.Abandon, path) {
				return fmt.Errorf("the job still declares %s, so that cannot be abandoned", path)
			}
		}
	}
	return errors.Join(append(problems, l.checkTables(m))...)
}

// isTable reports whether a source is read whole into state before it is used.
func (l *link) isTable(origin *topology.Origin) bool {
	return origin.Broadcast || slices.ContainsFunc(l.plan.Origins, func(o *topology.Origin) bool { return slices.Contains(o.WaitsFor, origin) })
}

// checkTables refuses new state that a table should fill, when the job has read past that table's rows.
func (l *link) checkTables(m *meta) error {
	read := map[string]string{} // by step without state: a table that it passes on, and that has been read before
	for _, origin := range l.plan.Origins {
		_, known := m.Topics[origin.Topic]
		if l.isTable(origin) && (known || origin.Pattern != nil && slices.Contains(m.Patterns, origin.Pattern.String())) {
			read[origin.Name] = origin.Name
		}
	}
	for _, step := range l.plan.Steps {
		table := read[step.Name]
		for _, edge := range step.Inputs {
			table = cmp.Or(table, read[edge.Step])
		}
		if !step.Stateful {
			read[step.Name] = table
			continue
		}
		replaces := slices.ContainsFunc(l.settings.Abandon, func(name string) bool {
			return within([]string{step.Name}, name) && !slices.Contains(m.Abandoned, name)
		})
		for name, state := range step.States {
			_, stored := m.Steps[step.Name][name]
			if table != "" && !stored && (m.Steps[step.Name] == nil || replaces || state.Kind == "broadcast") {
				return fmt.Errorf("step %q has new state that source %q should fill, but the job has read that source already, "+
					"so the state would lack its earlier records. %s", step.Name, table, resetAdvice)
			}
		}
	}
	return nil
}

func misreading(now, stored topology.StoredState) error {
	if now.Kind != stored.Kind {
		return fmt.Errorf("it was a %s and is now a %s", stored.Kind, now.Kind)
	}
	return now.Shape.Reads(stored.Shape)
}
