package topology

import (
	"slices"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/progress"
	"github.com/braid/braid/topology/state"
)

// A stepState is what a stateful step has in one task.
type stepState struct {
	*scope
	space   *state.Space
	names   map[string]bool
	queues  []*queue
	warmers []func(keys []string)

	parcels   []*Parcel // by the task that they are for
	addressed []int     // the tasks that may have one
	parcelled int       // the bytes in them

	key      string // of the record or timer at hand
	keyBytes []byte
	firing   bool

	// watermark never falls. It is stored with the state, so what has closed stays closed.
	watermark int64
	saved     *state.Table[int64]
	frontier  progress.Frontier
	mark      progress.StepMark
	fired     bool // since the mark's watermark was set
}

func newStepState(s *scope) *stepState {
	t := s.task
	step := &stepState{scope: s, names: map[string]bool{}, keyBytes: []byte{}, watermark: progress.Start}
	step.space = state.NewSpace(t.host.Store(s.node.name), func(err error) {
		t.at = s.node.id
		t.fail(err)
	})
	step.saved = state.NewTable(step.space, watermarkState, codecs.Binary[int64]())
	if c := step.saved.Get(""); c != nil {
		step.watermark = c.Value
	}
	step.mark = progress.StepMark{Watermark: step.watermark, NextTimer: progress.Start}
	t.steps = append(t.steps, step)
	return step
}

func (s *stepState) currentKey() string {
	s.mustHaveRecord()
	return s.key
}

// advance fires what is due. Only when all has fired does the mark say that the frontier is dealt with.
func (s *stepState) advance(limit int) (done bool) {
	if !s.fireDue(limit) {
		return false
	}
	if s.frontier.Seen != nil {
		if !s.frontier.Idle || s.fired || s.mark.Seen == nil {
			s.mark.Watermark, s.fired = s.watermark, false
		}
		s.mark.Seen = s.frontier.Seen
		_, own := s.earliest(EventTime)
		if s.node.feedsShuffle && s.watermark != progress.Start && s.watermark != progress.End && s.awaitsWallClock() {
			own = min(own, s.watermark+1) // the time that such a timer's output would have
		}
		s.mark.NextTimer = min(own, s.frontier.NextTimer)
	}
	return true
}

func (s *stepState) awaitsWallClock() bool {
	return slices.ContainsFunc(s.queues, func(q *queue) bool { return q.clock == WallClock && !q.cleanup && q.Next() != state.Never })
}

func (s *stepState) flush() {
	if s.postAll(); s.space.Unflushed() == 0 {
		return
	}
	if old := s.saved.Get(""); (old == nil || old.Value != s.watermark) && s.watermark != progress.Start {
		s.saved.Put("").Value = s.watermark
	}
	s.space.Flush(s.task.host.Changelog(s.node.name))
}
