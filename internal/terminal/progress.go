package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/braid/braid/kafkaio"
)

// ShowProgress draws a bar during a restore or a run to the end, until the context ends.
// It does nothing unless the console is a terminal.
func (c *Console) ShowProgress(ctx context.Context, status func() kafkaio.Status) {
	if c.width == nil {
		return
	}
	defer c.setBar("")
	var bar progressBar
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			line := []rune(bar.draw(status(), now))
			c.setBar(string(line[:min(len(line), c.width()-1)])) // a line that wrapped could not be erased
		}
	}
}

// A progressBar estimates from the pace since its activity began.
type progressBar struct {
	activity string
	began    time.Time
	left     int64 // what was left then
}

func (b *progressBar) draw(s kafkaio.Status, now time.Time) string {
	activity, done, total := "restoring", int64(0), int64(0)
	for _, task := range s.Tasks {
		if task.Phase == kafkaio.Restoring {
			done, total = done+task.Restored, total+task.ToRestore
		}
	}
	if total == 0 {
		activity, done, total = "processing", s.Done, s.Total
	}
	if total == 0 {
		*b = progressBar{}
		return ""
	}
	done = min(done, total)
	// The pace goes by what is left, since a task that has been restored leaves both sums.
	if left := total - done; activity != b.activity || left > b.left {
		*b = progressBar{activity: activity, began: now, left: left}
	}
	const cells = 24
	share := float64(done) / float64(total)
	full := int(share * cells)
	line := fmt.Sprintf("%s %s%s %3d%% of %s", activity, strings.Repeat("█", full), strings.Repeat("░", cells-full), int(share*100), humanize.Comma(total))
	if gained, spent := b.left-(total-done), now.Sub(b.began); gained > 0 && spent >= time.Second {
		line += fmt.Sprintf(", about %s left", time.Duration(float64(spent)*float64(total-done)/float64(gained)).Round(time.Second))
	}
	return line
}
