//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type faultsResult struct {
	Records   int            `json:"records"`
	Faults    map[string]int `json:"faults"`
	CatchUpMs int64          `json:"catch_up_ms"`
	Exact     bool           `json:"exact"`
}

// faults runs two instances on steady input, harms one every few seconds, and
// checks that the committed output is what an undisturbed run gives.
func faults(ctx context.Context, s settings) (any, error) {
	c, err := openCluster(ctx, s)
	if err != nil {
		return nil, err
	}
	writer, err := c.writeInputs()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	var engines [2]*engine
	for n := range engines {
		if engines[n], err = c.startEngine(n); err != nil {
			return nil, err
		}
		defer os.RemoveAll(c.stateDir(n))
		defer func() {
			if engines[n] != nil {
				engines[n].stop(syscall.SIGKILL)
			}
		}()
	}

	result := faultsResult{Records: s.rate * int(s.duration.Seconds()), Faults: map[string]int{}}
	start, fed := time.Now(), make(chan digest, 1)
	go func() {
		fed <- c.feed(result.Records, func(i int, r *kgo.Record) {
			c.pace(start, i)
			c.produce(ctx, writer, r)
		})
	}()

	random := rand.New(rand.NewPCG(s.seed, 1))
	// A lost disk stalls the group's join, and a freeze during that stall would fence nobody.
	kinds := []string{"kill", "freeze", "terminate", "kill", "lose disk"}
	for turn := 0; time.Since(start) < s.duration; turn++ {
		time.Sleep(time.Duration(1500+random.IntN(3000)) * time.Millisecond)
		n, kind := random.IntN(len(engines)), kinds[turn%len(kinds)]
		if engines[n].exited() {
			return nil, fmt.Errorf("an instance exited by itself, with %v; see %s", engines[n].cmd.ProcessState, engines[n].log)
		}
		result.Faults[kind]++
		if engines[n], err = c.harm(engines[n], n, kind); err != nil {
			return nil, err
		}
	}

	want := <-fed
	if err := c.flush(ctx, writer); err != nil {
		return nil, err
	}
	// Aborted records count as offsets too, so only verify can tell that the output is whole.
	var wrong error
	for calm := time.Now(); ; {
		samples, err := c.awaitOutput(ctx, engines[0], want.count, 3*time.Second)
		if err != nil {
			return nil, errors.Join(err, wrong)
		}
		if last := reaching(samples, samples[len(samples)-1].written); last != samples[0] {
			result.CatchUpMs = last.at.Sub(calm).Milliseconds()
		}
		if wrong = c.verify(ctx, want); wrong == nil || time.Since(calm) > 90*time.Second {
			result.Exact = wrong == nil
			return result, wrong
		}
	}
}

// harm does one fault to the nth instance and returns the process that carries on.
func (c *cluster) harm(e *engine, n int, kind string) (*engine, error) {
	var err error
	switch kind {
	case "freeze": // long enough for its transaction to time out
		e.signal(syscall.SIGSTOP)
		time.Sleep(15 * time.Second)
		e.signal(syscall.SIGCONT)
		return e, nil
	case "terminate":
		e.stop(syscall.SIGTERM)
	case "kill":
		e.stop(syscall.SIGKILL)
	case "lose disk":
		e.stop(syscall.SIGKILL)
		err = os.RemoveAll(c.stateDir(n))
	}
	next, startErr := c.startEngine(n)
	return next, errors.Join(err, startErr)
}
