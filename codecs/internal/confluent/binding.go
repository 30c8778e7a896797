package confluent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/braid/braid/codecs"
)

// A binding is what one plan has learnt from one registry. A record whose schema is known costs
// two small lookups, with no lock and no allocation.
type binding struct {
	*plan
	client       *Client
	readers      cache[string, *resolved] // by the bytes of a frame
	keys, values cache[string, *stamp]    // by topic
}

type resolved struct {
	read Read
	err  error
}

// A stamp tells a payload's schema in one of two places.
type stamp struct {
	prefix []byte
	header []codecs.Header
}

func (p *plan) bind(ctx context.Context) (*binding, error) {
	client, ok := ctx.Value(contextKey{}).(*Client)
	if !ok {
		return nil, errNoRegistry
	}
	if b, ok := client.bindings.find(p); ok {
		return b, nil
	}
	return client.bindings.get(p, func() (*binding, error) { return &binding{plan: p, client: client}, client.err })
}

func (b *binding) reader(ctx context.Context, frame []byte) (Read, error) {
	if r, ok := b.readers.find(unsafe.String(&frame[0], len(frame))); ok {
		return r.read, r.err
	}
	r, err := b.readers.get(string(frame), func() (*resolved, error) { return b.resolve(ctx, frame) })
	if err != nil {
		return nil, err
	}
	return r.read, r.err
}

// resolve takes a frame that frameSize has checked.
func (b *binding) resolve(ctx context.Context, frame []byte) (*resolved, error) {
	id, guid, rest, _ := wire.DecodeIDOrGUID(frame)
	writer, err := b.client.schema(ctx, schemaID{id, guid})
	if err != nil {
		return nil, err
	}
	if writer.Type != b.format.Schema.Type {
		return &resolved{err: fmt.Errorf("was written as %v; declare that format", writer.Type)}, nil
	}
	index, _, _ := wire.DecodeIndex(rest, 0)
	read, err := b.format.Resolve(writer, index)
	if errors.Is(err, ErrNoSuchMessage) { // not remembered, as there is no end of bad indexes
		return nil, err
	}
	return &resolved{read, err}, nil
}

func (p *plan) stamp(ctx context.Context, e *codecs.Envelope) (*stamp, error) {
	b, err := p.bind(ctx)
	if err != nil {
		return nil, err
	}
	stamps, suffix := &b.values, "-value"
	if e.IsKey {
		stamps, suffix = &b.keys, "-key"
	}
	if s, ok := stamps.find(e.Topic); ok {
		return s, nil
	}
	return stamps.get(e.Topic, func() (*stamp, error) { return b.publish(ctx, cmp.Or(p.Subject, e.Topic+suffix), headerName(e)) })
}

func (b *binding) publish(ctx context.Context, subject, header string) (*stamp, error) {
	published, err := b.client.publish(ctx, subject, b.format.Schema, !b.NeverRegister)
	if err != nil {
		return nil, err
	}
	if !b.InHeader {
		prefix, err := wire.AppendEncode(nil, published.ID, b.format.Index)
		return &stamp{prefix: prefix}, err
	}
	frame, err := wire.AppendEncodeGUID(nil, published.GUID, b.format.Index)
	if err != nil {
		return nil, b.client.trouble(fmt.Sprintf("subject %q", subject), errors.New("it gives no GUIDs, which the header form needs; use the prefix form"))
	}
	return &stamp{header: []codecs.Header{{Key: header, Value: slices.Clip(frame)}}}, nil
}
