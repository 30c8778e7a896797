package registry_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/genproto/googleapis/type/money"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/avro"
	"github.com/braid/braid/codecs/protobuf"
	"github.com/braid/braid/codecs/registry"
)

// The records mirror two of Google's messages, so that generated types take part.
type (
	price struct {
		Currency string `json:"currency_code"`
		Units    int64  `json:"units"`
		Nanos    int32  `json:"nanos"`
	}
	partOfPrice struct {
		Units int64 `json:"units"`
	}
	failure struct {
		Violations []struct {
			Subject     string            `json:"subject"`
			Description string            `json:"description"`
			Service     string            `json:"api_service"`
			Metric      string            `json:"quota_metric"`
			ID          string            `json:"quota_id"`
			Dimensions  map[string]string `json:"quota_dimensions"`
			Value       int64             `json:"quota_value"`
			Future      *int64            `json:"future_quota_value"`
		} `json:"violations"`
	}
	partOfFailure struct {
		Violations []struct {
			Subject string `json:"subject"`
			Value   int64  `json:"quota_value"`
		} `json:"violations"`
	}
)

func BenchmarkSmall(b *testing.B) {
	compareFormats[price, partOfPrice](b, new(money.Money), `{"currency_code":"EUR","units":1798859045,"nanos":750000000}`)
}

func BenchmarkLarge(b *testing.B) {
	var violations []string
	for i := range 4 {
		violations = append(violations, fmt.Sprintf(`{"subject":"project:shop-%d","description":"The daily limit is used up",`+
			`"api_service":"compute","quota_metric":"compute/cpus","quota_id":"cpus-per-region",`+
			`"quota_dimensions":{"region":"europe-4","family":"n2","tier":"gold"},"quota_value":%d,"future_quota_value":9000}`, i, 1000+i))
	}
	compareFormats[failure, partOfFailure](b, new(errdetails.QuotaFailure), `{"violations":[`+strings.Join(violations, ",")+`]}`)
}

// compareFormats times each format through a Go type, a job file's type, and one with only a few of the fields.
func compareFormats[T, Part any, M proto.Message](b *testing.B, generated M, text string) {
	message := generated.ProtoReflect().Descriptor()
	whole, err := protobuf.TypeOf(message)
	require.NoError(b, err)
	part := reflect.StructOf(reflect.VisibleFields(reflect.TypeFor[Part]()))
	var typed T
	var boxed any
	require.NoError(b, codecs.JSON[T]().Decode([]byte(text), &typed))
	require.NoError(b, codecs.JSONOf(whole).Decode([]byte(text), &boxed))
	require.NoError(b, protojson.Unmarshal([]byte(text), generated))

	fake := srfake.New()
	b.Cleanup(fake.Close)
	ctx := registry.NewContext(b.Context(), fake.URL())
	measure(ctx, b, "JSON/bare/go", codecs.JSON[T](), typed, nil)
	measure(ctx, b, "JSON/bare/job", codecs.JSONOf(whole), boxed, codecs.JSONOf(part))
	measure(ctx, b, "JSON/framed/go", registry.JSON[T](), typed, nil)
	measure(ctx, b, "JSON/framed/job", registry.JSONOf(whole), boxed, registry.JSONOf(part))

	// Bare Avro has no writer's schema to look up, so the type with a few fields is given the whole one.
	bare, subject := registry.Bare(), registry.Subject("avro")
	_, err = avro.Of(whole, subject).(codecs.EnvelopeCodec[any]).EncodeIn(ctx, new(codecs.Envelope), nil, &boxed)
	require.NoError(b, err)
	schema, ok := fake.GetSchema("avro", 1)
	require.True(b, ok)
	measure(ctx, b, "Avro/bare/go", avro.New[T](bare), typed, nil)
	measure(ctx, b, "Avro/bare/job", avro.Of(whole, bare), boxed, avro.Of(part, bare, registry.Schema(schema.Schema.Schema)))
	measure(ctx, b, "Avro/framed/go", avro.New[T](), typed, nil)
	measure(ctx, b, "Avro/framed/job", avro.Of(whole), boxed, avro.Of(part))

	measure(ctx, b, "Protobuf/bare/go", protobuf.New[M](bare), generated, nil)
	measure(ctx, b, "Protobuf/bare/job", protobuf.Of(whole, message, bare), boxed, protobuf.Of(part, message, bare))
	measure(ctx, b, "Protobuf/framed/go", protobuf.New[M](), generated, nil)
	measure(ctx, b, "Protobuf/framed/job", protobuf.Of(whole, message), boxed, protobuf.Of(part, nil))
}

// calls returns the methods that a source and a sink would call.
func calls[T any](ctx context.Context, topic string, c codecs.Codec[T]) (func([]byte, *T) error, func([]byte, *T) ([]byte, error)) {
	framed, ok := c.(codecs.EnvelopeCodec[T])
	if !ok {
		return c.Decode, c.Encode
	}
	e := &codecs.Envelope{Topic: topic}
	return func(data []byte, into *T) error { return framed.DecodeIn(ctx, e, data, into) },
		func(dst []byte, value *T) ([]byte, error) { return framed.EncodeIn(ctx, e, dst, value) }
}

func measure[T any](ctx context.Context, b *testing.B, name string, c codecs.Codec[T], value T, partial codecs.Codec[T]) {
	topic := strings.ReplaceAll(name, "/", "-")
	_, encode := calls(ctx, topic, c)
	data, err := encode(nil, &value)
	require.NoError(b, err)
	run := func(action string, step func() error) {
		b.Run(name+"/"+action, func(b *testing.B) {
			require.NoError(b, step())
			b.ReportAllocs()
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	decoding := func(c codecs.Codec[T]) func() error {
		decode, _ := calls(ctx, topic, c)
		var into, zero T
		return func() error { into = zero; return decode(data, &into) }
	}
	run("decode", decoding(c))
	if partial != nil {
		run("decode-few", decoding(partial))
	}
	var buffer []byte
	run("encode", func() (err error) { buffer, err = encode(buffer[:0], &value); return err })
}
