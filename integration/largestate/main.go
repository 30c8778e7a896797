//go:build linux

// Largestate measures a job whose state or timers are far larger than its memory, on a scratch broker.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/braid/braid"
)

const jobVariable = "LARGESTATE_JOB"

func main() {
	if name := os.Getenv(jobVariable); name != "" {
		braid.Main(name, jobs[name])
		return
	}
	brokers := flag.String("brokers", "127.0.0.1:19092", "a scratch broker: topics named large* are deleted there")
	keys := flag.Int("keys", 20_000_000, "the number of keys")
	timers := flag.Bool("timers", false, "keep a timer for each key instead of a value")
	flag.Parse()
	log.SetFlags(0)
	job, trial := "profiles", measureState
	if *timers {
		job, trial = "timers", measureTimers
	}
	r, err := newRig(context.Background(), *brokers, job)
	if err == nil {
		err = errors.Join(trial(r, *keys), r.close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func name(key int) string { return "user_" + strconv.Itoa(key) }

// fill gives each key one record, in no order.
func fill(r *rig, keys int) error {
	order := rand.Perm(keys)
	if err := r.write(keys, func(i int) string { return name(order[i]) }); err != nil {
		return err
	}
	return r.runToEnd("new keys", keys)
}

func measureTimers(r *rig, keys int) error {
	if err := fill(r, keys); err != nil {
		return err
	}
	if err := r.runToEnd("timers fired by a drain", keys, "--drain"); err != nil {
		return err
	}
	return r.verify(keys, int64(keys))
}

func measureState(r *rig, keys int) error {
	const updates = 2_000_000
	visits, records, sum := make([]int64, keys), keys, int64(keys)
	update := func(n int) error {
		records += n
		return r.write(n, func(int) string {
			key := rand.IntN(keys)
			visits[key]++
			sum += 1 + visits[key]
			return name(key)
		})
	}
	crash := func() error {
		if _, err := r.runUntilOutput(2 * time.Second); err != nil {
			return err
		}
		if err := update(1000); err != nil { // in case it got through its backlog
			return err
		}
		took, err := r.runUntilOutput(0)
		fmt.Printf("first output after kill -9, with the disk: %.2f s\n", took.Seconds())
		return err
	}
	for _, step := range []func() error{
		func() error { return fill(r, keys) },
		func() error { return update(updates) },
		func() error { return r.runToEnd("updates of random keys", updates) },
		func() error { return update(updates / 2) },
		crash,
		func() error { return r.runToEnd("", 0) },
		func() error { return os.RemoveAll(r.dir) },
		func() error { return r.runToEnd("keys restored with no disk", keys) },
		func() error { return update(100_000) },
		func() error { return r.runToEnd("", 0) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return r.verify(records, sum)
}
