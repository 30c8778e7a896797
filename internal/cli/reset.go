package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

type reset[A any] struct {
	Args        jobFlags[A] `embed:""`
	DeadLetters bool        `env:"-" help:"Delete the dead letters too."`
	Yes         bool        `env:"-" help:"Do not ask."`
}

func (*reset[A]) Examples() []string {
	return []string{"--brokers localhost:9092", "--brokers localhost:9092 --from 2027-01-31T08:00:00Z --yes"}
}

func (c *reset[A]) Run(p *Process, line *kong.Context, load Loader[A]) error {
	in, err := c.Args.open(p, line, load)
	if err != nil {
		return err
	}
	plan, err := in.PlanReset(in.ctx, c.DeadLetters)
	if err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "This deletes, for good:\n  the offsets of the group %s\n", plan.Group)
	for _, topic := range plan.Topics {
		fmt.Fprintf(p.Stdout, "  the topic %s\n", topic)
	}
	fmt.Fprintf(p.Stdout, "The job will start again at %s, with no state.\n", in.flags.From)
	fmt.Fprintln(p.Stdout, "Its inputs and outputs stay, so what it reads again it will write again.")
	if !c.Yes && !confirm(p, "Go on? [y/N] ") {
		return errors.New("nothing was deleted: answer y, or add --yes")
	}
	if err := plan.Do(in.ctx); err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "%s is reset.\n", in.flags.ID)
	return nil
}

// confirm takes a signal or the end of input as no.
func confirm(p *Process, question string) bool {
	fmt.Fprint(p.Stdout, question)
	answers := make(chan string, 1)
	go func() {
		lines := bufio.NewScanner(p.Stdin)
		lines.Scan()
		answers <- strings.ToLower(strings.TrimSpace(lines.Text()))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-p.Context.Done():
		return false
	}
}
