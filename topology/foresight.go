package topology

import (
	"unsafe"

	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// Foresees reports whether the last record found its state here under its Kafka key, as the next may well do.
func (in *Intake) Foresees() bool { return in.home != nil }

// Foresee gets ready for up to [prefetch.Batch] records with these Kafka keys, which it does not keep.
// It changes only their speed.
func (in *Intake) Foresee(keys []string) { in.home.warm(keys) }

// warm fetches the state of keys that are about to be used.
func (s *stepState) warm(keys []string) {
	for _, warm := range s.warmers {
		warm(keys)
	}
}

// warm guesses that each key's map will be asked for the element that was last asked for, as a window's is.
func (m *MapState[K, V]) warm(keys []string) {
	if m.repeats < prefetch.Batch/2 {
		return
	}
	guesses, text := m.guesses[:0], m.guessed[:0]
	for _, key := range keys {
		start := len(text)
		text = appendSortKey(wire.AppendText(text, key), m.last)
		guesses = append(guesses, unsafe.String(&text[start], len(text)-start))
	}
	m.guesses, m.guessed, m.repeats = guesses, text, 0
	m.entries.table.Warm(guesses)
}
