package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/braid/braid/internal/terminal"
	"github.com/braid/braid/topology/wire"
)

type deadLetters[A any] struct {
	Args   jobFlags[A] `embed:""`
	Replay bool        `env:"-" help:"Hand those that are waiting back to the job, once, each at the step that rejected it."`
}

func (*deadLetters[A]) Examples() []string {
	return []string{"--brokers localhost:9092", "--brokers localhost:9092 --replay"}
}

func (c *deadLetters[A]) Run(p *Process, line *kong.Context, load Loader[A]) error {
	in, err := c.Args.open(p, line, load)
	if err != nil {
		return err
	}
	if c.Replay {
		n, err := in.Replay(in.ctx)
		if err == nil {
			fmt.Fprintf(p.Stdout, "Handed %s back to %s. Any that fail again become new ones.\n", terminal.Count(n, "dead letter"), in.flags.ID)
		}
		return err
	}
	var summary letterSummary
	if err := in.DeadLetters(in.ctx, summary.add); err != nil {
		return err
	}
	summary.print(p.Stdout)
	return nil
}

// Past maxReasons, letters are grouped by step and cause alone, so that memory stays bounded.
const maxReasons = 50

// particulars are the quoted values and numbers in which reasons of one kind differ. A field's
// name is not one of them, so it is matched first and kept.
var particulars = regexp.MustCompile(`(field "[^"]*")|"(?:[^"\\]|\\.)*"|-?\b\d[\d.:eE+-]*\b`)

// A letterSummary groups the dead letters that wait for a replay.
type letterSummary struct {
	groups            []*letterGroup
	byKind            map[letterKind]*letterGroup
	waiting, replayed int
}

type letterKind struct{ step, cause, reason string }

type letterGroup struct {
	letterKind
	count   int
	example string
}

func (s *letterSummary) add(l *wire.Letter, replayed bool) {
	if replayed {
		s.replayed++
		return
	}
	s.waiting++
	kind, reason := letterKind{l.Step, l.Cause, particulars.ReplaceAllString(l.Reason, "$1")}, l.Reason
	if s.byKind[kind] == nil && len(s.groups) >= maxReasons {
		kind.reason, reason = "", "other reasons, such as: "+reason
	}
	if s.byKind == nil {
		s.byKind = map[letterKind]*letterGroup{}
	}
	if s.byKind[kind] == nil {
		s.byKind[kind] = &letterGroup{letterKind: kind, example: fmt.Sprintf(
			"%s\n  first from %s, partition %d, offset %d", terminal.Text(reason), terminal.Text(l.Topic), l.Partition, l.Offset)}
		s.groups = append(s.groups, s.byKind[kind])
	}
	s.byKind[kind].count++
}

func (s *letterSummary) print(w io.Writer) {
	fmt.Fprintf(w, "%s waiting, %s replayed.\n", terminal.Count(s.waiting, "dead letter"), humanize.Comma(int64(s.replayed)))
	slices.SortStableFunc(s.groups, func(a, b *letterGroup) int { return b.count - a.count })
	for _, g := range s.groups {
		fmt.Fprintf(w, "\n%s %s at step %s\n  %s\n", humanize.Comma(int64(g.count)), terminal.Text(g.cause), terminal.Text(g.step), g.example)
	}
}
