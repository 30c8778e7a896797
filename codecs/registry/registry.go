// Package registry connects codecs to a Confluent-compatible schema registry. It has the options
// that packages avro and protobuf share, and framed JSON.
//
// A framed codec reads a schema id from the record's header or, without one, from the front of the
// bytes. Trouble with the registry wraps [codecs.ErrUnavailable], so it never makes a dead letter.
package registry

import (
	"context"

	"github.com/braid/braid/codecs/internal/confluent"
)

// NewContext returns a context in which codecs use the registry at url, which may hold a user and
// password. It connects on first use and caches every schema. A job's --schema-registry flag calls it.
func NewContext(ctx context.Context, url string) context.Context {
	return confluent.NewContext(ctx, url)
}

// An Option declares how a codec frames its records.
type Option = confluent.Option

// Bare reads and writes payloads with no schema id, and uses no registry.
func Bare() Option { return func(o *confluent.Options) { o.Bare = true } }

// InHeader writes the schema's id in a record header, not in front of the payload.
func InHeader() Option { return func(o *confluent.Options) { o.InHeader = true } }

// Subject names the subject to write under. The default is TOPIC-key or TOPIC-value.
func Subject(name string) Option { return func(o *confluent.Options) { o.Subject = name } }

// NeverRegister waits for the schema to be under its subject, where the default registers it.
func NeverRegister() Option { return func(o *confluent.Options) { o.NeverRegister = true } }

// Schema gives the text of the Avro or JSON schema to write with. The default is derived from the type.
func Schema(text string) Option { return func(o *confluent.Options) { o.Schema = text } }
