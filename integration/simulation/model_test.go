package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// An outcome has the events of each lane in order, and the count of each dead letter.
type outcome struct {
	lanes   map[string][]event
	letters map[string]int
}

func newOutcome() outcome { return outcome{map[string][]event{}, map[string]int{}} }

// A model runs a program one event at a time, in plain maps. It uses nothing of Braid's.
type model struct {
	*program
	outcome
	memories map[*step]*memory
}

type memory struct {
	table   map[string]uint32
	tickets map[string]uint32
	chains  map[[2]string]uint32 // by key and lane
	held    map[string][]event   // by key, until the end of time
}

func newModel(p *program) *model {
	m := &model{p, newOutcome(), map[*step]*memory{}}
	for _, s := range p.steps {
		m.memories[s] = &memory{map[string]uint32{}, map[string]uint32{}, map[[2]string]uint32{}, map[string][]event{}}
	}
	return m
}

func (m *model) load(s *step, row event) {
	m.memories[s].table[row.Key] = mix(m.memories[s].table[row.Key], row.Sum)
}

func (m *model) emit(stream int, e event) {
	if slices.Contains(m.sinks, stream) {
		lane := fmt.Sprint(stream, " ", e.Lane)
		m.lanes[lane] = append(m.lanes[lane], e)
	}
	for _, s := range m.steps {
		for side, from := range s.in {
			if from == stream {
				m.process(s, side, e)
			}
		}
	}
}

func (m *model) process(s *step, side int, e event) {
	memory, key, out := m.memories[s], s.keyOf(e), s.out[0]
	switch s.kind {
	case kindUnion:
		m.emit(out, e)
	case kindSlowMap:
		m.emit(out, s.next(e, "", s.salt))
	case kindCoMap:
		m.emit(out, s.next(e, fmt.Sprint(side), uint32(side)))
	case kindFilter:
		if !s.picks(e, 3) {
			m.emit(out, e)
		}
	case kindFlatMap:
		for i := range e.Sum % 3 {
			m.emit(out, s.next(e, "", i))
		}
	case kindReject:
		if s.picks(e, 6) {
			m.letters[fmt.Sprint(s.name, e)]++
		} else {
			m.emit(out, s.next(e, "", 0))
		}
	case kindSplit:
		if s.picks(e, 3) {
			out = s.out[1]
		}
		m.emit(out, e)
	case kindSide:
		if m.emit(out, s.next(e, "main", 0)); s.picks(e, 2) {
			m.emit(s.out[1], s.next(e, "side", 1))
		}
	case kindBroadcast:
		m.emit(out, s.next(e, "", memory.table[e.Key]))
	case kindKeyedCast:
		m.emit(out, s.next(e, key, memory.table[e.Key]))
	case kindTable:
		m.emit(out, s.next(e, key, memory.table[key]))
	case kindValue, kindList, kindMap, kindConnect:
		memory.tickets[key]++
		ticket := s.made(key, memory.tickets[key], 0)
		m.lanes[ticket.Lane] = append(m.lanes[ticket.Lane], ticket)
		at := [2]string{key, fmt.Sprint(side, e.Lane)}
		chain := mix(memory.chains[at], e.Sum)
		if memory.chains[at] = chain; s.picks(e, 5) {
			delete(memory.chains, at)
		}
		m.emit(out, s.next(e, fmt.Sprint(side, key), chain))
	default:
		memory.held[key] = append(memory.held[key], e)
	}
}

// drain gives the results of timers and windows. No event is late, so they might as well all come last.
func (m *model) drain() {
	for _, s := range m.steps {
		for key, events := range m.memories[s].held {
			sums := sumsByTime(s, events)
			for _, at := range slices.Sorted(maps.Keys(sums)) {
				m.emit(s.out[0], s.made(key, sums[at], at))
			}
		}
	}
}

// sumsByTime adds up a key's events for each timer, or for each window by its last millisecond.
func sumsByTime(s *step, events []event) map[int64]uint32 {
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(b.Time, a.Time) })
	sums, cancelled, last := map[int64]uint32{}, map[int64]bool{}, int64(0)
	for i, e := range events { // latest first
		roundedUp := (e.Time + s.span - 1) / s.span * s.span
		switch s.kind {
		case kindTimer:
			sums[s.deadline(e.Time)] += e.Sum
			if s.picks(e, 10) {
				cancelled[s.deadline(e.Time)] = true
			}
		case kindSliding:
			sums[roundedUp+s.span] += e.Sum
			fallthrough
		case kindTumbling:
			sums[roundedUp] += e.Sum
		case kindSessions:
			if i == 0 || events[i-1].Time-e.Time > s.span {
				last = e.Time + s.span
			}
			sums[last] += e.Sum
		}
	}
	maps.DeleteFunc(sums, func(at int64, _ uint32) bool { return cancelled[at] })
	return sums
}

// differences describes the first few ways in which an outcome is not the one wanted.
func (want outcome) differences(got outcome) (found []string) {
	for _, lane := range keysOf(want.lanes, got.lanes) {
		w, g := want.lanes[lane], got.lanes[lane]
		same := 0
		for same < min(len(w), len(g)) && w[same] == g[same] {
			same++
		}
		if same < max(len(w), len(g)) {
			found = append(found, fmt.Sprintf("lane %q has %d events and should have %d; after %d come %v instead of %v",
				lane, len(g), len(w), same, g[same:min(same+2, len(g))], w[same:min(same+2, len(w))]))
		}
	}
	for _, letter := range keysOf(want.letters, got.letters) {
		if want.letters[letter] != got.letters[letter] {
			found = append(found, fmt.Sprintf("dead letter %q is there %d times instead of %d", letter, got.letters[letter], want.letters[letter]))
		}
	}
	return found[:min(len(found), 4)]
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
