package state

import (
	"hash/maphash"
	"math/bits"
)

// An index finds cells by key, with open addressing.
//
// Lookups in state are bound by cache misses. Go's map has one for each probe; here the hashes lie
// together in an array small enough to stay in the cache, and a cell is removed without being read.
type index[V any] struct {
	hashes []uint32 // zero for a free slot
	cells  []*Cell[V]
	count  int
	warmth uintptr // what Warm read, kept so that its loads are not compiled away
}

var seed = maphash.MakeSeed()

func hashOf(key string) uint32 { return uint32(maphash.String(seed, key)) | 1<<31 }

func (x *index[V]) find(key string) *Cell[V] {
	if x.count == 0 {
		return nil
	}
	hash, mask := hashOf(key), uint32(len(x.hashes)-1)
	for i := hash & mask; x.hashes[i] != 0; i = (i + 1) & mask {
		if x.hashes[i] == hash && x.cells[i].Key == key {
			return x.cells[i]
		}
	}
	return nil
}

// add takes a cell whose key is new.
func (x *index[V]) add(c *Cell[V]) {
	if x.count >= len(x.hashes)*5/8 {
		x.resize()
	}
	c.hash = hashOf(c.Key)
	x.place(c.hash, c)
	x.count++
}

func (x *index[V]) place(hash uint32, c *Cell[V]) {
	mask := uint32(len(x.hashes) - 1)
	i := hash & mask
	for x.hashes[i] != 0 {
		i = (i + 1) & mask
	}
	x.hashes[i], x.cells[i] = hash, c
}

func (x *index[V]) resize() {
	hashes, cells, size := x.hashes, x.cells, 1<<bits.Len(uint(2*x.count+7))
	x.hashes, x.cells = make([]uint32, size), make([]*Cell[V], size)
	for i, hash := range hashes {
		if hash != 0 {
			x.place(hash, cells[i])
		}
	}
}

// remove takes out a cell that is in the index, and moves up those that had been pushed past it.
func (x *index[V]) remove(c *Cell[V]) {
	mask := uint32(len(x.hashes) - 1)
	gap := c.hash & mask
	for x.hashes[gap] != c.hash || x.cells[gap] != c {
		gap = (gap + 1) & mask
	}
	for i := (gap + 1) & mask; x.hashes[i] != 0; i = (i + 1) & mask {
		if (i-x.hashes[i])&mask >= (i-gap)&mask {
			x.hashes[gap], x.cells[gap], gap = x.hashes[i], x.cells[i], i
		}
	}
	x.hashes[gap], x.cells[gap] = 0, nil
	x.count--
}

// all returns the cells as they are now, so the caller may remove some.
func (x *index[V]) all() []*Cell[V] {
	cells := make([]*Cell[V], 0, x.count)
	for _, c := range x.cells {
		if c != nil {
			cells = append(cells, c)
		}
	}
	return cells
}

// shrink gives back the room of cells that have gone.
func (x *index[V]) shrink() {
	if len(x.hashes) > 8*(x.count+8) {
		x.resize()
	}
}
