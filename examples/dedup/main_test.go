package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/braid/braid/topology/topologytest"
)

func TestAnIDIsForgottenAfterSevenDays(t *testing.T) {
	const week = 7 * 24 * time.Hour
	j := topologytest.Start(t, job)
	for n, after := range []time.Duration{0, time.Second, week, week + time.Millisecond, week + time.Hour} {
		j.Send("clicks", topologytest.Message{Value: fmt.Appendf(nil, `{"click_id":"a","n":%d}`, n), Time: time.Unix(1e9, 0).Add(after)})
	}
	j.Expect("clicks-unique", `{"click_id":"a","n":0}`, `{"click_id":"a","n":3}`)
}
