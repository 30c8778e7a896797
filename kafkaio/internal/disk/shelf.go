package disk

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// A Shelf is the part of the store that copies one changelog partition. It is for one goroutine.
type Shelf struct {
	store  *Store
	name   []byte // the task, then the step
	key    []byte
	seeker *pebble.Iterator

	// What has been put, and not yet written.
	arena   []byte
	pending []span
}

// A span is an entry in the arena. A deleted key has a value length of -1.
type span struct {
	at         int
	key, value int32
}

// A Checkpoint says what a shelf holds.
type Checkpoint struct {
	// Topic is the changelog's id, and Offset the first that the shelf may lack.
	Topic  [16]byte `json:"topic"`
	Offset int64    `json:"offset"`
	// Time is when the changelog was known to say nothing else of what lies before Offset.
	Time time.Time `json:"time"`
}

// Shelf returns the shelf of a step in a task.
func (s *Store) Shelf(task int, step string) *Shelf {
	return &Shelf{store: s, name: wire.AppendText(binary.BigEndian.AppendUint32(nil, uint32(task)), step)}
}

func (s *Shelf) storeKey(dst []byte, kind byte, key []byte) []byte {
	return append(append(append(dst, kind), s.name...), key...)
}

// Get implements [state.Store].
func (s *Shelf) Get(key []byte) ([]byte, error) {
	if s.seeker == nil {
		var err error
		// Pebble's own Get passes over the last level's filters, and so reads a block for every new key.
		if s.seeker, err = s.store.db.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
			return nil, s.store.explain(err)
		}
	}
	if s.key = s.storeKey(s.key[:0], stateKeys, key); !s.seeker.SeekPrefixGE(s.key) {
		return nil, s.store.explain(s.seeker.Error())
	}
	value, err := s.seeker.ValueAndErr()
	return value, s.store.explain(err)
}

// Release lets go of the files that Get has been reading, so that compactions can delete them.
func (s *Shelf) Release() {
	if s.seeker != nil {
		_ = s.seeker.Close() // Get has reported any error
		s.seeker = nil
	}
}

// Scan implements [state.Store].
func (s *Shelf) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	return s.store.scan(s.storeKey(nil, stateKeys, from), s.storeKey(nil, stateKeys, to), func(key, value []byte) bool {
		return visit(key[1+len(s.name):], value)
	})
}

// Put adds an entry to the next Write. A nil value deletes the key.
func (s *Shelf) Put(key, value []byte) error {
	entry := span{len(s.arena), int32(len(key)), int32(len(value))}
	if value == nil {
		entry.value = -1
	}
	s.arena, s.pending = append(append(s.arena, key...), value...), append(s.pending, entry)
	return nil
}

// Pending returns the bytes that wait for a Write.
func (s *Shelf) Pending() int { return len(s.arena) + 16*len(s.pending) }

// Write stores what has been put and the checkpoint, all or nothing.
func (s *Shelf) Write(c Checkpoint) error {
	s.Release()
	keyOf := func(e span) []byte { return s.arena[e.at:][:e.key] }
	// Pebble takes keys in order several times as fast. Of equal keys the last comes first.
	slices.SortFunc(s.pending, func(a, b span) int {
		if order := bytes.Compare(keyOf(a), keyOf(b)); order != 0 {
			return order
		}
		return b.at - a.at
	})
	b := s.store.db.NewBatchWithSize(len(s.arena) + len(s.pending)*(len(s.name)+6) + 256)
	for _, e := range slices.CompactFunc(s.pending, func(a, b span) bool { return bytes.Equal(keyOf(a), keyOf(b)) }) {
		if s.key = s.storeKey(s.key[:0], stateKeys, keyOf(e)); e.value < 0 {
			_ = b.Delete(s.key, nil) // only indexed batches can fail
		} else {
			_ = b.Set(s.key, s.arena[e.at+int(e.key):][:e.value], nil)
		}
	}
	s.arena, s.pending = nil, nil
	checkpoint, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_ = b.Set(s.storeKey(nil, checkpointKeys, nil), checkpoint, nil)
	return s.store.commit(b)
}

// Checkpoint returns that of the last Write, or nil if the shelf is empty.
func (s *Shelf) Checkpoint() (*Checkpoint, error) {
	text, err := s.store.get(s.storeKey(nil, checkpointKeys, nil))
	if text == nil {
		return nil, err
	}
	c := new(Checkpoint)
	if err := json.Unmarshal(text, c); err != nil {
		return nil, errors.Join(ErrCorrupt, err)
	}
	return c, nil
}

// Clear empties the shelf.
func (s *Shelf) Clear() error {
	b, first := s.store.db.NewBatch(), s.storeKey(nil, stateKeys, nil)
	_ = b.DeleteRange(first, []byte(state.After(string(first))), nil) // only indexed batches can fail
	_ = b.Delete(s.storeKey(nil, checkpointKeys, nil), nil)
	return s.store.commit(b)
}
