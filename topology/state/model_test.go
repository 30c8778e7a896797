package state

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/braid/braid/codecs"
)

// A world is a space with its store and changelog, beside plain maps that say what it should hold.
type world struct {
	*testing.T
	*rand.Rand
	keys             int
	store, changelog Memory
	space            *Space
	table            *Table[int]
	timers           *Timers

	values, committedValues map[string]int
	alarms, committedAlarms map[string]bool
}

func (w *world) open() {
	w.space = NewSpace(&w.store, func(err error) { w.Fatal(err) })
	w.table, w.timers = NewSortedTable(w.space, "t", codecs.Binary[int]()), NewTimers(w.space, "timers")
	w.values, w.alarms = maps.Clone(w.committedValues), maps.Clone(w.committedAlarms)
}

// key favours the bytes that ranges are bounded with.
func (w *world) key() string {
	n := w.IntN(w.keys)
	return []string{"", "\x00", "\xff"}[n%3] + strings.TrimPrefix(fmt.Sprint(n/9), "0") + []string{"", "\x00", "\xff"}[n/3%3]
}

func (w *world) same(what string, got, want any) {
	if w.Helper(); !reflect.DeepEqual(got, want) {
		w.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func (w *world) put(key string) {
	w.values[key] = w.Int()
	w.table.Put(key).Value = w.values[key]
}

func (w *world) remove(key string) {
	delete(w.values, key)
	w.table.Delete(key)
}

func (w *world) get(key string) {
	want, found := w.values[key]
	c := w.table.Get(key)
	if w.same("found", c != nil, found); found {
		w.same("value", c.Value, want)
	}
}

// scan may change the table as it goes, at the key at hand and further on.
func (w *world) scan(from, to string, meddle bool) {
	due := slices.DeleteFunc(slices.Sorted(maps.Keys(w.values)), func(k string) bool { return k < from || to != "" && k >= to })
	for c := range w.table.Range(from, to) {
		w.same("next key", []string{c.Key}, due[:min(1, len(due))])
		w.same("its value", c.Value, w.values[c.Key])
		if due = due[1:]; !meddle || len(due) == 0 {
			continue
		}
		switch i := w.IntN(min(len(due), 12)); w.IntN(8) {
		case 0:
			w.remove(c.Key)
		case 1:
			w.put(due[i])
		case 2:
			w.remove(due[i])
			due = slices.Delete(due, i, i+1)
		}
	}
	w.same("keys missed", len(due), 0)
}

func (w *world) setOrCancel(set bool) {
	at, key := int64(w.IntN(w.keys)-5), fmt.Sprint(w.IntN(3))
	if set {
		w.alarms[timerID(at, key)] = true
		w.timers.Set(at, key)
	} else {
		delete(w.alarms, timerID(at, key))
		w.timers.Cancel(at, key)
	}
}

func (w *world) pop(n int) {
	due := slices.Sorted(maps.Keys(w.alarms))
	for _, id := range due[:min(n, len(due))] {
		w.same("timer", timerID(w.timers.Next(), w.timers.Pop()), id)
		delete(w.alarms, id)
	}
	w.same("no timer is left", w.timers.Next() == Never, len(w.alarms) == 0)
}

func (w *world) commit() {
	w.space.Flush(w.changelog.Put)
	w.committedValues, w.committedAlarms = maps.Clone(w.values), maps.Clone(w.alarms)
	w.same("changed after a flush", w.space.Unflushed(), 0)
	w.same("entries in the changelog", w.changelog.Len(), len(w.values)+len(w.alarms))
}

func (w *world) save() {
	w.commit()
	w.space.Save(w.store.Put)
	w.same("the store against the changelog", dump(&w.store), dump(&w.changelog))
}

func (w *world) crash() {
	w.store = Memory{}
	for key, value := range dump(&w.changelog) {
		_ = w.store.Put([]byte(key), []byte(value))
	}
	w.open()
}

func dump(m *Memory) map[string]string {
	entries := map[string]string{}
	_ = m.Scan(nil, []byte{0xff}, func(key, value []byte) bool {
		entries[string(key)] = string(value)
		return true
	})
	return entries
}

func (w *world) step() {
	switch n := w.IntN(100); {
	case n < 25:
		w.put(w.key())
	case n < 38:
		w.remove(w.key())
	case n < 52:
		w.get(w.key())
	case n < 58:
		w.scan(w.key(), w.key(), n < 55)
	case n < 78:
		for range 1 + w.IntN(w.keys/8) {
			w.setOrCancel(n < 72)
		}
	case n < 84:
		w.pop(w.IntN(w.keys / 2))
	case n < 92:
		w.commit()
	case n < 94:
		w.save()
	case n < 96:
		w.save()
		w.space.Trim(w.Float64())
	case n < 99:
		w.save()
		w.space.Preload(w.IntN(w.keys * 1000))
	default:
		w.crash()
	}
}

func TestASpaceBehavesAsAPlainMap(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{
				T: t, Rand: rand.New(rand.NewPCG(seed, 0)), keys: []int{9, 9, 60, 60, 700}[seed%5],
				committedValues: map[string]int{}, committedAlarms: map[string]bool{},
			}
			w.open()
			for range 1500 {
				w.step()
			}
			w.scan("", "", false)
			w.pop(len(w.alarms))
			w.save()
			w.space.Trim(0)
			w.same("weight of an empty cache", w.space.Weight(), 0)
		})
	}
}

func TestOnlyWhatChangedIsFlushed(t *testing.T) {
	space := NewSpace(new(Memory), func(err error) { t.Fatal(err) })
	table := NewTable(space, "t", codecs.Binary[int]())
	space.Preload(1 << 20)
	flushed := func() (n int) {
		space.Flush(func(_, _ []byte) error { n++; return nil })
		return n
	}
	for i := range 100 {
		table.Put(fmt.Sprint(i % 10)).Value = i
	}
	if n := flushed(); n != 10 {
		t.Errorf("ten keys gave %d entries", n)
	}
	table.Get("1")
	table.Put("fleeting")
	table.Delete("fleeting")
	table.Delete("absent")
	if n := flushed(); n != 0 {
		t.Errorf("no lasting change gave %d entries", n)
	}
}

type brokenStore struct{ Memory }

var errDisk = errors.New("disk trouble")

func (*brokenStore) Get([]byte) ([]byte, error) { return nil, errDisk }

func TestAStoresErrorIsNeverTakenForAnAbsentKey(t *testing.T) {
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, errDisk) {
			t.Errorf("got %v", err)
		}
	}()
	NewTable(NewSpace(new(brokenStore), func(err error) { panic(err) }), "t", codecs.Binary[int]()).Get("k")
}
