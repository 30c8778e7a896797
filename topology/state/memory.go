package state

import (
	"bytes"

	"github.com/tidwall/btree"
)

// Memory is a store for tests and dry runs. Its zero value is empty.
type Memory struct {
	entries btree.Map[string, []byte]
}

// Put sets the key, or deletes it if the value is nil.
func (m *Memory) Put(key, value []byte) error {
	if value == nil {
		m.entries.Delete(string(key))
	} else {
		m.entries.Set(string(key), bytes.Clone(value))
	}
	return nil
}

// Get implements [Store].
func (m *Memory) Get(key []byte) ([]byte, error) {
	value, _ := m.entries.Get(string(key))
	return value, nil
}

// Scan implements [Store].
func (m *Memory) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	m.entries.Ascend(string(from), func(key string, value []byte) bool {
		return key < string(to) && visit([]byte(key), value)
	})
	return nil
}

// Len returns the number of entries.
func (m *Memory) Len() int { return m.entries.Len() }
