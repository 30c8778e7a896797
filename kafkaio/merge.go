package kafkaio

import "github.com/braid/braid/topology/wire"

// A merge is a heap of the feeds that have a record at hand, earliest first.
// container/heap would cost an interface call for each comparison.
type merge []head

type head struct {
	*feed
	record *wire.Record
}

func (m merge) order() {
	for i := len(m)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
}

func (m merge) sink(i int) {
	for child := 2*i + 1; child < len(m); i, child = child, 2*child+1 {
		if child+1 < len(m) && m[child+1].record.Timestamp < m[child].record.Timestamp {
			child++
		}
		if m[i].record.Timestamp <= m[child].record.Timestamp {
			return
		}
		m[i], m[child] = m[child], m[i]
	}
}
