package window

import (
	"sort"
	"time"

	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/state"
)

// A buffer holds the records of one side of a join while they can meet others.
type buffer[K tp.Key, T, U any] struct {
	op *tp.KeyedOp[K, U]
	// A record meets those of the other side from lower to upper milliseconds after it.
	lower, upper int64
	values       *tp.MapState[slot, T]
	// lonely has the records of an outer side that have met no other yet.
	lonely    *tp.MapState[slot, envelope]
	expiry    *tp.Timer
	unmatched *tp.Emitter[T] // nil for an inner side
	late      func(T) error
	copy      func(T) T // nil if values last as they are
}

// A slot sorts records by time, and then by their order of arrival.
type slot string

func slotAt(at int64, n int) slot {
	var b [16]byte
	return slot(state.AppendSortableInt(state.AppendSortableInt(b[:0], at), int64(n)))
}

func (s slot) time() int64 { return state.SortableInt(string(s)) }

// An envelope is what a record has besides its value.
type envelope struct {
	Key       []byte
	Headers   []tp.Header
	Timestamp int64
}

func newBuffer[K tp.Key, T, U any](op *tp.KeyedOp[K, U], tags sideTags[T], lower, upper int64, options []tp.StateOption) *buffer[K, T, U] {
	b := &buffer[K, T, U]{
		op: op, lower: lower, upper: upper, late: lateOutput(op, tags.late),
		values: tp.MapOf[slot, T](op, tags.name, options...), lonely: tp.MapOf[slot, envelope](op, tags.unmatched.String()),
	}
	b.expiry = op.Timer(tags.name+" expires", tp.EventTime, b.expire)
	if tags.unmatched.IsRead(op) {
		b.unmatched = tags.unmatched.Bind(op)
	}
	return b
}

// meeting returns the function that pairs a record with those of the other side, and then keeps it.
func meeting[K tp.Key, T, O, U any](own *buffer[K, T, U], other *buffer[K, O, U], pair func(T, O) error) func(T) error {
	op := own.op
	var met []slot
	return func(v T) error {
		at := op.Record().Time().UnixMilli()
		if at < op.Watermark().UnixMilli() {
			return own.late(v)
		}
		met = met[:0]
		for s, partner := range other.values.From(slotAt(at+own.lower, 0)) {
			if s.time() > at+own.upper {
				break
			}
			op.SetTime(time.UnixMilli(max(at, s.time())))
			if err := pair(v, partner); err != nil {
				return err
			}
			met = append(met, s)
		}
		if other.unmatched != nil {
			for _, s := range met {
				other.lonely.Delete(s)
			}
		}
		own.keep(v, at, len(met) > 0)
		return nil
	}
}

func (b *buffer[K, T, U]) keep(v T, at int64, matched bool) {
	if b.copy != nil {
		v = b.copy(v)
	}
	s := b.freeSlot(at)
	b.values.Put(s, v)
	if r := b.op.Record(); b.unmatched != nil && !matched {
		b.lonely.Put(s, envelope{r.Key(), r.Headers(), r.Timestamp().UnixMilli()})
	}
	b.expiry.Set(b.end(at))
}

// end is when a record of that time has waited long enough.
func (b *buffer[K, T, U]) end(at int64) time.Time { return time.UnixMilli(at + max(b.upper, 0)) }

// freeSlot searches by halves, as the slots of one time are filled in order and emptied together.
func (b *buffer[K, T, U]) freeSlot(at int64) slot {
	free := func(n int) bool {
		_, taken := b.values.Get(slotAt(at, n))
		return !taken
	}
	n := 0
	for !free(n) {
		n = 2*n + 1
	}
	return slotAt(at, sort.Search(n, free))
}

// expire goes by the records and not by the timer's time, since an edit may have changed the interval.
func (b *buffer[K, T, U]) expire(now time.Time) error {
	for s, v := range b.values.All() {
		if end := b.end(s.time()); end.After(now) {
			b.expiry.Set(end)
			break
		}
		b.values.Delete(s)
		if e, lonely := b.lonely.Get(s); lonely {
			b.lonely.Delete(s)
			b.emitUnmatched(v, e)
		}
	}
	return nil
}

func (b *buffer[K, T, U]) emitUnmatched(v T, e envelope) {
	if b.unmatched == nil {
		return
	}
	if b.op.ClearKey(); e.Key != nil {
		b.op.SetKey(string(e.Key))
	}
	b.op.SetHeaders(e.Headers)
	b.op.SetTimestamp(time.UnixMilli(e.Timestamp))
	b.unmatched.Emit(v)
}
