package topology

import (
	"errors"
	"fmt"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/wire"
)

// decodePart decodes a record's key or its value.
func decodePart[T any](t *Task, codec codecs.Codec[T], r *wire.Record, isKey bool, into *T) error {
	data := r.Value
	if isKey {
		data = r.Key
	}
	if framed, ok := codec.(codecs.EnvelopeCodec[T]); ok {
		return framed.DecodeIn(t.ctx, &codecs.Envelope{Topic: r.Topic, IsKey: isKey, Headers: r.Headers.List()}, data, into)
	}
	return codec.Decode(data, into)
}

// encodePart encodes a record's key or its value, and lets the codec change the record's headers.
func encodePart[T any](t *Task, codec codecs.Codec[T], r *wire.Record, isKey bool, dst []byte, v *T) ([]byte, error) {
	framed, ok := codec.(codecs.EnvelopeCodec[T])
	if !ok {
		return codec.Encode(dst, v)
	}
	envelope := codecs.Envelope{Topic: r.Topic, IsKey: isKey, Headers: r.Headers.List()}
	dst, err := framed.EncodeIn(t.ctx, &envelope, dst, v)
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
