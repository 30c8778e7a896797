package topologytest

import (
	"bytes"
	"fmt"
	"time"

	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/state"
	"github.com/braid/braid/topology/wire"
)

// maxAttempts keeps a function that always asks for a retry from hanging a test.
const maxAttempts = 100

// A host is one task's world, in memory.
type host struct {
	driver    *Driver
	index     int
	task      *topology.Task
	stores    map[string]*state.Memory
	positions []progress.Position
}

func newHost(d *Driver, index int) *host {
	return &host{driver: d, index: index, stores: map[string]*state.Memory{}}
}

func (h *host) start() (err error) {
	o := h.driver.options
	h.task, err = h.driver.plan.NewTask(o.Context, h, topology.TaskOptions{
		Index: h.index, Tasks: o.Partitions, Now: o.Now.UnixMilli(), AlwaysShuffle: !o.Lenient,
	})
	return err
}

func (h *host) process(r *wire.Record) error {
	partition, i := progress.Partition{Topic: r.Topic, Index: r.Partition}, 0
	for i < len(h.positions) && h.positions[i].Partition != partition {
		i++
	}
	if i == len(h.positions) {
		h.positions = append(h.positions, progress.Position{Partition: partition, Latest: progress.Start})
	}
	intake := h.task.Intake(r.Topic, h.positions[i].Latest)
	lent := *r
	lent.Key, lent.Value = bytes.Clone(r.Key), bytes.Clone(r.Value)
	err := intake.Process(&lent)
	clear(lent.Key) // as Kafka's buffers are reused, which shows up a codec that keeps them
	clear(lent.Value)
	h.positions[i].Offset, h.positions[i].Latest = r.Offset+1, intake.Latest
	return err
}

// commit fires what is due, hands over the task's work, empties its memory and posts its mark.
func (h *host) commit() error {
	for done := false; !done; {
		var err error
		if done, err = h.task.Advance(h.driver.options.Now.UnixMilli()); err != nil {
			return err
		}
	}
	if err := h.task.Flush(); err != nil {
		return err
	}
	// The changelog has filled the stores already, as it does in a restore.
	if err := h.task.Save(func(string) state.Put { return func(_, _ []byte) error { return nil } }); err != nil {
		return err
	}
	h.driver.board.Post(h.index, progress.Mark{Positions: h.positions, Steps: h.task.StepMarks()})
	if h.driver.options.Lenient {
		return h.task.Fit(1 << 30)
	}
	return h.task.Fit(0)
}

// settle lets the tasks exchange parcels and marks until nothing more happens.
func (d *Driver) settle() error {
	var applied progress.Frontiers
	for {
		for _, h := range d.hosts {
			if err := h.commit(); err != nil {
				return err
			}
		}
		if parcels := d.parcels; len(parcels) > 0 {
			d.parcels = nil
			for _, p := range parcels {
				if err := d.hosts[p.To].task.Receive(p); err != nil {
					return err
				}
				clear(p.Data)
			}
			continue
		}
		frontiers := d.board.Frontiers(d.inputs, d.options.Now)
		if frontiers.Equal(applied) {
			return nil
		}
		applied = frontiers
		for _, h := range d.hosts {
			h.task.Apply(frontiers)
		}
	}
}

func (h *host) store(step string) *state.Memory {
	if h.stores[step] == nil {
		h.stores[step] = new(state.Memory)
	}
	return h.stores[step]
}

func (h *host) Store(step string) state.Store   { return h.store(step) }
func (h *host) Changelog(step string) state.Put { return h.store(step).Put }

func (h *host) Shuffle(p *topology.Parcel) error {
	if !h.driver.options.Lenient { // only the bytes, as through Kafka
		p = &topology.Parcel{Step: p.Step, To: p.To, Parcel: p.Parcel}
	}
	h.driver.parcels = append(h.driver.parcels, p)
	return nil
}

func (h *host) DeadLetter(l *wire.Letter) error {
	stored := l.Pack(0)
	stored.Key, stored.Value = bytes.Clone(stored.Key), bytes.Clone(stored.Value)
	kept, err := wire.OpenLetter(stored)
	h.driver.letters = append(h.driver.letters, kept)
	return err
}

func (h *host) Backoff(cause error, attempt int) error {
	if attempt < maxAttempts {
		return nil
	}
	return fmt.Errorf("still failing after %d attempts: %w", attempt, cause)
}

func (h *host) Output(topic string) (topology.Output, error) {
	if err := h.driver.plan.CheckNotInput(topic); err != nil {
		return nil, err
	}
	return output{h.driver, topic}, topology.CheckTopicName(topic)
}

type output struct {
	driver *Driver
	topic  string
}

func (o output) Write(r *wire.Record, p topology.Partitioner) error {
	o.driver.outputs[o.topic] = append(o.driver.outputs[o.topic], Message{
		Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value), Headers: r.Headers.List(),
		Time: time.UnixMilli(r.Timestamp).UTC(), Partition: new(p.PlaceRecord(r, o.driver.options.Partitions)),
	})
	return nil
}
