package codecs

import (
	"context"
	"errors"
)

// A Header is one of a record's headers. A nil Value differs from an empty one.
type Header struct {
	Key   string
	Value []byte
}

// An Envelope is what a format may need to know about the record around a key or value.
type Envelope struct {
	Topic string
	IsKey bool
	// Headers are the record's. An encoder changes them by assigning a new slice, never in place.
	Headers []Header
}

// An EnvelopeCodec is a codec that looks beyond the bytes, as schema registry framing does.
// Sources and sinks call these methods in place of Decode and Encode.
type EnvelopeCodec[T any] interface {
	Codec[T]
	DecodeIn(ctx context.Context, e *Envelope, data []byte, into *T) error
	EncodeIn(ctx context.Context, e *Envelope, dst []byte, value *T) ([]byte, error)
}

// ErrUnavailable marks an error that is no fault of the record, such as a registry outage.
// The record is tried again, and never becomes a dead letter for it.
var ErrUnavailable = errors.New("unavailable")
