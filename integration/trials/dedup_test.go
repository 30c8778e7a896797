//go:build linux

package trials

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Event time runs so fast that ids expire after 15 seconds, and the job sees 40 times as many as it may keep.
func TestDedupLevelsOff(t *testing.T) {
	const (
		seconds, perSecond = 600, 4000
		ids                = seconds * perSecond
		tick               = 7 * 24 * time.Hour / (15 * perSecond)
	)
	j := ofExample(t, "dedup", "clicks", "clicks-unique")
	start := time.Now().Add(-ids * tick)
	click := func(id int) string { return fmt.Sprintf(`{"click_id":"click-%012d"}`, id) }
	in := j.start()
	fed := j.feed(ids, perSecond, func(i int) []*kgo.Record {
		record := func(id int) *kgo.Record {
			return &kgo.Record{Topic: "clicks", Timestamp: start.Add(time.Duration(i) * tick), Key: fmt.Appendf(nil, "page-%d", i%101), Value: []byte(click(id))}
		}
		if i%4 == 0 { // a repeat from a day or so before
			return []*kgo.Record{record(i), record(max(0, i-2*perSecond))}
		}
		return []*kgo.Record{record(i)}
	})
	var used usage
	every := time.NewTicker(2 * time.Second)
	for range seconds / 2 {
		<-every.C
		used.sample(in)
	}
	<-fed
	in.Stop()
	in.spawn("--until-end")
	in.Succeeds()

	want := make([]string, ids)
	for id := range want {
		want[id] = click(id)
	}
	j.expect("clicks-unique", want)
	used.expectLevel(t, "dedup")
}
