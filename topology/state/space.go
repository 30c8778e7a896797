// Package state keeps a step's state decoded in memory, as a cache over a store of bytes.
//
// Changes leave by two ways. Flush gives what changed since the last flush, for the changelog.
// Save gives what changed since the last save, for the store; only then can memory be freed.
package state

import (
	"fmt"
	"slices"
)

// A Store holds the state as it was last saved. The bytes that it lends last until its next call.
type Store interface {
	// Get returns nil for an absent key.
	Get(key []byte) ([]byte, error)
	// Scan visits the keys from the first up to but not including the second, in order.
	Scan(from, to []byte, visit func(key, value []byte) bool) error
}

// A Put takes one changed entry, and copies it. A nil value deletes the key.
type Put func(key, value []byte) error

// A Space is the state of one step in one task.
type Space struct {
	store Store
	// fail does not return: state is read inside users' functions, which cannot mend a store.
	fail       func(error)
	tables     []table
	weight     int
	unflushed  int
	key, value []byte
}

type table interface {
	flush(Put)
	save(Put)
	trim(keep float64)
	preload(room int)
	isWhole() bool
}

// NewSpace returns an empty cache over the store. fail must not return.
func NewSpace(store Store, fail func(error)) *Space { return &Space{store: store, fail: fail} }

// Weight estimates the bytes of memory that the cache holds.
func (s *Space) Weight() int { return s.weight }

// Unflushed estimates the bytes that Flush would give. It is 0 only if nothing has changed.
func (s *Space) Unflushed() int { return s.unflushed }

// Flush puts the entries that changed since the last flush.
func (s *Space) Flush(put Put) {
	for _, t := range s.tables {
		t.flush(put)
	}
	s.unflushed = 0
}

// Save puts the entries that changed since the last save. It must follow a flush, and the
// store must hold them before the space is used again.
func (s *Space) Save(put Put) {
	for _, t := range s.tables {
		t.save(put)
	}
}

// Trim frees memory until about the given share is left. It must follow a save.
func (s *Space) Trim(keep float64) {
	for _, t := range s.tables {
		t.trim(keep)
	}
}

// Preload reads the tables that fit in room bytes. A table that is whole in memory never asks
// the store about a key that it lacks. It must come first or follow a save.
func (s *Space) Preload(room int) {
	limit, partial := s.weight+room, slices.DeleteFunc(slices.Clone(s.tables), table.isWhole)
	for i, t := range partial {
		t.preload((limit - s.weight) / (len(partial) - i))
	}
}

func (s *Space) check(err error, table string) {
	if err != nil {
		s.fail(fmt.Errorf("state %q: %w", table, err))
	}
}
