package state

import (
	"cmp"
	"math/rand/v2"

	"github.com/braid/braid/topology/prefetch"
	"github.com/braid/braid/topology/wire"
)

// An entry's key is the table's name and then the cell's key. Its value is the expiry and then
// the codec's bytes. docs/stored-data.md describes both.

func (t *Table[V]) storedKey(key string) []byte {
	t.space.key = append(append(t.space.key[:0], t.prefix...), key...)
	return t.space.key
}

func (t *Table[V]) write(c *Cell[V], put Put) {
	var value []byte
	if c.present {
		var err error
		value, err = t.codec.Encode(wire.AppendInt(t.space.value[:0], c.Expires), &c.Value)
		t.space.check(err, t.name)
		t.space.value = value
		t.weigh(c, len(value))
	}
	t.typical = (7*cmp.Or(t.typical, len(value)) + len(value) + 8) / 8
	t.space.check(put(t.storedKey(c.Key), value), t.name)
}

// decode returns the cell of a stored value, which is nil for an absent key.
func (t *Table[V]) decode(key string, value []byte) *Cell[V] {
	c := newCell[V](key)
	if value != nil {
		c.present, c.logged, c.stored = true, true, true
		c.Expires, value = wire.CutInt(value)
		t.space.check(t.codec.Decode(value, &c.Value), t.name)
	}
	return c
}

func (t *Table[V]) load(key string) *Cell[V] {
	value, err := t.space.store.Get(t.storedKey(key))
	t.space.check(err, t.name)
	return t.admit(t.decode(key, value), len(value))
}

// scan visits the stored entries from one key up to another, or to the table's end for "".
func (t *Table[V]) scan(from, to string, visit func(key string, value []byte) bool) {
	end := t.prefix + to
	if to == "" {
		end = After(t.prefix)
	}
	t.space.check(t.space.store.Scan([]byte(t.prefix+from), []byte(end), func(key, value []byte) bool {
		return visit(string(key[len(t.prefix):]), value)
	}), t.name)
}

// After returns the least key above all that begin with the prefix, or "" if there is none.
func After(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return ""
}

func (t *Table[V]) flush(put Put) {
	if len(t.changed) > 0 {
		defer func() { t.typical = max(t.typical, 1) }() // also if every key came and went
	}
	for i, c := range t.changed {
		if i%prefetch.Batch == 0 {
			t.warmCells(t.changed[i:min(i+prefetch.Batch, len(t.changed))])
		}
		c.changed = false
		if !c.present && !c.logged {
			continue
		}
		t.write(c, put)
		if c.logged = c.present; !c.present && !c.stored {
			t.forget(c)
		}
	}
	clear(t.changed)
	t.changed = t.changed[:0]
}

func (t *Table[V]) save(put Put) {
	if !t.unsaved {
		return
	}
	t.unsaved = false
	defer t.cells.shrink()
	for _, c := range t.cells.all() {
		if c.unsaved {
			t.write(c, put)
			c.unsaved, c.stored = false, c.present
		}
		if !c.present {
			t.forget(c)
		}
	}
}

// trim drops cells that were used only once before it drops others.
func (t *Table[V]) trim(keep float64) {
	for want := int(float64(t.cells.count) * keep); t.cells.count > want; t.whole = false {
		// Dropping cells in the index's own order would crowd the rest into one end of it.
		cells := t.cells.all()
		rand.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
		for _, c := range cells {
			if !c.reused && t.cells.count > want {
				t.forget(c)
			}
			c.reused = false
		}
	}
}

func (t *Table[V]) isWhole() bool { return t.whole }

func (t *Table[V]) preload(room int) {
	limit := t.space.weight + room
	t.whole = true
	t.scan("", "", func(key string, value []byte) bool {
		if t.cells.find(key) == nil {
			if t.whole = t.space.weight < limit; t.whole {
				t.admit(t.decode(key, value), len(value))
			}
		}
		return t.whole
	})
}
