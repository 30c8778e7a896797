package state

import (
	"unsafe"

	"github.com/braid/braid/topology/prefetch"
)

// Warm brings the cells of up to [prefetch.Batch] keys into the processor's cache. A lookup waits for memory
// two or three times in a row; here the waits of many keys overlap, as no load depends on the one before.
func (t *Table[V]) Warm(keys []string) {
	x := &t.cells
	if x.count < prefetch.Batch {
		return
	}
	var hashes [prefetch.Batch]uint32
	var cells [prefetch.Batch]*Cell[V]
	mask, sum, found := uint32(len(x.hashes)-1), uintptr(0), 0
	for i, key := range keys {
		hashes[i] = hashOf(key)
	}
	for _, hash := range hashes[:len(keys)] {
		sum += uintptr(x.hashes[hash&mask]) + uintptr(unsafe.Pointer(x.cells[hash&mask]))
	}
	for _, hash := range hashes[:len(keys)] {
		for i := hash & mask; x.hashes[i] != 0; i = (i + 1) & mask {
			if x.hashes[i] == hash {
				cells[found] = x.cells[i]
				found++
				break
			}
		}
	}
	x.warmth = sum
	t.warmCells(cells[:found])
	for _, c := range t.spare[max(0, len(t.spare)-len(keys)+found):] { // for the keys that are new
		x.warmth += uintptr(*(*byte)(unsafe.Pointer(c)) + c.room)
	}
}

// warmCells loads cells, and then their keys and what their values point to.
func (t *Table[V]) warmCells(cells []*Cell[V]) {
	var sum byte
	for _, c := range cells {
		sum += *(*byte)(unsafe.Pointer(c)) + c.room
	}
	for _, c := range cells {
		if c.Key != "" {
			sum += c.Key[len(c.Key)-1]
		}
		t.ahead.Add(&c.Value)
	}
	t.ahead.Load()
	t.cells.warmth += uintptr(sum)
}
