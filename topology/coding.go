package topology

import (
	"errors"
	"fmt"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/wire"
)

// A coder is a codec at work on a record's key or its value.
type coder[T any] struct {
	codec  codecs.Codec[T]
	framed codecs.EnvelopeCodec[T] // the same, if it looks beyond the bytes
	isKey  bool
}

func newCoder[T any](codec codecs.Codec[T], isKey bool) coder[T] {
	framed, _ := codec.(codecs.EnvelopeCodec[T])
	return coder[T]{codec: codec, framed: framed, isKey: isKey}
}

func (c *coder[T]) envelopeOf(t *Task, r *wire.Record) *codecs.Envelope {
	t.envelope = codecs.Envelope{Topic: r.Topic, IsKey: c.isKey, Headers: r.Headers.List()}
	return &t.envelope
}

func (c *coder[T]) decodeFrom(t *Task, r *wire.Record, into *T) error {
	data := r.Value
	if c.isKey {
		data = r.Key
	}
	if c.framed != nil {
		return c.framed.DecodeIn(t.ctx, c.envelopeOf(t, r), data, into)
	}
	return c.codec.Decode(data, into)
}

// encodeFor lets the codec change the record's headers.
func (c *coder[T]) encodeFor(t *Task, r *wire.Record, dst []byte, v *T) ([]byte, error) {
	if c.framed == nil {
		return c.codec.Encode(dst, v)
	}
	envelope := c.envelopeOf(t, r)
	dst, err := c.framed.EncodeIn(t.ctx, envelope, dst, v)
	r.Headers = wire.AppendHeaders(nil, envelope.Headers)
	return dst, err
}

// blame puts a codec's error down to the record, unless the codec says that it is not at fault.
func blame(part string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, codecs.ErrUnavailable):
		return Retry(err)
	default:
		return Reject(fmt.Errorf("%s: %w", part, err))
	}
}
