package group

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestBalance(t *testing.T) {
	for name, c := range map[string]struct {
		claims []Claim
		want   []Share
	}{
		"a task goes to its disk": {
			[]Claim{{OnDisk: []int{2, 3}}, {OnDisk: []int{0, 1}}},
			[]Share{{Tasks: []int{2, 3}}, {Tasks: []int{0, 1}}},
		},
		"a moving task is withheld for a round": {
			[]Claim{{Running: []int{0, 1, 2, 3}}, {OnDisk: []int{1, 3}}},
			[]Share{{Tasks: []int{0, 2}, Release: true}, {}},
		},
		"the later of two claims wins": {
			[]Claim{{Running: []int{0, 1}, Generation: 1}, {Running: []int{0, 1}, Generation: 2}},
			[]Share{{Tasks: []int{2, 3}}, {Tasks: []int{0, 1}}},
		},
		"tasks that do not exist are passed over": {
			[]Claim{{Running: []int{-1, 9}, OnDisk: []int{-1, 9}}},
			[]Share{{Tasks: []int{0, 1, 2, 3}}},
		},
	} {
		if got := balance(4, c.claims); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// From any start, two rounds give an even spread, with the fewest moves and no task run twice.
func TestBalanceSettles(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		tasks, claims := 1+r.IntN(20), make([]Claim, 1+r.IntN(8))
		for task := range tasks {
			if m := r.IntN(1 + r.IntN(len(claims)+1)); m < len(claims) {
				claims[m].Running = append(claims[m].Running, task)
			}
			m := r.IntN(len(claims))
			claims[m].OnDisk = append(claims[m].OnDisk, task)
		}
		fewest, odd := 0, tasks%len(claims)
		for _, claim := range claims {
			if over := len(claim.Running) - tasks/len(claims); over > 0 {
				fewest, odd = fewest+over-min(odd, 1), max(0, odd-1)
			}
		}

		moves := 0
		for round := range 2 {
			shares := balance(tasks, claims)
			for m, share := range shares {
				released := slices.DeleteFunc(slices.Clone(claims[m].Running), func(task int) bool { return slices.Contains(share.Tasks, task) })
				if moves += len(released); share.Release != (len(released) > 0) || share.Release && round > 0 {
					t.Fatalf("seed %d, round %d: %v gave %v", seed, round, claims, shares)
				}
				for other, claim := range claims {
					if other != m && slices.ContainsFunc(share.Tasks, func(task int) bool { return slices.Contains(claim.Running, task) }) {
						t.Fatalf("seed %d: member %d got a task that %d runs", seed, m, other)
					}
				}
			}
			for m := range claims {
				claims[m].Running = shares[m].Tasks
			}
		}
		var all []int
		for _, claim := range claims {
			if all = append(all, claim.Running...); len(claim.Running) < tasks/len(claims) || len(claim.Running) > tasks/len(claims)+1 {
				t.Fatalf("seed %d: uneven: %v", seed, claims)
			}
		}
		if slices.Sort(all); len(all) != tasks || len(slices.Compact(all)) != tasks || moves != fewest {
			t.Fatalf("seed %d: %d tasks ended as %v after %d moves, where %d would do", seed, tasks, claims, moves, fewest)
		}
	}
}
