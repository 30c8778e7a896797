package progress

// A Goal is a point in some inputs up to which everything is to be processed, through every shuffle.
type Goal struct {
	// Ends has the offset that each partition must reach. One that it lacks need not be read.
	Ends map[Partition]int64
	// sums is fixed when the ends are first reached, since the inputs may go on.
	sums map[string]int64
}

// Reached reports whether the marks show the goal to be met.
func (b *Board) Reached(g *Goal, inputs []Input) bool {
	if g.sums == nil {
		sums := map[string]int64{}
		for _, in := range inputs {
			if end, wanted := g.Ends[in.Partition]; wanted {
				offset := b.position(in).Offset
				if offset < end {
					return false
				}
				sums[in.Source.Name] += offset
			}
		}
		g.sums = sums
	}
	for _, step := range b.steps {
		seen := b.slowest(step).Seen
		for source, sum := range g.sums {
			if step.Reads[source] && seen[source] < sum {
				return false
			}
		}
	}
	return true
}

// Toward returns how many of the goal's offsets have been read, and how many it has.
func (b *Board) Toward(g *Goal, inputs []Input) (done, total int64) {
	for _, in := range inputs {
		end := g.Ends[in.Partition]
		done, total = done+min(b.position(in).Offset, end), total+end
	}
	return done, total
}
