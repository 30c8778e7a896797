package csvfmt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

var (
	errOpenQuote  = errors.New("opens a quote that never closes; double each quote inside a quoted cell")
	errAfterQuote = errors.New("goes on after its closing quote; double each quote inside a quoted cell")
	errRows       = errors.New("has a line break outside quotes; send one row in each record")
)

// A row is the unread part of a line of cells.
type row struct {
	rest      []byte
	separator byte
	ended     bool
}

// next returns the next cell without its quotes.
func (r *row) next() (cell []byte, quoted bool, err error) {
	for i := r.skipOrdinary(0); i < len(r.rest); i = r.skipOrdinary(i + 1) {
		switch c := r.rest[i]; {
		case c == r.separator:
			cell, r.rest = r.rest[:i], r.rest[i+1:]
			return cell, false, nil
		case c > '"':
		case c == '\n' || c == '\r':
			return nil, false, errRows
		case c == '"' && len(r.skipSpaces(r.rest[:i])) == 0:
			cell, err = r.unquote(r.rest[i+1:])
			return cell, true, err
		}
	}
	r.ended = true
	return r.rest, false, nil
}

// skipOrdinary moves on, eight bytes at a time, to where a separator, a quote or a line break may be.
func (r *row) skipOrdinary(i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(r.rest); i += 8 {
		word := binary.LittleEndian.Uint64(r.rest[i:])
		others := word ^ ones*uint64(r.separator)
		if found := ((others-ones)&^others | (word-ones*('"'+1))&^word) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// unquote reads a cell from just after its opening quote.
func (r *row) unquote(text []byte) ([]byte, error) {
	end, doubled := 0, false
	for {
		i := bytes.IndexByte(text[end:], '"')
		if i < 0 {
			return nil, errOpenQuote
		}
		if end += i; end+1 == len(text) || text[end+1] != '"' {
			break
		}
		end, doubled = end+2, true
	}
	switch after := r.skipSpaces(text[end+1:]); {
	case len(after) == 0:
		r.ended = true
	case after[0] == r.separator:
		r.rest = after[1:]
	case after[0] == '\n' || after[0] == '\r':
		return nil, errRows
	default:
		return nil, errAfterQuote
	}
	if doubled {
		return bytes.ReplaceAll(text[:end], []byte(`""`), []byte(`"`)), nil
	}
	return text[:end], nil
}

func (r *row) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] != r.separator && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func needsQuotes(cell []byte, separator byte) bool {
	for _, c := range cell {
		if c == separator || c == '"' || c == '\n' || c == '\r' {
			return true
		}
	}
	return bytes.HasPrefix(cell, []byte("\uFEFF"))
}

// quote puts quotes around dst[start:].
func quote(dst []byte, start int) []byte {
	cell := bytes.ReplaceAll(dst[start:], []byte(`"`), []byte(`""`))
	return append(append(append(dst[:start], '"'), cell...), '"')
}
