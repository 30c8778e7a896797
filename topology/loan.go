package topology

import (
	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// A loan is the decoded values that ride along with a parcel while it stays in memory.
type loan interface{ reset() }

// lent has the keys and values of a parcel's entries for one input, as far as [inlet.lends] allows.
type lent[T any] struct {
	items []lentItem[T]
	taken int
	arena Arena[T] // for the values of a source that reuses its memory
}

type lentItem[T any] struct {
	place int // among the parcel's entries
	key   string
	value T
}

func (l *lent[T]) reset() {
	clear(l.items)
	l.items, l.taken = l.items[:0], 0
	if l.arena != nil {
		l.arena.Reset()
	}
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
	source := in.source()
	l.items = append(l.items, lentItem[T]{})
	item := &l.items[len(l.items)-1]
	item.place, item.key, item.value = p.Len, key, source.value
	if source.arena != nil {
		if l.arena == nil {
			l.arena = source.newArena()
		}
		item.value = l.arena.Copy(source.value)
	}
}

// receive processes a parcel's entry, with its lent value if it has one.
func (in *inlet[T]) receive(e *wire.Entry, place int, values loan) {
	t := in.task
	l, _ := values.(*lent[T])
	if l == nil || l.taken == len(l.items) || l.items[l.taken].place != place {
		encoding := wire.AsCarried
		if e.Original {
			encoding = wire.AsOriginal
		}
		in.enterWith(e, encoding)
		return
	}
	source := t.decoderOf(e.Topic).(*reader[T])
	if l.taken%prefetch.Batch == 0 {
		in.warm(l.items[l.taken:min(l.taken+prefetch.Batch, len(l.items))])
	}
	item := &l.items[l.taken]
	l.taken++
	t.begin(&e.Record, e.EventTime)
	t.record.origin, source.value = source, item.value
	in.keyed(item.key, item.value)
}

// warm fetches the values that come next, and their keys' state.
func (in *inlet[T]) warm(items []lentItem[T]) {
	in.nextKeys = in.nextKeys[:0]
	for i := range items {
		in.ahead.Add(&items[i].value)
		in.nextKeys = append(in.nextKeys, items[i].key)
	}
	in.ahead.Load()
	in.scope.store.warm(in.nextKeys)
}
