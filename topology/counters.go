package topology

// A Count is a kind of thing that is counted for each step.
type Count int

// The kinds. Those from Undecodable on are the causes of dead letters.
const (
	// Emitted counts the records of one branch.
	Emitted Count = iota
	// Read counts a source's records, and Failed those among them that gave a dead letter at once.
	Read
	Failed
	// Written counts a sink's records.
	Written
	// Dropped counts records that went to a branch that nothing reads, or to no branch of a split.
	Dropped
	// Skipped counts tombstones that a step with state had no handler or no key for.
	Skipped
	Undecodable
	Untimely
	Rejected
	Unwritable
	Late
	kinds
)

// String returns the kind's name.
func (c Count) String() string {
	return [kinds]string{
		"emitted", "read", "failed", "written", "dropped", "skipped", "undecodable", "untimely", "rejected", "unwritable", "late",
	}[c]
}

// IsDeadLetter reports whether the kind is a cause of dead letters.
func (c Count) IsDeadLetter() bool { return c >= Undecodable }

// A Counter says what one of a task's counts counts.
type Counter struct {
	Step string
	Kind Count
	// Branch is for Emitted, and is empty for the main output.
	Branch string
}

// Counts returns the task's own counts, in the order of [Plan.Counters]. They go on rising.
func (t *Task) Counts() []int64 { return t.counts }

func (t *Task) counter(i int) *int64 {
	if t.probing { // the counters are numbered only once the probe has found every branch
		return new(int64)
	}
	return &t.counts[i]
}

func (t *Task) counterOf(n *node, kind Count) *int64 { return t.counter(n.counters + int(kind-Read)) }

func (p *Plan) numberCounters(n *node) {
	n.counters = len(p.Counters)
	for kind := Read; kind < kinds; kind++ {
		p.Counters = append(p.Counters, Counter{Step: n.name, Kind: kind})
	}
	for _, b := range n.branches {
		b.counter = len(p.Counters)
		p.Counters = append(p.Counters, Counter{n.name, Emitted, b.name})
	}
}
