package topology

import (
	"github.com/braid/braid/topology/state"
)

// Unflushed estimates the bytes that a flush would give.
func (t *Task) Unflushed() (size int) {
	for _, s := range t.steps {
		size += s.space.Unflushed() + s.parcelled
	}
	return size
}

// Flush gives the host what the task still holds: shuffled records, and the state that changed.
func (t *Task) Flush() (err error) {
	defer t.catch(&err)
	t.record = inFlight{}
	for _, s := range t.steps {
		t.at = s.node.id
		s.flush()
	}
	return nil
}

// Weight estimates the bytes of memory that the task's state takes.
func (t *Task) Weight() (weight int) {
	for _, s := range t.steps {
		weight += s.space.Weight()
	}
	return weight
}

// Save puts the state that the stores lack. All of the task's work must have been flushed and
// committed, so that a store never leads its changelog, and the stores must hold what was put
// before the task is used again.
func (t *Task) Save(put func(step string) state.Put) (err error) {
	defer t.catch(&err)
	for _, s := range t.steps {
		s.space.Save(put(s.node.name))
	}
	return nil
}

// Fit brings the task's memory well within a budget of bytes, or reads in state that fits with room
// to spare. It must come first or follow Save.
func (t *Task) Fit(budget int) (err error) {
	defer t.catch(&err)
	weight := t.Weight()
	for _, s := range t.steps {
		if weight > budget*3/4 {
			s.space.Trim(float64(budget) / 2 / float64(weight))
		} else {
			s.space.Preload((budget*7/8 - weight) / len(t.steps))
		}
	}
	return nil
}
