package topology

import (
	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// A loan is the decoded values that ride along with a parcel while it stays in memory.
type loan interface{ reset() }

// lent has the keys and values of a parcel's entries for one input, as far as [inlet.lends] allows.
type lent[T any] struct {
	keys   []string
	values []T
	places []int // which of the parcel's entries they are
	taken  int
}

func (l *lent[T]) reset() {
	clear(l.keys)
	clear(l.values)
	l.keys, l.values, l.places, l.taken = l.keys[:0], l.values[:0], l.places[:0], 0
}

// lends reports whether an entry's value may go to another goroutine as its source decoded it.
func (in *inlet[T]) lends(e *wire.Entry) bool {
	source := in.source()
	return e.Original && e.Value != nil && (source.flat || source.immutable || in.exclusive) &&
		in.task.decoderOf(e.Topic) == decoder(source) // a replayed letter's topic may be another source's by now
}

// lend adds the value of the record at hand, which is to be the parcel's next entry.
func (in *inlet[T]) lend(p *Parcel, key string) {
	slot := &p.loans[sideOf(in.right)]
	l, _ := (*slot).(*lent[T])
	if l == nil {
		l = new(lent[T])
		*slot = l
	}
	l.keys, l.values = append(l.keys, key), append(l.values, in.source().value)
	l.places = append(l.places, p.Len)
}

// receive processes a parcel's entry, with its lent value if it has one.
func (in *inlet[T]) receive(e *wire.Entry, place int, values loan) {
	t := in.task
	l, _ := values.(*lent[T])
	if l == nil || l.taken == len(l.places) || l.places[l.taken] != place {
		encoding := wire.AsCarried
		if e.Original {
			encoding = wire.AsOriginal
		}
		in.enterWith(e, encoding)
		return
	}
	source := t.decoderOf(e.Topic).(*reader[T])
	i := l.taken
	if l.taken++; i%prefetch.Batch == 0 {
		end := min(i+prefetch.Batch, len(l.keys))
		for next := i; next < end; next++ {
			in.ahead.Add(&l.values[next])
		}
		in.ahead.Load()
		in.scope.store.warm(l.keys[i:end])
	}
	t.begin(&e.Record, e.EventTime)
	t.record.origin, source.value = source, l.values[i]
	in.keyed(l.keys[i], source.value)
}
