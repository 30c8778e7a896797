//go:build linux

package main

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"

	"google.golang.org/protobuf/encoding/protowire"
)

// An event is the jobs' input. The survey encodes records without Braid's codecs, which it checks.
type event struct {
	ID     string `json:"id"`
	At     int64  `json:"at"` // in milliseconds
	Amount int64  `json:"amount"`
	Note   string `json:"note"`
}

// A result is the output of the jobs with state.
type result struct {
	ID    string `json:"id"`
	At    int64  `json:"at"`
	Total int64  `json:"total"`
}

func (e event) json() []byte {
	return fmt.Appendf(nil, `{"id":"%s","at":%d,"amount":%d,"note":"%s"}`, e.ID, e.At, e.Amount, e.Note)
}

func (e event) csv() []byte { return fmt.Appendf(nil, "%s,%d,%d,%s", e.ID, e.At, e.Amount, e.Note) }

func (r result) json() []byte {
	return fmt.Appendf(nil, `{"id":"%s","at":%d,"total":%d}`, r.ID, r.At, r.Total)
}

const (
	avroID, protobufID = 1, 2

	avroSchema = `{"type": "record", "name": "Event", "fields": [{"name": "id", "type": "string"},
		{"name": "at", "type": "long"}, {"name": "amount", "type": "long"}, {"name": "note", "type": "string"}]}`
	// This message has a generated Go type at hand, so the survey needs no protoc.
	protobufSchema = `syntax = "proto3"; package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }`
)

const frameBytes = 5

func frame(schema byte) []byte { return []byte{0, 0, 0, 0, schema} }

func (e event) avro() []byte {
	text := func(b []byte, s string) []byte { return append(binary.AppendVarint(b, int64(len(s))), s...) }
	return text(binary.AppendVarint(binary.AppendVarint(text(frame(avroID), e.ID), e.At), e.Amount), e.Note)
}

func (e event) protobuf() []byte {
	b := append(frame(protobufID), 0) // the schema's first message
	b = protowire.AppendString(protowire.AppendTag(b, 1, protowire.BytesType), e.ID)
	b = protowire.AppendVarint(protowire.AppendTag(b, 2, protowire.VarintType), uint64(e.Amount))
	return protowire.AppendVarint(protowire.AppendTag(b, 3, protowire.VarintType), uint64(1+e.At%1e8))
}

// A digest identifies a topic's values, whatever their order.
type digest struct {
	count int
	sum   uint64
}

var digestSeed = maphash.MakeSeed()

func (d *digest) add(value []byte) {
	if len(value) >= frameBytes && value[0] == 0 { // the registry chooses an output's schema id
		value = value[frameBytes:]
	}
	d.count++
	d.sum += maphash.Bytes(digestSeed, value)
}
