package kafkaio

import (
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
	return errors.Join(problems...)
}

func misreading(now, stored topology.StoredState) error {
	if now.Kind != stored.Kind {
		return fmt.Errorf("it was a %s and is now a %s", stored.Kind, now.Kind)
	}
	return now.Shape.Reads(stored.Shape)
}
