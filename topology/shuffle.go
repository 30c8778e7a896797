package topology

import (
	"fmt"
	"unsafe"

	"github.com/braid/braid/topology/wire"
)

// parcelSize is the size at which a parcel is sent.
const parcelSize = 32 << 10

// owner returns the task that holds a key's state. It is the partition that Java's producer would
// choose for the key, so records that it keyed need no shuffle.
func (t *Task) owner(key string) int {
	return wire.Java.Place(unsafe.Slice(unsafe.StringData(key), len(key)), t.tasks)
}

// ship sends the record at hand toward the task that owns its key.
func ship[T any](in *inlet[T], v T, owner int) {
	t, step := in.task, in.scope.store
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
	if step.parcels == nil {
		step.parcels = make([]wire.Parcel, t.tasks)
	}
	parcel := &step.parcels[owner]
	if parcel.Add(&e); len(parcel.Data) >= parcelSize {
		step.post(owner)
	}
}

func (s *stepState) post(owner int) {
	if parcel := &s.parcels[owner]; len(parcel.Data) > 0 {
		s.task.check(s.task.host.Shuffle(s.node.name, owner, parcel.Data))
		if parcel.Reset(); cap(parcel.Data)*len(s.parcels) > 32*parcelSize {
			parcel.Data = nil // a buffer for every pair of tasks would add up
		}
	}
}

// Receive processes a parcel from the step's shuffle.
func (t *Task) Receive(step string, parcel []byte) (err error) {
	defer t.catch(&err)
	n := t.plan.nodes[step]
	left, right := t.entrance(n, false), t.entrance(n, true)
	t.arrivedAt = n
	defer func() { t.arrivedAt = nil }()
	if err := wire.Unpack(parcel, func(e *wire.Entry) {
		in, encoding := left, wire.AsCarried
		if e.Right {
			in = right
		}
		if e.Original {
			encoding = wire.AsOriginal
		}
		in.enterWith(e, encoding)
	}); err != nil {
		return fmt.Errorf("step %q: %w", step, err)
	}
	return nil
}
