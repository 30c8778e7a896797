package state

import (
	"strings"
	"unsafe"
)

// A Cell is one key's entry.
type Cell[V any] struct {
	Value V
	Key   string
	// Expires is in epoch milliseconds. Zero means never.
	Expires int64
	weight  int32
	hash    uint32
	present bool
	changed bool  // since the last flush
	unsaved bool  // since the last save
	logged  bool  // the changelog may hold a value for the key
	stored  bool  // the store may
	reused  bool  // found in memory since the last trim
	room    uint8 // the bytes right behind the cell that hold its key
}

// newCell returns an absent cell with its own copy of the key. A short key lies in the cell's own
// memory, which saves an allocation and a cache miss.
func newCell[V any](key string) *Cell[V] {
	switch {
	case len(key) <= 16:
		return cellWith[V, [16]byte](key)
	case len(key) <= 32:
		return cellWith[V, [32]byte](key)
	case len(key) <= 64:
		return cellWith[V, [64]byte](key)
	}
	return &Cell[V]{Key: strings.Clone(key)}
}

func cellWith[V, Room any](key string) *Cell[V] {
	both := new(struct {
		Cell[V]
		bytes Room
	})
	both.room = uint8(unsafe.Sizeof(both.bytes))
	both.setKey((*byte)(unsafe.Pointer(&both.bytes)), key)
	return &both.Cell
}

func (c *Cell[V]) setKey(at *byte, key string) {
	c.Key = unsafe.String(at, copy(unsafe.Slice(at, c.room), key))
}

// recycle makes a forgotten cell that of another key, if that fits.
func (c *Cell[V]) recycle(key string) bool {
	if c.Key == "" || len(key) > int(c.room) {
		return false
	}
	c.setKey(unsafe.StringData(c.Key), key)
	c.weight, c.reused = 0, false
	return true
}

func (c *Cell[V]) size() int { return int(unsafe.Sizeof(*c)) + max(int(c.room), len(c.Key)) }
