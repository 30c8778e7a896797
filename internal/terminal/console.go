// Package terminal writes for people: logs, a progress bar, tables, and text that stays text.
package terminal

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-colorable"
	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// A Console is the standard error, shared by the log and the progress bar.
type Console struct {
	// width returns the columns. It is nil unless the output is a terminal.
	width func() int

	mu  sync.Mutex
	out io.Writer
	bar string // what the last line shows
}

// New returns the console that writes to out.
func New(out io.Writer) *Console {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return &Console{out: out}
	}
	return &Console{out: colorable.NewColorable(file), width: func() int {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
		return 80
	}}
}

// Logger returns a log of the level, in the format json or text. Any other means text on a terminal.
func (c *Console) Logger(level, format string) zerolog.Logger {
	var out io.Writer = c
	if format == "text" || format != "json" && c.width != nil {
		out = zerolog.ConsoleWriter{Out: c, TimeFormat: time.TimeOnly, NoColor: c.width == nil || os.Getenv("NO_COLOR") != ""}
	}
	least, _ := zerolog.ParseLevel(level) // the flag allows only levels that parse
	return zerolog.New(out).Level(least).With().Timestamp().Logger()
}

const clearLine = "\r\x1b[K"

// Write writes whole lines above the progress bar.
func (c *Console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar == "" {
		return c.out.Write(lines)
	}
	_, err := io.WriteString(c.out, clearLine+string(lines)+c.bar)
	return len(lines), err
}

func (c *Console) setBar(bar string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if bar != c.bar {
		c.bar = bar
		_, _ = io.WriteString(c.out, clearLine+bar) // there is nowhere to report that the terminal is gone
	}
}
