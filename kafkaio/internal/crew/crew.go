// Package crew lets the tasks of one instance hand each other parcels in memory.
//
// A parcel that never reaches Kafka is safe only if its sender's offsets and its receiver's work commit
// together. So a crew works in rounds. When a member calls the end of one, all stop reading and deal with
// their parcels until none has any left. Their deliveries then go into one transaction.
package crew

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology"
)

// ErrBroken says that the round's work must not be committed, as a member's part of it is lost.
var ErrBroken = errors.New("a task stopped before it could commit together with those that it had exchanged records with")

// A Submit puts deliveries into one transaction. The channel closes when that has committed.
type Submit[D any] func([]D) (<-chan struct{}, error)

// A Crew is a fixed set of tasks, whose deliveries have type D.
type Crew[D any] struct {
	members map[int]*Member[D]
	submit  Submit[D]
	busy    atomic.Int32 // the members that have input to work on
	called  atomic.Bool
	over    atomic.Bool

	mu      sync.Mutex
	round   *round[D]
	backlog int
}

type round[D any] struct {
	// The first round carries no parcels: it commits those that the members wrote to Kafka before.
	first, last bool
	entangled   bool // a parcel has been handed over
	active      int  // members that may yet hand one over
	absent      int  // members that have not delivered
	deliveries  []D

	done      chan struct{}
	alone     bool // it was given up, and each member delivers by itself
	committed <-chan struct{}
	err       error
}

// A Member is one task's place in a crew.
type Member[D any] struct {
	*Crew[D]
	bell    cluster.Bell
	working bool
	bytes   atomic.Int64 // in the inbox

	// The crew's lock guards these.
	inbox     []*topology.Parcel
	restingIn *round[D]
}

// New returns a crew of the tasks with these bells, and calls its first round.
func New[D any](bells map[int]cluster.Bell, submit Submit[D]) *Crew[D] {
	c := &Crew[D]{members: map[int]*Member[D]{}, submit: submit}
	for task, bell := range bells {
		c.members[task] = &Member[D]{Crew: c, bell: bell}
	}
	c.begin()
	c.round.first = true
	c.call()
	return c
}

func (c *Crew[D]) begin() {
	c.round = &round[D]{active: len(c.members), absent: len(c.members), done: make(chan struct{})}
	c.called.Store(false)
}

func (c *Crew[D]) call() {
	if !c.called.Swap(true) {
		c.ring()
	}
}

func (c *Crew[D]) ring() {
	for _, m := range c.members {
		m.bell.Ring()
	}
}

// Member returns a task's place, or nil if it has none or the crew is over.
func (c *Crew[D]) Member(task int) *Member[D] {
	if c == nil || c.over.Load() {
		return nil
	}
	return c.members[task]
}

// Called reports whether the members are to finish the round.
func (c *Crew[D]) Called() bool { return c.called.Load() }

// Call has the members finish the round. After the last one the crew is over.
func (c *Crew[D]) Call(last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.round.last = c.round.last || last
	c.call()
}

// Disband ends the crew at once, if the round's members can still commit alone.
func (c *Crew[D]) Disband() { c.giveUp(false) }

// Break ends the crew at once, as a member will not finish the round.
func (c *Crew[D]) Break() { c.giveUp(true) }

func (c *Crew[D]) giveUp(atAnyCost bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.round
	if c.over.Load() || r.absent == 0 || r.entangled && !atAnyCost {
		return
	}
	if r.alone = !r.entangled; r.entangled {
		r.err = ErrBroken
	}
	c.over.Store(true)
	close(r.done)
	c.called.Store(true)
	c.ring()
}

// Hand puts a parcel into its task's inbox, or reports that it must go through Kafka.
// More than limit bytes in all inboxes end the round, and so stop the senders.
func (m *Member[D]) Hand(p *topology.Parcel, limit int) bool {
	to := m.members[p.To]
	if to == nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.round
	if r.first || m.over.Load() {
		return false
	}
	r.entangled, to.inbox = true, append(to.inbox, p)
	if to.restingIn == r {
		to.restingIn = nil
		r.active++
	}
	to.bytes.Add(int64(len(p.Data)))
	if m.backlog += len(p.Data); m.backlog > limit {
		m.call()
	}
	to.bell.Ring()
	return true
}

// Backlog returns the bytes in the inbox.
func (m *Member[D]) Backlog() int { return int(m.bytes.Load()) }

// Take returns the first parcel of the inbox, which must have one.
func (m *Member[D]) Take() *topology.Parcel {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.inbox[0]
	m.inbox[0], m.inbox = nil, m.inbox[1:]
	m.backlog -= len(p.Data)
	m.bytes.Add(-int64(len(p.Data)))
	return p
}

// Work notes whether the member has input to work on, and reports whether any has.
func (m *Member[D]) Work(busy bool) bool {
	switch {
	case busy && !m.working:
		m.busy.Add(1)
	case !busy && m.working:
		m.busy.Add(-1)
	}
	m.working = busy
	return m.busy.Load() > 0
}

// Rest says that the member will hand over nothing more, unless it is handed something. It reports
// whether that is so of all, and it is time to Deliver. Otherwise the member waits for its bell.
func (m *Member[D]) Rest() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.round
	if len(m.inbox) == 0 && m.restingIn != r {
		m.restingIn = r
		if r.active--; r.active == 0 {
			m.ring()
		}
	}
	return r.active == 0 || m.over.Load()
}

// Deliver adds the member's deliveries to the round's, and waits until those have been submitted.
func (m *Member[D]) Deliver(ctx context.Context, own []D) (committed <-chan struct{}, err error) {
	m.mu.Lock()
	r := m.round
	r.deliveries = append(r.deliveries, own...)
	r.absent--
	complete := r.absent == 0 && !m.over.Load()
	m.mu.Unlock()
	if complete {
		m.conclude(r)
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if r.alone {
		return m.submit(own)
	}
	return r.committed, r.err
}

func (c *Crew[D]) conclude(r *round[D]) {
	r.committed, r.err = c.submit(r.deliveries)
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.deliveries = nil; r.last || r.err != nil {
		c.over.Store(true)
	} else {
		c.begin()
	}
	close(r.done)
}
