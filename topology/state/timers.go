package state

import (
	"encoding/binary"
	"math"
	"slices"
)

// Never is the time of the next timer when there is none.
const Never = math.MaxInt64

const timerPage = 256

// Timers is a durable queue of timers, each a time and a key. It is a sorted table,
// so it need not fit in memory.
type Timers struct {
	table *Table[struct{}]
	// head holds every timer below horizon, in order. With all set, there are no others.
	head    []string
	horizon string
	all     bool
}

// NewTimers adds a queue to the space.
func NewTimers(s *Space, name string) *Timers {
	return &Timers{table: NewSortedTable[struct{}](s, name, nothing{})}
}

// Set adds a timer, unless it is there already.
func (q *Timers) Set(at int64, key string) {
	id := q.table.Put(timerID(at, key)).Key
	if !q.all && id >= q.horizon {
		return
	}
	if i, found := slices.BinarySearch(q.head, id); !found {
		q.head = slices.Insert(q.head, i, id)
	}
	if len(q.head) > 2*timerPage {
		q.head, q.horizon, q.all = q.head[:timerPage], q.head[timerPage], false
	}
}

// Cancel removes a timer, if it is there.
func (q *Timers) Cancel(at int64, key string) {
	id := timerID(at, key)
	q.table.Delete(id)
	if i, found := slices.BinarySearch(q.head, id); found {
		q.head = slices.Delete(q.head, i, i+1)
	}
}

// Next returns the time of the earliest timer, or Never.
func (q *Timers) Next() int64 {
	if len(q.head) == 0 && !q.all {
		for _, c := range q.table.page(q.horizon, "", timerPage) {
			q.head = append(q.head, c.Key)
		}
		if q.all = len(q.head) < timerPage; !q.all {
			q.horizon = q.head[timerPage-1] + "\x00"
		}
	}
	if len(q.head) == 0 {
		return Never
	}
	return SortableInt(q.head[0])
}

// Pop removes the timer that Next found, and returns its key.
func (q *Timers) Pop() string {
	id := q.head[0]
	q.head = q.head[1:]
	q.table.Delete(id)
	return id[8:]
}

func timerID(at int64, key string) string {
	var b [8]byte
	return string(AppendSortableInt(b[:0], at)) + key
}

// AppendSortableInt appends 8 bytes that sort as the number does.
func AppendSortableInt(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

// SortableInt reads the number that begins s.
func SortableInt(s string) int64 { return int64(binary.BigEndian.Uint64([]byte(s[:8])) ^ 1<<63) }

// nothing is the codec of a timer, whose key says it all.
type nothing struct{}

func (nothing) Decode([]byte, *struct{}) error                 { return nil }
func (nothing) Encode(dst []byte, _ *struct{}) ([]byte, error) { return dst, nil }
