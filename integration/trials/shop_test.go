//go:build linux

package trials

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var shopTopics = []string{"orders", "payments", "orders-paid", "orders-unpaid", "payments-orphaned"}

// A shop makes the input of the unpaid job, and knows the output. It takes an order at each tick.
// Of ten orders, one is never paid, one is paid after 20 minutes, and the rest after 10.
type shop struct {
	opening time.Time
	tick    time.Duration
	ticks   int
}

// paidAt returns the tick of an order's payment, and false if the shop sees none.
func (s shop) paidAt(order int) (int, bool) {
	wait := 10 * time.Minute
	if isSlow(order) {
		wait *= 2
	}
	at := order + int(wait/s.tick)
	return at, order >= 0 && order%10 != 0 && at < s.ticks
}

func isSlow(order int) bool { return order%10 == 1 }

// records returns the input of one tick. Payments are keyed by till, so most go through the shuffle.
func (s shop) records(tick int) []*kgo.Record {
	now := s.opening.Add(time.Duration(tick) * s.tick)
	records := []*kgo.Record{{Topic: "orders", Timestamp: now, Key: fmt.Appendf(nil, "o%d", tick), Value: []byte("{" + orderFields(tick) + "}")}}
	for _, wait := range []time.Duration{10 * time.Minute, 20 * time.Minute} {
		order := tick - int(wait/s.tick)
		if at, ok := s.paidAt(order); ok && at == tick {
			records = append(records, &kgo.Record{
				Topic: "payments", Timestamp: now, Key: fmt.Appendf(nil, "till-%d", tick%97), Value: fmt.Appendf(nil, "o%d,%d", order, tick),
			})
		}
	}
	return records
}

func orderFields(order int) string {
	return fmt.Sprintf(`"order_id":"o%d","customer":"c%d","cents":%d`, order, order%1000, order%9973)
}

// drainAndCheck ends the job on a stopped instance, and checks all that it has written.
func (s shop) drainAndCheck(in *instance) {
	j := in.trial
	fired, due := len(j.kafka.Read(j.t, j.prefix+"orders-unpaid")), s.ticks/5
	j.t.Logf("%d orders timed out before the drain", fired)
	if fired < due*9/10 {
		j.t.Errorf("timers did not keep up: about %d were due", due)
	}
	in.spawn("--until-end", "--drain")
	in.Succeeds()

	var paid, unpaid, orphaned []string
	for order := range s.ticks {
		at, ok := s.paidAt(order)
		if ok && !isSlow(order) {
			paid = append(paid, fmt.Sprintf(`{%s,"paid":%d}`, orderFields(order), at))
			continue
		}
		unpaid = append(unpaid, "{"+orderFields(order)+"}")
		if ok {
			orphaned = append(orphaned, fmt.Sprintf(`{"order_id":"o%d","paid":%d}`, order, at))
		}
	}
	j.expect(j.prefix+"orders-paid", paid)
	j.expect(j.prefix+"orders-unpaid", unpaid)
	j.expect(j.prefix+"payments-orphaned", orphaned)
	j.expect(j.id+"-dead-letters", nil) // where late records would be
}
