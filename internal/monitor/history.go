package monitor

import (
	"slices"
	"sync"
	"time"

	"github.com/braid/braid/topology"
)

const (
	// keptPoints is the length of the charts, in samples.
	keptPoints = 300
	// rateSamples is how many samples a rate spans. Counts move only at commits, so one would flicker.
	rateSamples = 3
)

// A history keeps the recent past, so that a page has it from the moment it opens.
type history struct {
	mu     sync.Mutex
	recent []sample
	points []point
}

type sample struct {
	reading
	at time.Time
}

// A point is one moment on the charts. Read and Written are records a second.
type point struct {
	Time          int64
	Read, Written float64
	Lag           int64
}

// A span is two samples, between which rates are measured.
type span struct{ first, last sample }

func (s span) rate(count func(reading) int64) float64 {
	if !s.last.at.After(s.first.at) {
		return 0
	}
	return float64(count(s.last.reading)-count(s.first.reading)) / s.last.at.Sub(s.first.at).Seconds()
}

func (h *history) add(at time.Time, r reading) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.recent = append(h.recent[max(0, len(h.recent)-rateSamples):], sample{r, at})
	latest := span{h.recent[0], sample{r, at}}
	h.points = append(h.points[max(0, len(h.points)+1-keptPoints):], point{
		Time: at.UnixMilli(), Lag: r.totalLag,
		Read:    latest.rate(func(r reading) int64 { return r.totals[topology.Read] }),
		Written: latest.rate(func(r reading) int64 { return r.totals[topology.Written] }),
	})
}

func (h *history) get() (span, []point) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.recent) == 0 {
		return span{}, nil
	}
	return span{h.recent[0], h.recent[len(h.recent)-1]}, slices.Clone(h.points)
}
