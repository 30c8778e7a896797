// Package wire holds records as bytes, the form in which a task and its host exchange them.
package wire

import (
	"bytes"
	"slices"

	"github.com/braid/braid/codecs"
)

// A Record is a Kafka record. Its slices are borrowed: whoever is handed one copies what it keeps.
type Record struct {
	// Topic, Partition and Offset say where the record entered the job.
	Topic     string
	Partition int32
	Offset    int64
	// Timestamp is in epoch milliseconds.
	Timestamp int64
	// Key and Value are nil when null.
	Key, Value []byte
	Headers    Headers
}

// Set copies a record field by field. A plain assignment reads in wider steps than the fields were just
// written in, and so waits until every earlier write has reached the cache.
func (r *Record) Set(from *Record) {
	r.Topic, r.Partition, r.Offset, r.Timestamp = from.Topic, from.Partition, from.Offset, from.Timestamp
	r.Key, r.Value, r.Headers = from.Key, from.Value, from.Headers
}

// A Header is one of a record's headers.
type Header = codecs.Header

// Headers stay in Kafka's encoding until a step asks for them, as most only pass through.
// No bytes means no headers.
type Headers []byte

// AppendHeaders encodes a list of headers.
func AppendHeaders(dst Headers, list []Header) Headers {
	if len(list) == 0 {
		return dst
	}
	dst = AppendInt(dst, int64(len(list)))
	for _, h := range list {
		dst = AppendBytes(AppendText(dst, h.Key), h.Value)
	}
	return dst
}

func (h Headers) all(yield func(key, value []byte) bool) {
	var key, value []byte
	for n, rest := CutInt(h); n > 0; n-- {
		key, rest = CutBytes(rest)
		if value, rest = CutBytes(rest); rest == nil || !yield(key, value) {
			return
		}
	}
}

// List returns a copy of the headers, in order.
func (h Headers) List() []Header {
	var list []Header
	for key, value := range h.all {
		list = append(list, Header{Key: string(key), Value: bytes.Clone(value)})
	}
	return list
}

// Last returns the value of the last header with that name.
func (h Headers) Last(name string) (last []byte, found bool) {
	for key, value := range h.all {
		if string(key) == name {
			last, found = value, true
		}
	}
	return last, found
}

// Without returns the headers less those with that name.
func (h Headers) Without(name string) Headers {
	if len(h) == 0 || !bytes.Contains(h, []byte(name)) {
		return h
	}
	return AppendHeaders(nil, slices.DeleteFunc(h.List(), func(h Header) bool { return h.Key == name }))
}
