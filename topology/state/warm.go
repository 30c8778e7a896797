package state

import "unsafe"

// Foresight is how many keys are best warmed at once.
const Foresight = 32

// Warm brings the cells of up to [Foresight] keys into the processor's cache. A lookup waits for memory
// two or three times in a row; here the waits of many keys overlap, as no load depends on the one before.
func (t *Table[V]) Warm(keys []string) {
	x := &t.cells
	if x.count < Foresight {
		return
	}
	var hashes [Foresight]uint32
	var cells [Foresight]*Cell[V]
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
	for _, c := range cells[:found] {
		sum += uintptr(*(*byte)(unsafe.Pointer(c))) + uintptr(c.room)
	}
	for _, c := range cells[:found] {
		if c.Key != "" {
			sum += uintptr(c.Key[len(c.Key)-1])
		}
	}
	x.warmth = sum
}
