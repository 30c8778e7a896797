package state

import (
	"iter"

	"github.com/tidwall/btree"

	"github.com/braid/braid/codecs"
)

// NewSortedTable adds a table that can also be read in key order.
func NewSortedTable[V any](s *Space, name string, codec codecs.Codec[V]) *Table[V] {
	t := NewTable(s, name, codec)
	t.ordered = true
	return t
}

// page returns the first cells from one key up to another, or to the table's end for "".
// Cells that it reads from the store are not kept, so a long read needs little memory.
func (t *Table[V]) page(from, to string, limit int) []*Cell[V] {
	if t.sorted == nil {
		t.sorted = new(btree.Map[string, *Cell[V]])
		for _, c := range t.cells.all() {
			t.sorted.Set(c.Key, c)
		}
	}
	var page []*Cell[V]
	cached := t.sorted.Iter()
	more := cached.Seek(from)
	takeCachedBelow := func(key string) {
		for ; more && len(page) < limit && (key == "" || cached.Key() < key); more = cached.Next() {
			if c := cached.Value(); c.present {
				page = append(page, c)
			}
		}
	}
	if !t.whole {
		t.scan(from, to, func(key string, value []byte) bool {
			takeCachedBelow(key + "\x00")
			if len(page) < limit && t.cells.find(key) == nil {
				page = append(page, t.decode(key, value))
			}
			return len(page) < limit
		})
	}
	takeCachedBelow(to)
	return page
}

// Range visits the cells from one key up to another, in order. The table may change meanwhile;
// keys that are added may be missed.
func (t *Table[V]) Range(from, to string) iter.Seq[*Cell[V]] {
	return func(yield func(*Cell[V]) bool) {
		for from, limit := from, 8; ; limit = min(4*limit, 512) {
			page := t.page(from, to, limit)
			for _, c := range page {
				if latest := t.cells.find(c.Key); latest != nil {
					c = latest
				}
				if c.present && !yield(c) {
					return
				}
			}
			if len(page) < limit {
				return
			}
			from = page[limit-1].Key + "\x00"
		}
	}
}
