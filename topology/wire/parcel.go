package wire

import (
	"errors"
	"fmt"

	"github.com/braid/braid/topology/prefetch"
)

// parcelFormat opens every parcel. docs/stored-data.md describes the format.
const parcelFormat = 1

const (
	flagRight = 1 << iota
	flagOriginal
	flagNewTopic
)

// An Entry is a record on its way to the task that owns its key.
type Entry struct {
	Record
	EventTime int64
	// Right marks a record for the second input of a connect.
	Right bool
	// Original says that Value is the source's bytes, not the carrier codec's.
	Original bool
}

// A Parcel packs many entries into one Kafka record's value.
// Numbers are stored as differences from the entry before.
type Parcel struct {
	Data []byte
	// Len counts the entries that have been added.
	Len               int
	topic             string
	offset, timestamp int64
}

// Add appends an entry.
func (p *Parcel) Add(e *Entry) {
	b, flags := p.Data, int64(0)
	if len(b) == 0 {
		b = AppendInt(b, parcelFormat)
	}
	if e.Right {
		flags |= flagRight
	}
	if e.Original {
		flags |= flagOriginal
	}
	if e.Topic == p.topic {
		b = AppendInt(b, flags)
	} else {
		b, p.topic = AppendText(AppendInt(b, flags|flagNewTopic), e.Topic), e.Topic
	}
	b = AppendInt(b, int64(e.Partition))
	b = AppendInt(b, e.Offset-p.offset)
	b = AppendInt(b, e.Timestamp-p.timestamp)
	b = AppendInt(b, e.EventTime-e.Timestamp)
	p.Data = AppendBytes(AppendBytes(AppendBytes(b, e.Key), e.Headers), e.Value)
	p.offset, p.timestamp, p.Len = e.Offset, e.Timestamp, p.Len+1
}

// Reset empties the parcel and keeps its memory.
func (p *Parcel) Reset() { *p = Parcel{Data: p.Data[:0]} }

// Unpack calls each with the parcel's entries, in order.
func Unpack(parcel []byte, each func(*Entry)) error {
	format, rest := CutInt(parcel)
	if format != parcelFormat {
		return fmt.Errorf("a shuffle record has format %d, and this version of Braid reads format %d", format, parcelFormat)
	}
	var e Entry
	var other string // the topic before, as the two sides of a connect take turns
	for ahead := new(prefetch.Bytes); len(rest) > 0; {
		ahead.Reach(rest)
		var flags, partition, offset, timestamp, lead int64
		if flags, rest = CutInt(rest); flags&flagNewTopic != 0 {
			var topic []byte
			if topic, rest = CutBytes(rest); string(topic) != other {
				other = string(topic)
			}
			e.Topic, other = other, e.Topic
		}
		partition, rest = CutInt(rest)
		offset, rest = CutInt(rest)
		timestamp, rest = CutInt(rest)
		lead, rest = CutInt(rest)
		e.Key, rest = CutBytes(rest)
		e.Headers, rest = CutBytes(rest)
		if e.Value, rest = CutBytes(rest); rest == nil {
			return errors.New("a shuffle record is cut short")
		}
		e.Right, e.Original, e.Partition = flags&flagRight != 0, flags&flagOriginal != 0, int32(partition)
		e.Offset, e.Timestamp = e.Offset+offset, e.Timestamp+timestamp
		e.EventTime = e.Timestamp + lead
		each(&e)
	}
	return nil
}
