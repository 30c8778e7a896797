package topology

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// parcelSize is the size at which a parcel is sent.
const parcelSize = 32 << 10

// A Parcel is records on their way to the task that owns their keys. Its Data says all that there is to
// say. One that stays in memory also lends their decoded values, which saves decoding them again.
type Parcel struct {
	Step string
	To   int
	wire.Parcel
	loans [2]loan // for each input
	pool  *sync.Pool
}

// Release lets a parcel that a task made be used again.
func (p *Parcel) Release() {
	if cap(p.Data) > 4*parcelSize {
		return
	}
	p.Reset()
	for _, l := range p.loans {
		if l != nil {
			l.reset()
		}
	}
	p.pool.Put(p)
}

type loan interface{ reset() }

// lent has the keys and values of a parcel's entries for one input, as far as [inlet.lends] allows.
type lent[T any] struct {
	keys   []string
	values []T
	taken  int
}

func (l *lent[T]) reset() {
	clear(l.keys)
	clear(l.values)
	l.keys, l.values, l.taken = l.keys[:0], l.values[:0], 0
}

// lends reports whether a value that is as the source decoded it may go to another goroutine.
func (in *inlet[T]) lends(source *reader[T]) bool {
	return source.flat || source.immutable || in.exclusive
}

// owner returns the task that holds a key's state. It is the partition that Java's producer would
// choose for the key, so records that it keyed need no shuffle.
func (t *Task) owner(key string) int {
	return wire.Java.Place(unsafe.Slice(unsafe.StringData(key), len(key)), t.tasks)
}

// ship sends the record at hand toward the task that owns its key.
func ship[T any](in *inlet[T], v T, key string, owner int) {
	step := in.scope.store
	var e wire.Entry
	if err := in.pack(v, &e); err != nil {
		in.judge(v, blame("value", err), Unwritable, 1)
		return
	}
	size := len(e.Key) + len(e.Value) + len(e.Headers)
	if size > MaxInternalRecord-2*parcelSize {
		in.judge(v, Rejectf("the record has %d bytes, too many to move to the task that owns its key", size), Unwritable, 1)
		return
	}
	parcel := step.parcelFor(owner)
	if e.Original && e.Value != nil && in.lends(in.source()) {
		slot := &parcel.loans[sideOf(in.right)]
		l, _ := (*slot).(*lent[T])
		if l == nil {
			l = new(lent[T])
			*slot = l
		}
		l.keys, l.values = append(l.keys, key), append(l.values, v)
	}
	before := len(parcel.Data)
	parcel.Add(&e)
	if step.parcelled += len(parcel.Data) - before; len(parcel.Data) >= parcelSize {
		step.post(owner)
	}
}

func sideOf(right bool) int {
	if right {
		return 1
	}
	return 0
}

func (s *stepState) parcelFor(owner int) *Parcel {
	if s.parcels == nil {
		s.parcels = make([]*Parcel, s.task.tasks)
	}
	if s.parcels[owner] == nil {
		p, _ := s.node.parcels.Get().(*Parcel)
		if p == nil {
			p = &Parcel{Step: s.node.name, pool: &s.node.parcels}
		}
		p.To, s.parcels[owner], s.addressed = owner, p, append(s.addressed, owner)
	}
	return s.parcels[owner]
}

func (s *stepState) post(owner int) {
	if p := s.parcels[owner]; p != nil {
		s.parcels[owner], s.parcelled = nil, s.parcelled-len(p.Data)
		s.task.check(s.task.host.Shuffle(p))
	}
}

func (s *stepState) postAll() {
	for _, owner := range s.addressed {
		s.post(owner)
	}
	s.addressed = s.addressed[:0]
}

// Post gives the host the parcels that are not yet full.
func (t *Task) Post() (err error) {
	defer t.catch(&err)
	for _, s := range t.steps {
		t.at = s.node.id
		s.postAll()
	}
	return nil
}

// A receiver is an input of a keyed step.
type receiver interface {
	receive(e *wire.Entry, values loan)
}

// Receive processes a parcel.
func (t *Task) Receive(p *Parcel) (err error) {
	defer t.catch(&err)
	n := t.plan.nodes[p.Step]
	inputs := [2]receiver{t.entrance(n, false).(receiver), t.entrance(n, true).(receiver)}
	t.arrivedAt = n
	defer func() { t.arrivedAt = nil }()
	if err := wire.Unpack(p.Data, func(e *wire.Entry) { inputs[sideOf(e.Right)].receive(e, p.loans[sideOf(e.Right)]) }); err != nil {
		return fmt.Errorf("step %q: %w", p.Step, err)
	}
	return nil
}

func (in *inlet[T]) receive(e *wire.Entry, values loan) {
	if !e.Original {
		in.enterWith(e, wire.AsCarried)
		return
	}
	t := in.task
	l, _ := values.(*lent[T])
	source, _ := t.decoderOf(e.Topic).(*reader[T])
	if l == nil || len(l.values) == 0 || e.Value == nil || !in.lends(source) {
		in.enterWith(e, wire.AsOriginal)
		return
	}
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
