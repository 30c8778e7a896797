package window

import (
	"time"

	tp "github.com/braid/braid/topology"
)

// panes holds the open windows of one task. A window goes by its last millisecond, which is also the
// time of its timer. All times are epoch milliseconds.
type panes[K tp.Key, T, A, U any] struct {
	op   *tp.KeyedOp[K, U]
	fold Fold[T, A]
	late func(T) error

	size, slide, offset, lateness int64

	accumulators *tp.MapState[int64, A]
	starts       *tp.MapState[int64, int64] // of sessions only
	due, closing *tp.Timer

	updates []update[A]
	merged  []int64
}

// An update is a window as the record at hand leaves it.
type update[A any] struct {
	start, last int64
	acc         A
	isNew       bool
}

func newPanes[K tp.Key, T, A, U any](
	op *tp.KeyedOp[K, U], w Windows, fold Fold[T, A], late func(T) error, options []tp.StateOption,
) *panes[K, T, A, U] {
	p := &panes[K, T, A, U]{
		op: op, fold: fold, late: late, accumulators: tp.MapOf[int64, A](op, w.stateName(), options...),
		size: w.size.Milliseconds(), slide: w.slide.Milliseconds(), offset: w.offset.Milliseconds(), lateness: w.lateness.Milliseconds(),
	}
	if w.sessions {
		p.starts = tp.MapOf[int64, int64](op, "session starts")
	}
	p.due = op.Timer("window ends", tp.EventTime, p.onDue)
	p.closing = op.Timer("lateness ends", tp.EventTime, p.onClosing)
	return p
}

func (p *panes[K, T, A, U]) closed(last, watermark int64) bool { return last+p.lateness <= watermark }

func (p *panes[K, T, A, U]) addToAligned(v T) (err error) {
	at, watermark := p.op.Record().Time().UnixMilli(), p.op.Watermark().UnixMilli()
	into := (at - p.offset) % p.slide
	if into < 0 {
		into += p.slide
	}
	p.updates = p.updates[:0]
	for last := at - into + p.size - 1; last >= at && !p.closed(last, watermark); last -= p.slide {
		p.updates = append(p.updates, update[A]{})
		u := &p.updates[len(p.updates)-1]
		acc, found := p.accumulators.Get(last)
		u.start, u.last, u.isNew = last+1-p.size, last, !found
		if u.acc, err = p.fold.Add(acc, v); err != nil {
			return err
		}
	}
	if len(p.updates) == 0 {
		return p.late(v)
	}
	for i := len(p.updates) - 1; i >= 0; i-- {
		if err := p.apply(&p.updates[i], watermark); err != nil {
			return err
		}
	}
	return nil
}

// addToSession joins the record's own window with the sessions that it overlaps or touches.
func (p *panes[K, T, A, U]) addToSession(v T) (err error) {
	at, watermark := p.op.Record().Time().UnixMilli(), p.op.Watermark().UnixMilli()
	u := update[A]{start: at, last: at + p.size - 1, isNew: true}
	p.merged = p.merged[:0]
	for last, start := range p.starts.From(at - 1) {
		if start > at+p.size {
			break
		}
		u.start, u.last, p.merged = min(u.start, start), max(u.last, last), append(p.merged, last)
	}
	if p.closed(u.last, watermark) {
		return p.late(v)
	}
	if u.acc, err = p.mergeSessions(v); err != nil {
		return err
	}
	if err := p.apply(&u, watermark); err != nil {
		return err
	}
	p.starts.Put(u.last, u.start)
	for _, last := range p.merged {
		if last != u.last {
			p.remove(last)
			p.due.Cancel(time.UnixMilli(last))
		}
	}
	return nil
}

func (p *panes[K, T, A, U]) mergeSessions(v T) (acc A, err error) {
	if len(p.merged) > 0 {
		acc, _ = p.accumulators.Get(p.merged[0])
	}
	acc, err = p.fold.Add(acc, v)
	for i := 1; i < len(p.merged) && err == nil; i++ {
		later, _ := p.accumulators.Get(p.merged[i])
		acc, err = p.fold.Merge(acc, later)
	}
	return acc, err
}

// apply stores an update. A window whose end has passed gives its result at once, as its timer would.
func (p *panes[K, T, A, U]) apply(u *update[A], watermark int64) error {
	if u.last <= watermark {
		p.op.SetKey(p.op.KeyText())
		p.op.SetHeaders(nil)
		p.op.SetTime(time.UnixMilli(u.last))
		if err := p.fold.Result(span(u.start, u.last), u.acc); err != nil {
			return err
		}
		p.closing.Set(time.UnixMilli(u.last + p.lateness))
	} else if u.isNew {
		p.due.Set(time.UnixMilli(u.last))
	}
	p.accumulators.Put(u.last, u.acc)
	return nil
}

func (p *panes[K, T, A, U]) onDue(at time.Time) error {
	last := at.UnixMilli()
	acc, found := p.accumulators.Get(last)
	if !found {
		return nil
	}
	start := last + 1 - p.size
	if p.starts != nil {
		start, _ = p.starts.Get(last)
	}
	err := p.fold.Result(span(start, last), acc)
	if !tp.IsRetry(err) { // a rejected result must not leave its window behind
		p.retire(last)
	}
	return err
}

// onClosing looks at all of the key's ended windows, since an edit may have changed the lateness.
func (p *panes[K, T, A, U]) onClosing(at time.Time) error {
	for last := range p.accumulators.All() {
		if last >= at.UnixMilli() || !p.retire(last) {
			break
		}
	}
	return nil
}

// retire removes a window that has given its result, or else sets the timer that will.
func (p *panes[K, T, A, U]) retire(last int64) (removed bool) {
	if !p.closed(last, p.op.Watermark().UnixMilli()) {
		p.closing.Set(time.UnixMilli(last + p.lateness))
		return false
	}
	p.remove(last)
	return true
}

func (p *panes[K, T, A, U]) remove(last int64) {
	p.accumulators.Delete(last)
	if p.starts != nil {
		p.starts.Delete(last)
	}
}

func span(start, last int64) Span {
	return Span{time.UnixMilli(start).UTC(), time.UnixMilli(last + 1).UTC()}
}
