//go:build linux

package main

import (
	"hash/maphash"
	"math/rand/v2"
	"time"

	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

// A profile is about 100 bytes in the store, and does not compress.
type profile struct {
	Visits int64
	Noise  []byte
}

// jobs are run by this same program, as a child process.
var jobs = map[string]func(*tp.Graph){
	"profiles": func(g *tp.Graph) {
		seed := maphash.MakeSeed()
		keyed(g, func(op *tp.KeyedOp[string, int64]) func(string) error {
			stored := tp.Value[profile](op, "profile")
			return func(key string) error {
				p, found := stored.Get()
				if !found {
					noise := rand.NewPCG(maphash.String(seed, key), 0)
					for p.Noise = make([]byte, 0, 80); len(p.Noise) < 80; {
						p.Noise = append(p.Noise, byte(noise.Uint64()))
					}
				}
				p.Visits++
				stored.Set(p)
				op.Emit(p.Visits)
				return nil
			}
		})
	},
	"timers": func(g *tp.Graph) {
		keyed(g, func(op *tp.KeyedOp[string, int64]) func(string) error {
			reminder := op.Timer("reminder", tp.WallClock, func(time.Time) error {
				op.Emit(1)
				return nil
			})
			return func(string) error {
				reminder.Set(op.Now().Add(24*time.Hour + rand.N(time.Hour)))
				return nil
			}
		})
	},
}

func keyed(g *tp.Graph, setup func(*tp.KeyedOp[string, int64]) func(string) error) {
	keys := tp.KeyBy(tp.Source(g, input, codecs.Text()), func(key string) string { return key })
	tp.KeyedProcess(keys, "keep", setup).Sink(output, codecs.Number[int64]())
}
