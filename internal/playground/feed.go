package playground

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// FeedReadings writes made-up temperatures, about 100 a second, until the context ends.
// Every 20 seconds one is unreadable, to show a dead letter.
func (b *Broker) FeedReadings(ctx context.Context, topic string) error {
	ticks := time.Tick(100 * time.Millisecond)
	for tick := 0; ; tick++ {
		var lines strings.Builder
		now := time.Now().UnixMilli()
		for range 7 + int(3*math.Sin(float64(tick)/50)) + rand.N(7) {
			sensor := 1 + rand.N(20)
			temperature := 55 + 30*math.Sin(float64(sensor)+float64(tick)/200) + rand.NormFloat64()
			fmt.Fprintf(&lines, "sensor_%d\tsensor_%[1]d,%d,%.1f\n", sensor, now, temperature)
		}
		if tick%200 == 100 {
			fmt.Fprintf(&lines, "sensor_7\tsensor_7,%d,n/a\n", now)
		}
		if _, err := b.Load(ctx, topic, strings.NewReader(lines.String()), "\t"); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}
