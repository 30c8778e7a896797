package topology

import (
	"fmt"
	"sync"
	"unsafe"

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
	if in.lends(&e) {
		in.lend(parcel, key)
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
	receive(e *wire.Entry, place int, values loan)
}

// Receive processes a parcel.
func (t *Task) Receive(p *Parcel) (err error) {
	defer t.catch(&err)
	n := t.plan.nodes[p.Step]
	inputs := [2]receiver{t.entrance(n, false).(receiver), t.entrance(n, true).(receiver)}
	t.arrivedAt = n
	defer func() { t.arrivedAt = nil }()
	place := 0
	if err := wire.Unpack(p.Data, func(e *wire.Entry) {
		inputs[sideOf(e.Right)].receive(e, place, p.loans[sideOf(e.Right)])
		place++
	}); err != nil {
		return fmt.Errorf("step %q: %w", p.Step, err)
	}
	return nil
}
