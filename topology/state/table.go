package state

import (
	"cmp"

	"github.com/tidwall/btree"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// A Table is one named state. It copies the keys that it keeps, so callers may reuse their memory.
type Table[V any] struct {
	space  *Space
	name   string
	prefix string
	codec  codecs.Codec[V]
	cells  index[V]
	ahead  prefetch.Values[V]
	// ordered says that it may be read in order. From the first such read on, sorted holds the same cells.
	ordered bool
	sorted  *btree.Map[string, *Cell[V]]
	// spare has cells that came and went. Their memory is still in the processor's cache.
	spare   []*Cell[V]
	changed []*Cell[V]
	last    *Cell[V] // a read and then a write of one key cost one lookup
	whole   bool     // the store has no key that cells lacks
	unsaved bool
	// typical is about the encoded size of its values, and stands for one that has not been encoded yet.
	typical int
}

// NewTable adds a table to the space.
func NewTable[V any](s *Space, name string, codec codecs.Codec[V]) *Table[V] {
	t := &Table[V]{space: s, name: name, prefix: string(wire.AppendText(nil, name)), codec: codec}
	s.tables = append(s.tables, t)
	return t
}

// Get returns the key's cell, or nil. Only Put may change it.
func (t *Table[V]) Get(key string) *Cell[V] {
	c := t.cached(key)
	if c == nil {
		if t.whole {
			return nil
		}
		c = t.load(key)
	}
	if !c.present {
		return nil
	}
	return c
}

// Put returns the key's cell for the caller to fill in.
func (t *Table[V]) Put(key string) *Cell[V] {
	c := t.cached(key)
	if c == nil {
		c = t.blind(key)
	}
	c.present = true
	t.touch(c)
	return c
}

// Delete removes the key.
func (t *Table[V]) Delete(key string) {
	c := t.cached(key)
	switch {
	case c == nil && t.whole, c != nil && !c.present:
		return
	case c == nil:
		c = t.blind(key)
	}
	var zero V
	c.Value, c.Expires, c.present = zero, 0, false
	if c.logged || c.stored {
		t.touch(c)
	} else {
		t.forget(c)                                // it came and went between two commits, so nobody need hear of it
		if !t.ordered && len(t.spare) < maxSpare { // those who read in order keep cells' keys
			t.spare = append(t.spare, c)
		}
	}
}

func (t *Table[V]) cached(key string) *Cell[V] {
	if c := t.last; c != nil && c.Key == key {
		return c
	}
	c := t.cells.find(key)
	if c != nil {
		t.last, c.reused = c, true
	}
	return c
}

const maxSpare = 4096

// blind adds a cell without asking the store what it replaces.
func (t *Table[V]) blind(key string) *Cell[V] {
	var c *Cell[V]
	if last := len(t.spare) - 1; last >= 0 {
		c, t.spare = t.spare[last], t.spare[:last]
	}
	if c == nil || !c.recycle(key) {
		c = newCell[V](key)
	}
	c.logged, c.stored = !t.whole, !t.whole
	return t.admit(c, t.typical)
}

func (t *Table[V]) admit(c *Cell[V], encodedSize int) *Cell[V] {
	t.cells.add(c)
	t.last = c
	if t.sorted != nil {
		t.sorted.Set(c.Key, c)
	}
	t.weigh(c, encodedSize)
	return c
}

func (t *Table[V]) forget(c *Cell[V]) {
	t.cells.remove(c)
	if t.sorted != nil {
		t.sorted.Delete(c.Key)
	}
	t.space.weight -= int(c.weight)
	t.last = nil
}

// weigh takes a value's encoded size for the memory that it points to.
func (t *Table[V]) weigh(c *Cell[V], encodedSize int) {
	const indexEntry = 32
	weight := c.size() + encodedSize + indexEntry
	if t.ordered {
		weight += 2 * indexEntry
	}
	t.space.weight += weight - int(c.weight)
	c.weight = int32(weight)
}

// unknownSize is large, so that a table's first flush comes early and tells its true size.
const unknownSize = 16 << 10

func (t *Table[V]) touch(c *Cell[V]) {
	if !c.changed {
		c.changed, c.unsaved, t.unsaved = true, true, true
		t.changed = append(t.changed, c)
		t.space.unflushed += len(c.Key) + cmp.Or(t.typical, unknownSize)
	}
}
