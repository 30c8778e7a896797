package cases

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braid/braid/config/internal/compile"
	"github.com/braid/braid/config/internal/syntax"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
)

var partNames = []string{"key", "value", "headers", "time", "partition"}

// A record is one that a test sends or expects.
type record struct {
	// parts has those that the test gives, which always include the value.
	parts syntax.Named[syntax.Tree]
	// envelope holds the parts other than key and value.
	envelope topologytest.Message
	err      error
}

// readRecord takes a mapping for a record's parts if it has a value and no other keys than theirs.
func readRecord(tree syntax.Tree) record {
	names := tree.Fields.Names()
	if !slices.Contains(names, "value") || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(partNames, name) }) {
		return record{parts: syntax.Named[syntax.Tree]{{Name: syntax.Text{Value: "value"}, Value: tree}}}
	}
	r := record{parts: tree.Fields}
	if headers, given := r.parts.Find("headers"); given {
		r.envelope.Headers, r.err = readHeaders(headers)
	}
	if at, given := r.parts.Find("time"); given {
		var err error
		if r.envelope.Time, err = time.Parse(time.RFC3339, at.Value); err != nil {
			r.err = errors.New("write a time as in 2024-05-01T12:00:00Z")
		}
	}
	if partition, given := r.parts.Find("partition"); given {
		n, err := strconv.Atoi(partition.Value)
		if r.envelope.Partition = &n; err != nil {
			r.err = errors.New("a partition is a whole number")
		}
	}
	return r
}

// readHeaders takes a mapping, or a list of them so that a name can come twice.
func readHeaders(tree syntax.Tree) (headers []topology.Header, err error) {
	if !tree.IsList {
		tree.Items = []syntax.Tree{tree}
	}
	for _, item := range tree.Items {
		if !item.IsMapping {
			return nil, errors.New("write headers as {name: text}")
		}
		for _, entry := range item.Fields {
			headers = append(headers, topology.Header{Key: entry.Name.Value, Value: written(entry.Value)})
		}
	}
	return headers, nil
}

func (r record) message(formats compile.Formats) (topologytest.Message, error) {
	m := r.envelope
	var keyErr, valueErr error
	if key, given := r.parts.Find("key"); given {
		m.Key, keyErr = encode(key, formats.Key)
	}
	value, _ := r.parts.Find("value")
	m.Value, valueErr = encode(value, formats.Value)
	return m, cmp.Or(r.err, keyErr, valueErr)
}

func (r record) matches(m topologytest.Message, formats compile.Formats) bool {
	return !slices.ContainsFunc(r.parts, func(part syntax.Entry[syntax.Tree]) bool {
		switch part.Name.Value {
		case "key":
			return !equal(part.Value, m.Key, formats.Key)
		case "value":
			return !equal(part.Value, m.Value, formats.Value)
		case "headers":
			return !slices.EqualFunc(r.envelope.Headers, m.Headers, func(a, b topology.Header) bool {
				return a.Key == b.Key && show(a.Value) == show(b.Value)
			})
		case "time":
			return !r.envelope.Time.Equal(m.Time)
		}
		return m.Partition == nil || *m.Partition != *r.envelope.Partition
	})
}

func (r record) String() string {
	value, _ := r.parts.Find("value")
	m := r.envelope
	m.Value = written(value)
	if key, given := r.parts.Find("key"); given {
		m.Key = written(key)
	}
	return describe(m, []record{r})
}

// describe shows a message with those of its parts that any of the records gives.
func describe(m topologytest.Message, records []record) string {
	shown := map[string]string{"key": show(m.Key), "time": m.Time.UTC().Format(time.RFC3339Nano)}
	var headers []string
	for _, h := range m.Headers {
		headers = append(headers, h.Key+": "+show(h.Value))
	}
	if shown["headers"] = "{" + strings.Join(headers, ", ") + "}"; m.Partition != nil {
		shown["partition"] = strconv.Itoa(*m.Partition)
	}
	parts := []string{show(m.Value)}
	for _, name := range partNames {
		if name != "value" && slices.ContainsFunc(records, func(r record) bool { return slices.Contains(r.parts.Names(), name) }) {
			parts = append(parts, name+": "+shown[name])
		}
	}
	return strings.Join(parts, "  ")
}

func show(data []byte) string {
	switch text := string(data); {
	case data == nil:
		return "null"
	case text == "" || text == "null" || strings.TrimSpace(text) != text || !strconv.CanBackquote(text):
		return strconv.Quote(text)
	default:
		return text
	}
}
