package wire

import (
	"errors"
	"strconv"
)

// A Letter is a dead letter: the input of the step that failed, and why it failed.
type Letter struct {
	// Entry is that input, with the place where it entered the job.
	Entry
	Step string
	// Cause is one of a few fixed words. Reason is the error's text.
	Cause, Reason string
	Encoding      Encoding
	// Broadcast marks a record that every task reads.
	Broadcast bool
	// Graph identifies the job's shape, if Step is a name that the step has only by its place in it.
	Graph string
}

// An Encoding says what a dead letter's value holds.
type Encoding string

// The encodings.
const (
	// AsOriginal is the value as the source read it.
	AsOriginal Encoding = "original"
	// AsJSON is a value that a step made, in JSON.
	AsJSON Encoding = "json"
	// AsCarried is a value that a step made and that JSON cannot hold whole, in its carrier codec.
	AsCarried Encoding = "carried"
	// Omitted means that only the record's position is kept.
	Omitted Encoding = "omitted"
)

// letterHeaders follow the record's own, in this order. docs/stored-data.md describes them.
var letterHeaders = [...]string{
	"braid.format", "braid.step", "braid.cause", "braid.reason", "braid.topic", "braid.partition", "braid.offset",
	"braid.timestamp", "braid.event-time", "braid.encoding", "braid.right", "braid.broadcast", "braid.graph",
}

const letterFormat = "1"

// Pack returns the record that stores the letter. Its timestamp is the time of writing,
// since retention goes by it.
func (l *Letter) Pack(now int64) *Record {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	values := [len(letterHeaders)]string{
		letterFormat, l.Step, l.Cause, l.Reason, l.Topic, number(int64(l.Partition)), number(l.Offset),
		number(l.Timestamp), number(l.EventTime), string(l.Encoding), strconv.FormatBool(l.Right), strconv.FormatBool(l.Broadcast),
		l.Graph,
	}
	headers := l.Headers.List()
	for i, name := range letterHeaders {
		headers = append(headers, Header{Key: name, Value: []byte(values[i])})
	}
	return &Record{Timestamp: now, Key: l.Key, Value: l.Value, Headers: AppendHeaders(nil, headers)}
}

// OpenLetter reads the letter that a record stores.
func OpenLetter(r *Record) (*Letter, error) {
	headers := r.Headers.List()
	own := len(headers) - len(letterHeaders)
	if own < 0 || headers[own].Key != letterHeaders[0] || string(headers[own].Value) != letterFormat {
		return nil, errors.New("the record is not a dead letter that this version of Braid can read")
	}
	var err error
	text := func(i int) string { return string(headers[own+i].Value) }
	number := func(i int) int64 {
		n, bad := strconv.ParseInt(text(i), 10, 64)
		err = errors.Join(err, bad)
		return n
	}
	l := &Letter{Step: text(1), Cause: text(2), Reason: text(3), Encoding: Encoding(text(9)), Broadcast: text(11) == "true", Graph: text(12)}
	l.Record = Record{
		Topic: text(4), Partition: int32(number(5)), Offset: number(6), Timestamp: number(7),
		Key: r.Key, Value: r.Value, Headers: AppendHeaders(nil, headers[:own]),
	}
	l.EventTime, l.Right, l.Original = number(8), text(10) == "true", l.Encoding == AsOriginal
	return l, err
}
