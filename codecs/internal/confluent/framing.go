package confluent

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
)

const (
	maxMessageNesting = 100

	// A frame starts with one of these, then has an id or a GUID, then for Protobuf the path to a message in its file.
	magicID, magicGUID = 0, 1
)

var (
	errNotFramed     = errors.New("has no schema id, in front or in a header; if the topic uses no registry, declare it bare")
	errBadHeader     = errors.New("has a schema id header that is cut short or of an unknown kind")
	errUnknownSchema = errors.New("names a schema that the registry does not have; check that it is the writer's registry")

	wire sr.ConfluentHeader
)

func headerName(e *codecs.Envelope) string {
	if e.IsKey {
		return "__key_schema_id"
	}
	return "__value_schema_id"
}

// unframe finds the frame in the last schema id header or, without one, in front of the payload.
func unframe(e *codecs.Envelope, data []byte, indexed bool) (frame, payload []byte, err error) {
	for i := len(e.Headers) - 1; i >= 0; i-- {
		if h := &e.Headers[i]; h.Key == headerName(e) && h.Value != nil {
			size := frameSize(h.Value, indexed)
			if size == 0 {
				return nil, nil, errBadHeader
			}
			return h.Value[:size], data, nil
		}
	}
	size := frameSize(data, indexed)
	if size == 0 || data[0] != magicID {
		return nil, nil, errNotFramed
	}
	return data[:size], data[size:], nil
}

// frameSize measures the frame that data starts with, or returns 0. Only a new frame is parsed, since that allocates.
func frameSize(data []byte, indexed bool) (size int) {
	switch {
	case len(data) >= 1+4 && data[0] == magicID:
		size = 1 + 4
	case len(data) >= 1+16 && data[0] == magicGUID:
		size = 1 + 16
	}
	if size == 0 || !indexed {
		return size
	}
	steps, n := binary.Varint(data[size:])
	for ; n > 0 && steps > 0 && steps <= maxMessageNesting; steps-- {
		size += n
		_, n = binary.Varint(data[size:])
	}
	if n <= 0 || steps != 0 {
		return 0
	}
	return size + n
}

// replaceHeader drops the schema id copied from the input, and adds ours, if there is one.
func replaceHeader(e *codecs.Envelope, ours []codecs.Header) {
	if len(e.Headers) == 0 && ours == nil {
		return
	}
	stale := func(h codecs.Header) bool { return h.Key == headerName(e) }
	switch {
	case len(e.Headers) == 0, len(e.Headers) == 1 && stale(e.Headers[0]):
		e.Headers = ours // shared, as headers are never changed in place
	case slices.ContainsFunc(e.Headers, stale):
		e.Headers = append(slices.DeleteFunc(slices.Clone(e.Headers), stale), ours...)
	default:
		e.Headers = append(slices.Clip(e.Headers), ours...)
	}
}
