// Package registrytest runs codecs against a fake schema registry, and against Confluent's Python serializers.
package registrytest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/registry"
)

// Topic is the topic of every record.
const Topic = "orders"

// A Registry is a fake registry, with a context that leads to it.
type Registry struct {
	*srfake.Registry
	Context context.Context
	t       *testing.T
}

// A Record is a value with its headers.
type Record struct {
	Value   []byte
	Headers []codecs.Header
}

func New(t *testing.T, options ...srfake.Option) *Registry {
	fake := srfake.New(options...)
	t.Cleanup(fake.Close)
	return &Registry{fake, registry.NewContext(t.Context(), fake.URL()), t}
}

// Frame registers a schema and puts its id before the payload.
func (r *Registry) Frame(schema sr.Schema, payload []byte) Record {
	id, _, err := r.RegisterSchema("written", schema)
	require.NoError(r.t, err)
	return Record{Value: append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)}
}

func Decode[T any](r *Registry, c codecs.Codec[T], record Record) (value T, err error) {
	err = c.(codecs.EnvelopeCodec[T]).DecodeIn(r.Context, &codecs.Envelope{Topic: Topic, Headers: record.Headers}, record.Value, &value)
	return value, err
}

func Encode[T any](r *Registry, c codecs.Codec[T], value T) (Record, error) {
	e := codecs.Envelope{Topic: Topic}
	data, err := c.(codecs.EnvelopeCodec[T]).EncodeIn(r.Context, &e, nil, &value)
	return Record{data, e.Headers}, err
}

func MustDecode[T any](r *Registry, c codecs.Codec[T], record Record) T {
	r.t.Helper()
	value, err := Decode(r, c, record)
	require.NoError(r.t, err)
	return value
}

func MustEncode[T any](r *Registry, c codecs.Codec[T], value T) Record {
	r.t.Helper()
	record, err := Encode(r, c, value)
	require.NoError(r.t, err)
	return record
}

// ExchangeWithPython has testdata/exchange.py check our records, and returns those that it wrote.
func (r *Registry) ExchangeWithPython(format string, ours ...Record) (theirs []Record) {
	python := cmp.Or(os.Getenv("BRAID_PYTHON"), "python3")
	if exec.CommandContext(r.Context, python, "-c", "import confluent_kafka.schema_registry."+format).Run() != nil {
		const advice = "needs Python's confluent-kafka: pip install -r codecs/testdata/requirements.txt, and set BRAID_PYTHON"
		if os.Getenv("CI") == "true" {
			r.t.Fatal(advice)
		}
		r.t.Skip(advice)
	}
	input, err := json.Marshal(ours)
	require.NoError(r.t, err)
	var problems bytes.Buffer
	command := exec.CommandContext(r.Context, python, "../testdata/exchange.py", format, r.URL(), Topic)
	command.Stdin, command.Stderr = bytes.NewReader(input), &problems
	output, err := command.Output()
	require.NoError(r.t, err, problems.String())
	require.NoError(r.t, json.Unmarshal(output, &theirs))
	require.Len(r.t, theirs, 2, "the prefix form and the header form")
	return theirs
}
