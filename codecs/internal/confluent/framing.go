package confluent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/braid/braid/codecs"
)

const maxMessageNesting = 100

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

// A frame says how a payload was written.
type frame struct {
	schemaID
	index string // Protobuf's path to the message in its file, still encoded
}

// unframe reads the last schema id header or, without one, the prefix.
func unframe(e *codecs.Envelope, data []byte, indexed bool) (f frame, payload []byte, err error) {
	name := headerName(e)
	for _, h := range slices.Backward(e.Headers) {
		if h.Key == name && h.Value != nil {
			if f, _, err = cutFrame(h.Value, indexed); err != nil {
				return f, nil, errBadHeader
			}
			return f, data, nil
		}
	}
	if len(data) == 0 || data[0] != 0 {
		return f, nil, errNotFramed
	}
	if f, payload, err = cutFrame(data, indexed); err != nil {
		return f, nil, errNotFramed
	}
	return f, payload, nil
}

func cutFrame(data []byte, indexed bool) (f frame, rest []byte, err error) {
	if f.id, f.guid, data, err = wire.DecodeIDOrGUID(data); err != nil || !indexed {
		return f, data, err
	}
	_, rest, err = wire.DecodeIndex(data, maxMessageNesting)
	f.index = string(data[:len(data)-len(rest)])
	return f, rest, err
}

type frameKey struct {
	plan  *plan
	topic string
	isKey bool
}

// frame returns what goes before the plan's payloads in a topic, or into their header.
func (c *Client) frame(ctx context.Context, p *plan, e *codecs.Envelope) ([]byte, error) {
	return c.frames.get(frameKey{p, e.Topic, e.IsKey}, func() ([]byte, error) {
		subject := p.Subject
		switch {
		case subject != "":
		case e.IsKey:
			subject = e.Topic + "-key"
		default:
			subject = e.Topic + "-value"
		}
		published, err := c.publish(ctx, subject, p.format.Schema, !p.NeverRegister)
		if err != nil {
			return nil, err
		}
		if !p.InHeader {
			return wire.AppendEncode(nil, published.ID, p.format.Index)
		}
		header, err := wire.AppendEncodeGUID(nil, published.GUID, p.format.Index)
		if err != nil {
			return nil, c.trouble(fmt.Sprintf("subject %q", subject), errors.New("it gives no GUIDs, which the header form needs; use the prefix form"))
		}
		return slices.Clip(header), nil
	})
}

// replaceHeader drops the schema id copied from the input, and adds value unless it is nil.
func replaceHeader(e *codecs.Envelope, value []byte) {
	name := headerName(e)
	stale := func(h codecs.Header) bool { return h.Key == name }
	if slices.ContainsFunc(e.Headers, stale) {
		e.Headers = slices.DeleteFunc(slices.Clone(e.Headers), stale)
	}
	if value != nil {
		e.Headers = append(slices.Clip(e.Headers), codecs.Header{Key: name, Value: value})
	}
}
