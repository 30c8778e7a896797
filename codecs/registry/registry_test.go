package registry_test

import (
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/codecs/avro"
	rt "github.com/braid/braid/codecs/internal/registrytest"
	"github.com/braid/braid/codecs/registry"
)

type order struct {
	ID   int64   `json:"id"`
	Note *string `json:"note,omitzero"`
}

func TestFramedJSON(t *testing.T) {
	r, c := rt.New(t), registry.JSON[order]()
	record := rt.MustEncode(r, c, order{ID: 7})
	assert.Equal(t, "\x00\x00\x00\x00\x01{\"id\":7}", string(record.Value))
	assert.Equal(t, order{ID: 7}, rt.MustDecode(r, c, record))
	assert.Equal(t, &order{ID: 7}, rt.MustDecode(r, registry.JSONOf(reflect.TypeFor[order]()), record))

	schema, _ := r.GetSchema("orders-value", 1)
	assert.Equal(t, sr.TypeJSON, schema.Type)
	assert.JSONEq(t, `{"type":"object","required":["id"],"properties":{
		"id":{"type":"integer"},"note":{"anyOf":[{"type":"null"},{"type":"string"}]}}}`, schema.Schema.Schema)

	assert.True(t, reflect.DeepEqual(c, registry.JSON[order]()))
	assert.False(t, reflect.DeepEqual(c, registry.JSON[order](registry.InHeader())))
}

func TestEncodingReplacesOnlyItsOwnSchemaHeader(t *testing.T) {
	r := rt.New(t)
	copied := []codecs.Header{{Key: "__key_schema_id", Value: []byte("old")}, {Key: "__value_schema_id", Value: []byte("old")}}
	encodeKey := func(options ...registry.Option) ([]byte, *codecs.Envelope) {
		e := &codecs.Envelope{Topic: "t", IsKey: true, Headers: copied}
		data, err := avro.New[string](options...).(codecs.EnvelopeCodec[string]).EncodeIn(r.Context, e, nil, new("k"))
		require.NoError(t, err)
		return data, e
	}
	_, e := encodeKey()
	assert.Equal(t, copied[1:], e.Headers)
	assert.True(t, r.SubjectExists("t-key"))

	data, e := encodeKey(registry.InHeader(), registry.Subject("keys"))
	assert.Equal(t, "\x02k", string(data))
	assert.True(t, r.SubjectExists("keys"))
	assert.Equal(t, "__key_schema_id", copied[0].Key, "the input's headers are not changed in place")

	var key string
	e.Headers = append([]codecs.Header{copied[0]}, e.Headers...) // the last one counts
	require.NoError(t, avro.New[string]().(codecs.EnvelopeCodec[string]).DecodeIn(r.Context, e, data, &key))
	assert.Equal(t, "k", key)
}

func TestAnOutageIsNoFaultOfTheRecordAndSchemasAreCached(t *testing.T) {
	r, c := rt.New(t), avro.New[order]()
	record := rt.MustEncode(r, c, order{ID: 7})
	var status atomic.Int32
	r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if status.Load() != 0 {
			w.WriteHeader(int(status.Load()))
		}
		return status.Load() != 0
	})
	for _, code := range []int32{500, 503, 429, 404, 401} {
		status.Store(code)
		_, err := rt.Decode(r, c, record)
		require.ErrorIs(t, err, codecs.ErrUnavailable, code)
		_, err = rt.Encode(r, avro.New[string](), "new")
		require.ErrorIs(t, err, codecs.ErrUnavailable, code)
	}
	status.Store(0)
	rt.MustDecode(r, c, record)
	r.Close()
	assert.Equal(t, order{ID: 8}, rt.MustDecode(r, c, rt.MustEncode(r, c, order{ID: 8})))
}

func TestBadFramesAreTheRecordsFault(t *testing.T) {
	r := rt.New(t)
	for want, record := range map[string]rt.Record{
		"has no schema id":         {Value: []byte(`{"id":7}`)},
		"declare it bare":          {Value: []byte{0, 0}},
		"registry does not have":   {Value: []byte{0, 0, 0, 0, 99, 2}},
		"the writer's registry":    {Value: []byte{0, 0xff, 0, 0, 0, 2}},
		"header that is cut short": {Value: []byte{2}, Headers: []codecs.Header{{Key: "__value_schema_id", Value: []byte{1, 2}}}},
		"names a schema":           {Value: []byte{2}, Headers: []codecs.Header{{Key: "__value_schema_id", Value: append([]byte{1}, make([]byte, 16)...)}}},
		"was written as JSON":      r.Frame(sr.Schema{Type: sr.TypeJSON, Schema: "{}"}, nil),
		"schema that is not valid": r.Frame(sr.Schema{Schema: `"nothing"`}, nil),
	} {
		_, err := rt.Decode(r, avro.New[order](), record)
		require.ErrorContains(t, err, want)
		require.NotErrorIs(t, err, codecs.ErrUnavailable)
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	r := rt.New(t, srfake.WithAuth("Basic YWRhOmh1bnRlcjI=")) // ada:hunter2
	encodeAs := func(user string) error {
		r.Context = registry.NewContext(t.Context(), strings.Replace(r.URL(), "//", "//"+user+"@", 1))
		_, err := rt.Encode(r, avro.New[order](), order{})
		return err
	}
	require.NoError(t, encodeAs("ada:hunter2"))
	failures := []error{encodeAs("ada:hunter3"), encodeAs("ada:hunter%"), encodeAs("ada:1/hunter")}
	require.ErrorContains(t, failures[0], "check the credentials")
	r.Close()
	for _, err := range append(failures, encodeAs("ada:hunter2")) {
		require.ErrorIs(t, err, codecs.ErrUnavailable)
		assert.NotRegexp(t, "hunter|ada", err.Error())
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	_, err := avro.New[order]().Encode(nil, &order{})
	require.ErrorContains(t, err, "--schema-registry")

	r, c := rt.New(t), avro.New[order](registry.NeverRegister())
	_, err = rt.Encode(r, c, order{})
	require.ErrorContains(t, err, `subject "orders-value"`)
	assert.Equal(t, rt.MustEncode(r, avro.New[order](), order{}), rt.MustEncode(r, c, order{}))

	require.ErrorContains(t, codecs.Check(avro.New[order](registry.Bare(), registry.InHeader())), "declared bare")
}

func TestAKnownSchemaCostsNoAllocation(t *testing.T) {
	r := rt.New(t)
	for _, c := range []codecs.Codec[order]{avro.New[order](), avro.New[order](registry.InHeader())} {
		framed, e, value := c.(codecs.EnvelopeCodec[order]), &codecs.Envelope{Topic: "t"}, &order{ID: 7}
		var data []byte
		var written, read error
		plain := avro.New[order](registry.Bare())
		bare := testing.AllocsPerRun(10, func() {
			data, written = plain.Encode(data[:0], value)
			read = plain.Decode(data, value)
		})
		assert.Equal(t, bare, testing.AllocsPerRun(10, func() {
			data, written = framed.EncodeIn(r.Context, e, data[:0], value)
			read = framed.DecodeIn(r.Context, e, data, value)
		}))
		require.NoError(t, written)
		require.NoError(t, read)
	}
}
