//go:build linux

package main

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"time"
)

// A feed writes n records of a job's input, and notes what they must give.
type feed func(f *feeder, n int)

type expected struct{ output, deadLetters digest }

type feeder struct {
	*rand.Rand
	plan
	expected
	put     func(topic string, key, value []byte)
	letters string
}

const firstMillis = 1_700_000_000_000

func user(n int) string { return "user_" + strconv.Itoa(n) }

// event makes the ith event, which is i milliseconds after the first, for one of so many users.
func (f *feeder) event(i, users, noteBytes int) event {
	if f.letters == "" { // notes are cut from these, which is quick and leaves little to compress
		letters := make([]byte, 4<<20)
		for i := range letters {
			letters[i] = byte('a' + f.IntN(26))
		}
		f.letters = string(letters)
	}
	return event{user(f.IntN(users)), firstMillis + int64(i), 1 + f.Int64N(100_000), f.letters[f.IntN(len(f.letters)-noteBytes):][:noteBytes]}
}

// send writes an event with no key, so that a keyed job must shuffle it.
func (f *feeder) send(e event) event {
	f.put(f.In, nil, e.json())
	return e
}

func (f *feeder) expect(r result) { f.output.add(r.json()) }

func doubled(noteBytes int, encode func(event) []byte) feed {
	return func(f *feeder, n int) {
		for i := range n {
			e := f.event(i, 100_000, noteBytes)
			f.put(f.In, []byte(e.ID), encode(e))
			e.Amount *= 2
			f.output.add(encode(e))
		}
	}
}

func oneInTenBad(f *feeder, n int) {
	for i := range n {
		e := f.event(i, 100_000, 20)
		value := e.json()
		if f.IntN(10) == 0 {
			value = bytes.Replace(value, []byte(`"amount"`), []byte(`"amuont"`), 1)
			f.deadLetters.add(value)
		} else {
			e.Amount *= 2
			f.output.add(e.json())
		}
		f.put(f.In, []byte(e.ID), value)
	}
}

func chained(f *feeder, n int) {
	pairs := int64(f.Pairs())
	for i := range n {
		e := f.send(f.event(i, 100_000, 20))
		e.Amount += pairs * (pairs - 1) / 2
		f.output.add(e.json())
	}
}

// counted gives one user a share of all events.
func counted(hot float64) feed {
	return func(f *feeder, n int) {
		counts := map[string]int64{}
		for i := range n {
			e := f.event(i, 100_000, 20)
			if f.Float64() < hot {
				e.ID = user(0)
			}
			counts[f.send(e).ID]++
			f.expect(result{ID: e.ID, Total: counts[e.ID]})
		}
	}
}

// remembered leaves about 90 bytes of state for each record.
func remembered(f *feeder, n int) {
	stored := map[string]int64{}
	for i := range n {
		e := f.send(f.event(i, 1+n/2, 200))
		f.expect(result{ID: e.ID, Total: stored[e.ID]})
		stored[e.ID] = int64(len(e.Note))
	}
}

func reminded(f *feeder, n int) {
	for i := range n {
		e := f.send(f.event(i, 100_000, 20))
		f.expect(result{e.ID, e.At + wait.Milliseconds(), 1})
	}
}

// inSessions has a user's events one gap apart on average.
func inSessions(f *feeder, n int) {
	open, last := map[string]result{}, map[string]int64{}
	for i := range n {
		e := f.send(f.event(i, int(wait.Milliseconds()), 20))
		session, found := open[e.ID]
		if found && e.At-last[e.ID] > wait.Milliseconds() {
			f.expect(session)
			found = false
		}
		if !found {
			session = result{ID: e.ID, At: e.At}
		}
		session.Total += e.Amount
		open[e.ID], last[e.ID] = session, e.At
	}
	for _, session := range open {
		f.expect(session)
	}
}

func inSlidingWindows(f *feeder, n int) {
	totals, slide := map[result]int64{}, wait.Milliseconds()
	for i := range n {
		e := f.send(f.event(i, 1000, 20))
		for start := e.At - e.At%slide; start > e.At-time.Minute.Milliseconds(); start -= slide {
			totals[result{ID: e.ID, At: start}] += e.Amount
		}
	}
	for r, total := range totals {
		f.expect(result{r.ID, r.At, total})
	}
}

// joined gives each event a partner. One in ten comes too long after it.
func joined(f *feeder, n int) {
	for i := range n / 2 {
		left, right := f.event(i, 1, 20), f.event(i, 1, 20)
		left.ID, right.ID = user(i), user(i)
		right.At += wait.Milliseconds() - 900 + f.Int64N(1000)
		f.send(left)
		f.put(f.Side, nil, right.json())
		if right.At-left.At <= wait.Milliseconds() {
			f.expect(result{left.ID, right.At, left.Amount + right.Amount})
		}
	}
}

// lookedUp spends one record in a hundred on the table.
func lookedUp(f *feeder, n int) {
	bonuses := map[string]int64{}
	for i := range 1 + n/100 {
		bonus := f.event(i, 1, 20)
		bonus.ID = user(i)
		bonuses[bonus.ID] = bonus.Amount
		f.put(f.Side, []byte(bonus.ID), bonus.json())
	}
	for i := range n - len(bonuses) {
		e := f.send(f.event(i, len(bonuses), 20))
		f.expect(result{e.ID, e.At, e.Amount + bonuses[e.ID]})
	}
}
