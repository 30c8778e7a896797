package wire

// A Prefetcher keeps the next bytes of a long slice in the processor's cache while they are read in order.
// Its zero value is for a new slice.
type Prefetcher struct {
	margin int // it acts again when fewer bytes than this are left
	begun  bool
	sum    byte // kept so that the loads are not compiled away
}

// Reach is told what is left to read. It loads many cache lines at once, so that their waits overlap.
func (p *Prefetcher) Reach(rest []byte) {
	if len(rest) < p.margin || !p.begun {
		p.load(rest)
	}
}

func (p *Prefetcher) load(rest []byte) {
	const line, lead, stretch = 64, 4 << 10, 12 << 10
	sum := p.sum
	for i := range min(len(rest), lead+stretch) / line {
		sum += rest[i*line]
	}
	p.margin, p.begun, p.sum = len(rest)-stretch, true, sum
}
