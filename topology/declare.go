package topology

import (
	"fmt"
	"strings"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/state"
)

// Braid's own entries have a slash in their names, which users' names cannot.
const (
	keyState       = "/key"
	watermarkState = "/watermark"
	mapKeySuffix   = "/key"
	lengthSuffix   = "/length"
	expirySuffix   = "/expiry"
)

// A StateOption changes how a state is kept.
type StateOption func(*stateOptions)

type stateOptions struct {
	codec   any
	life    time.Duration
	clock   Clock
	expires bool
}

// StoredAs sets a state's codec, for a type that [codecs.Binary] refuses.
// It must give back the same value that it was given.
func StoredAs[V any](codec codecs.Codec[V]) StateOption {
	return func(o *stateOptions) { o.codec = codec }
}

// ExpireAfter forgets a value, or an element of a list or map, once more than that time has passed
// since it was written. On event time, that is judged by the times of the records themselves.
func ExpireAfter(life time.Duration, clock Clock) StateOption {
	return func(o *stateOptions) { o.life, o.clock, o.expires = life, clock, true }
}

// entries is a table whose cells may expire.
type entries[V any] struct {
	step   *stepState
	table  *state.Table[V]
	expiry *queue
	life   int64
}

func declareState[V any](
	s *scope, kind, name string, options []StateOption, newTable func(*state.Space, string, codecs.Codec[V]) *state.Table[V],
) *entries[V] {
	s.store.claim(name)
	var o stateOptions
	for _, apply := range options {
		apply(&o)
	}
	if o.codec == nil {
		o.codec = codecs.Binary[V]()
	}
	codec, fits := o.codec.(codecs.Codec[V])
	if !fits {
		s.task.fail(fmt.Errorf("state %q has a codec for another type", name))
	}
	if err := codecs.Check(codec); err != nil {
		s.task.fail(fmt.Errorf("state %q cannot be stored; mend the type or use StoredAs: %w", name, err))
	}
	if o.expires && o.life < time.Millisecond {
		s.task.fail(fmt.Errorf("state %q must last a millisecond or more before it expires", name))
	}
	s.store.record(name, kind, codecs.ShapeOf(codec))
	return newEntries(s.store, name, newTable(s.store.space, name, codec), o.life.Milliseconds(), o.clock)
}

func newEntries[V any](step *stepState, name string, table *state.Table[V], life int64, clock Clock) *entries[V] {
	e := &entries[V]{step: step, table: table, life: life}
	if life > 0 {
		e.expiry = step.newQueue(name+expirySuffix, clock, e.expire)
		e.expiry.cleanup = true
	}
	return e
}

// claim reserves a name that the user chose for a state or a timer.
func (s *stepState) claim(name string) {
	s.declare("state")
	if name == "" || strings.Contains(name, "/") || s.names[name] {
		s.task.fail(fmt.Errorf("each state and timer needs a name of its own, with no slash, and %q is not one", name))
	}
	s.names[name] = true
}

// record notes what is stored under a name, so that a later version of the job can be checked against it.
func (s *stepState) record(name, kind string, shape codecs.Shape) {
	if s.task.probing {
		if s.node.states == nil {
			s.node.states = map[string]StoredState{}
		}
		s.node.states[name] = StoredState{kind, shape}
	}
}

func (e *entries[V]) live(c *state.Cell[V]) *state.Cell[V] {
	if e.expiry != nil && c != nil && c.Expires != 0 && e.step.timeOn(e.expiry.clock) > c.Expires {
		return nil
	}
	return c
}

func (e *entries[V]) get(key string) (V, bool) { return valueOf(e.live(e.table.Get(key))) }

func valueOf[V any](c *state.Cell[V]) (v V, found bool) {
	if c == nil {
		return v, false
	}
	return c.Value, true
}

// put keeps one expiry timer for each key, however often it is written.
func (e *entries[V]) put(key string, v V) {
	e.step.acted = true
	var expires int64
	if e.expiry != nil {
		expires = e.step.timeOn(e.expiry.clock) + e.life
		if old := e.table.Get(key); old == nil || old.Expires == 0 {
			e.expiry.Set(expires, key)
		} else {
			expires = max(expires, old.Expires)
		}
	}
	c := e.table.Put(key)
	c.Value, c.Expires = v, expires
}

func (e *entries[V]) remove(key string) {
	e.step.acted = true
	e.table.Delete(key)
}

func (e *entries[V]) expire(at int64, key string) {
	switch c := e.table.Get(key); {
	case c == nil || c.Expires == 0:
	case c.Expires <= at:
		e.table.Delete(key)
	default:
		e.expiry.Set(c.Expires, key)
	}
}
