package progress

import "time"

// A tide is the event time of some inputs taken together.
type tide struct {
	// active says that some input is waited for. least is the least watermark among those.
	active bool
	least  int64
	// stood is the greatest watermark among the quiet ones.
	stood int64
}

func slackTide() tide { return tide{least: End, stood: Start} }

func (t *tide) join(other tide) {
	*t = tide{t.active || other.active, min(t.least, other.least), max(t.stood, other.stood)}
}

func tideOf(watermark int64, quiet bool) tide {
	if quiet {
		return tide{least: End, stood: watermark}
	}
	return tide{active: true, least: watermark, stood: Start}
}

// A clock is a step's event time as the board last saw it.
type clock struct {
	watermark int64
	given     int64     // to the step; an idle clock runs on ahead of it while an upstream timer is unfired
	idleAt    time.Time // when it was last seen idle; zero while an input is waited for
}

// Frontiers returns what each keyed step may assume.
//
// It judges quiet by comparing marks with high watermarks, and takes no task's word for it. So
// a partition whose task is frozen or restoring holds time back as soon as it has a backlog.
func (b *Board) Frontiers(inputs []Input, now time.Time) Frontiers {
	sums, tides := map[string]int64{}, map[*Source]*tide{}
	for _, in := range inputs {
		position := b.position(in)
		sums[in.Source.Name] += position.Offset
		if !in.Source.Timed {
			continue
		}
		if tides[in.Source] == nil {
			tides[in.Source] = new(slackTide())
		}
		watermark := Start
		if position.Latest != Start {
			watermark = position.Latest - in.Source.Disorder.Milliseconds() - 1
		}
		tides[in.Source].join(tideOf(watermark, b.quiet(in, position.Offset, now)))
	}
	frontiers := Frontiers{}
	for _, step := range b.steps {
		frontiers[step.Name] = b.frontier(step, sums, tides, frontiers, now)
	}
	return frontiers
}

func (b *Board) quiet(in Input, offset int64, now time.Time) bool {
	if in.Source.Quiet == Forever || offset < in.End {
		delete(b.waits, in.Partition)
		return false
	}
	w, found := b.waits[in.Partition]
	if !found || w.offset != offset {
		w = wait{offset, now.Add(in.Delay)}
		b.waits[in.Partition] = w
	}
	return now.Sub(w.since) >= in.Source.Quiet
}

func (b *Board) frontier(step *Step, sums map[string]int64, tides map[*Source]*tide, earlier Frontiers, now time.Time) Frontier {
	f := Frontier{NextTimer: End, Seen: map[string]int64{}}
	inputs, ceiling := slackTide(), End
	for _, source := range step.Sources {
		f.Seen[source.Name] = sums[source.Name]
		if t := tides[source]; t != nil && !b.draining {
			inputs.join(*t)
		}
	}
	for _, upstream := range step.Upstream {
		done, offered := b.slowest(upstream), earlier[upstream.Name]
		f.NextTimer = min(f.NextTimer, done.NextTimer)
		caughtUp := true
		for source := range offered.Seen {
			lower(f.Seen, source, done.Seen[source])
			caughtUp = caughtUp && done.Seen[source] >= sums[source]
		}
		switch {
		case offered.Idle && caughtUp: // nothing more can come from it, but for its timers
			inputs.join(tideOf(offered.Watermark, true))
			if done.NextTimer != End {
				ceiling = min(ceiling, max(done.NextTimer, Start+1)-1)
			}
		case upstream.Timed || b.draining:
			inputs.join(tideOf(done.Watermark, false))
		}
	}

	c := b.clocks[step]
	switch {
	case inputs.active || b.draining:
		*c = clock{watermark: max(c.given, min(inputs.least, ceiling))}
	case step.Timed:
		f.Idle = true
		if c.idleAt.IsZero() {
			c.idleAt, c.watermark = now, max(c.watermark, b.slowest(step).Watermark)
		}
		elapsed := now.Sub(c.idleAt).Truncate(time.Millisecond)
		c.idleAt = c.idleAt.Add(elapsed)
		if c.watermark != Start && c.watermark != End {
			c.watermark += elapsed.Milliseconds()
		}
		c.watermark = max(c.watermark, inputs.stood)
	}
	f.Watermark = min(c.watermark, ceiling)
	c.given = f.Watermark
	return f
}

// NextQuiet returns the next time at which a partition goes quiet if nothing comes.
func (b *Board) NextQuiet(inputs []Input, now time.Time) (next time.Time, found bool) {
	for _, in := range inputs {
		if w, waiting := b.waits[in.Partition]; waiting {
			if at := w.since.Add(in.Source.Quiet); at.After(now) && (!found || at.Before(next)) {
				next, found = at, true
			}
		}
	}
	return next, found
}
