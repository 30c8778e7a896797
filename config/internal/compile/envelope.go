package compile

import (
	"fmt"
	"slices"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
)

type editKind uint8

const (
	setKey editKind = iota
	clearKey
	setHeader
	removeHeader
	setTimestamp
	setTime
)

// An edit is a change to the key, a header or a time of a record that is to be emitted.
type edit struct {
	kind       editKind
	name, text string
	at         int64
}

// An editor computes an edit, in the place where it waits.
type editor struct {
	readsValue bool
	compute    func(*expr.Frame, *edit)
}

func (c *compiler) envelope(e syntax.Envelope, scope expr.Scope) (editors []editor) {
	text := func(source syntax.Text, name string, set, remove editKind) {
		if source.IsNull() {
			editors = append(editors, editor{compute: func(_ *expr.Frame, to *edit) { to.kind, to.name = remove, name }})
		} else if e := c.scalar(source, scope); e != nil {
			editors = append(editors, editor{e.ReadsValue, textEdit(e, name, set, remove)})
		}
	}
	moment := func(source syntax.Text, kind editKind) {
		if e := c.expression(source, scope, schema.Timestamp); e != nil {
			at := expr.Func[time.Time](e)
			editors = append(editors, editor{e.ReadsValue, func(f *expr.Frame, to *edit) {
				to.kind, to.at = kind, at(f).UnixMilli()
				if to.at < 0 {
					f.Fail(fmt.Errorf("`%s` is before 1970", source.Value))
				}
			}})
		}
	}
	text(e.Key, "", setKey, clearKey)
	for _, header := range e.Headers {
		text(header.Value, header.Name.Value, setHeader, removeHeader)
	}
	moment(e.Timestamp, setTimestamp)
	moment(e.Time, setTime)
	return editors
}

func (c *compiler) scalar(source syntax.Text, scope expr.Scope) *expr.Expr {
	e := c.value(syntax.Tree{Text: source}, scope, nil)
	if e != nil && e.Type().Required().Kind != schema.Scalar {
		c.fail(source.Position, fmt.Sprintf("this is written as text, so it cannot be %s", e.Type()), "a sink's key can be a record, in any format")
		return nil
	}
	return e
}

// textEdit sets a key or a header to a scalar as text, or removes it for an absent one.
func textEdit(e *expr.Expr, name string, set, remove editKind) func(*expr.Frame, *edit) {
	if e.Type() == schema.String || e.Type() == schema.Int {
		text := keyText(e)
		return func(f *expr.Frame, to *edit) { to.kind, to.name, to.text = set, name, text(f) }
	}
	t, find := e.Type().Required(), e.Ref()
	codec := codecs.TextOf(t.Go)
	return func(f *expr.Frame, to *edit) {
		p := find(f)
		if p == nil {
			to.kind, to.name = remove, name
			return
		}
		text, err := codec.Encode(nil, new(t.Box(p)))
		if err != nil {
			f.Fail(err)
		}
		to.kind, to.name, to.text = set, name, string(text)
	}
}

// emitEdited emits with edits. They last until the step's function returns, so it undoes them for later emits.
func (r *runner) emitEdited(e *effect, edits []edit, undo bool) {
	op := r.op
	if undo {
		key, headers, timestamp, at := r.record.Key(), r.record.Headers(), r.record.Timestamp(), r.record.Time()
		defer func() {
			if op.ClearKey(); key != nil {
				op.SetKey(string(key))
			}
			op.SetHeaders(headers)
			op.SetTimestamp(timestamp)
			op.SetTime(at)
		}()
	}
	for i := range edits {
		switch change := &edits[i]; change.kind {
		case setKey:
			op.SetKey(change.text)
		case clearKey:
			op.ClearKey()
		case setHeader:
			op.SetHeader(change.name, change.text)
		case removeHeader:
			op.SetHeaders(slices.DeleteFunc(r.record.Headers(), func(h tp.Header) bool { return h.Key == change.name }))
		case setTimestamp:
			op.SetTimestamp(time.UnixMilli(change.at))
		case setTime:
			op.SetTime(time.UnixMilli(change.at))
		}
	}
	r.apply(e)
}
