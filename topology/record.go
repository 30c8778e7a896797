package topology

import (
	"bytes"
	"slices"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/topology/wire"
)

// A Header is one of a record's headers.
type Header = codecs.Header

// The headers in which Confluent's serializers name a schema. They describe the bytes that came
// in, so they go when those are replaced.
const (
	keySchemaHeader   = "__key_schema_id"
	valueSchemaHeader = "__value_schema_id"
)

// inFlight is the record at hand, less its typed value. Value is the source's bytes.
type inFlight struct {
	wire.Record
	eventTime int64
	tombstone bool
	origin    decoder // what decoded Value; nil if a step made the record
}

// A Record is a view of the record at hand, valid until the function returns.
// What its methods return is the caller's to keep.
type Record struct{ task *Task }

// Key returns the record's key, which is nil if null.
func (r Record) Key() []byte { return bytes.Clone(r.task.current.Key) }

// KeyText returns the record's key as text.
func (r Record) KeyText() string { return string(r.task.current.Key) }

// Header returns, as text, the value of the last header with that name.
func (r Record) Header(name string) (value string, found bool) {
	last, found := r.task.current.Headers.Last(name)
	return string(last), found
}

// Headers returns the record's headers, in order.
func (r Record) Headers() []Header { return r.task.current.Headers.List() }

// Timestamp returns the record's Kafka timestamp.
func (r Record) Timestamp() time.Time { return time.UnixMilli(r.task.current.Timestamp).UTC() }

// Time returns the record's event time, or its timestamp if its source declares none.
func (r Record) Time() time.Time { return time.UnixMilli(r.task.current.eventTime).UTC() }

// Topic returns the topic that the record came from. A record that a timer made has none.
func (r Record) Topic() string { return r.task.current.Topic }

// Partition returns the partition that the record came from.
func (r Record) Partition() int32 { return r.task.current.Partition }

// Offset returns the record's offset in the partition that it came from.
func (r Record) Offset() int64 { return r.task.current.Offset }

// DecodeKey reads the record's key with a codec. Its error is one to return as it is.
func DecodeKey[K any](r Record, codec codecs.Codec[K]) (K, error) {
	var key K
	record := r.task.current
	if record.Key == nil {
		return key, Rejectf("the record has no key")
	}
	err := new(newCoder(codec, true)).decodeFrom(r.task, &record.Record, &key)
	return key, blame("key", err)
}

// EncodeKey sets the key of what the step emits from now until its function returns.
// Its error is one to return as it is.
func EncodeKey[K any](op Scope, codec codecs.Codec[K], key K) error {
	e := &op.own().editor
	record := e.rekey()
	var err error
	e.key, err = new(newCoder(codec, true)).encodeFor(e.task, &record.Record, e.key, &key)
	record.Key = e.key
	return blame("key", err)
}

// An editor changes a copy of the record at hand, so that other branches see it as it was.
// Whoever owns the editor puts the original back.
type editor struct {
	task *Task
	copy inFlight
	key  []byte
}

func (e *editor) edit() *inFlight {
	if from := e.task.current; from != &e.copy {
		e.copy.Set(&from.Record)
		e.copy.eventTime, e.copy.tombstone, e.copy.origin = from.eventTime, from.tombstone, from.origin
		e.task.current = &e.copy
	}
	return &e.copy
}

func (e *editor) rekey() *inFlight {
	record := e.edit()
	if e.key = e.key[:0]; e.key == nil {
		e.key = []byte{} // an empty key is not a null one
	}
	record.Key, record.Headers = nil, record.Headers.Without(keySchemaHeader)
	return record
}

// SetKey sets the key, as text, of what the step emits from now until its function returns.
func (e *editor) SetKey(key string) {
	record := e.rekey()
	e.key = append(e.key, key...)
	record.Key = e.key
}

// ClearKey makes the key null, as SetKey would set it.
func (e *editor) ClearKey() { e.rekey() }

// SetHeaders replaces all headers, as SetKey does the key.
func (e *editor) SetHeaders(headers []Header) { e.edit().Headers = wire.AppendHeaders(nil, headers) }

// SetHeader replaces the headers of that name with one, at the end.
func (e *editor) SetHeader(name, value string) {
	others := slices.DeleteFunc(e.task.current.Headers.List(), func(h Header) bool { return h.Key == name })
	e.SetHeaders(append(others, Header{Key: name, Value: []byte(value)}))
}

// SetTimestamp sets the Kafka timestamp, as SetKey does the key. Event time stays as it is.
func (e *editor) SetTimestamp(at time.Time) { e.edit().Timestamp = at.UnixMilli() }

// SetTime sets the event time, as SetKey does the key. A time behind the step's watermark
// is late for the steps that follow.
func (e *editor) SetTime(at time.Time) { e.edit().eventTime = at.UnixMilli() }
