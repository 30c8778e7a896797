// Package prefetch brings memory into the processor's cache before it is needed.
//
// A load that misses the cache costs as much as all other work on a record. Go has no instruction for
// prefetching, but plain loads that do not depend on each other wait together. Each type here keeps a sum
// of what it loaded, so that the loads are not compiled away.
package prefetch

// Bytes keeps ahead of the reader of a long slice. Its zero value is for a new one.
type Bytes struct {
	margin int // it acts again when fewer bytes than this are left
	begun  bool
	sum    byte
}

// Reach is told what is left to read.
func (b *Bytes) Reach(rest []byte) {
	if len(rest) < b.margin || !b.begun {
		b.load(rest)
	}
}

func (b *Bytes) load(rest []byte) {
	const line, lead, stretch = 64, 4 << 10, 12 << 10
	sum := b.sum
	for i := range min(len(rest), lead+stretch) / line {
		sum += rest[i*line]
	}
	b.margin, b.begun, b.sum = len(rest)-stretch, true, sum
}
