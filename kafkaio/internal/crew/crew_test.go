package crew

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/wire"
)

const limit = 20

// A delivery here is the parcels that a member handed over, less those that it took.
func newCrew(size int, submit func([]int)) (*Crew[int], map[int]cluster.Bell) {
	bells := map[int]cluster.Bell{}
	for task := range size {
		bells[task] = cluster.NewBell()
	}
	return New(bells, func(deliveries []int) (<-chan struct{}, error) {
		submit(deliveries)
		return nil, nil
	}), bells
}

func parcel(to int, hops byte) *topology.Parcel {
	return &topology.Parcel{To: to, Parcel: wire.Parcel{Data: []byte{hops}}}
}

func TestEachRoundHasBothEndsOfEveryParcel(t *testing.T) {
	const size, rounds = 5, 300
	submitted := 0
	c, bells := newCrew(size, func(deliveries []int) {
		balance := 0
		for _, d := range deliveries {
			balance += d
		}
		if submitted++; balance != 0 || len(deliveries) != size {
			t.Errorf("a round has the deliveries %v, want %d that cancel out", deliveries, size)
		}
	})
	var members sync.WaitGroup
	for task := range size {
		m, r := c.Member(task), rand.New(rand.NewPCG(1, uint64(task)))
		members.Go(func() {
			for round := range rounds {
				balance := 0
				hand := func(hops byte) {
					if m.Hand(parcel(r.IntN(size), hops), limit) {
						balance++
					}
				}
				for n := r.IntN(10); n > 0 && !m.Called(); n-- {
					hand(3)
				}
				for m.Call(round == rounds-1); m.Backlog() > 0 || !m.Rest(); {
					if m.Backlog() == 0 {
						bells[task].Wait(t.Context())
					} else if balance--; m.Take().Data[0] > 0 && r.IntN(2) == 0 {
						hand(1)
					}
				}
				if _, err := m.Deliver(t.Context(), []int{balance}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	if members.Wait(); submitted != rounds || c.Member(0) != nil {
		t.Errorf("%d rounds were submitted, want %d and then the crew's end", submitted, rounds)
	}
}

func TestWithoutAMemberOthersCommitOnlyIfNoParcelWasHandedOver(t *testing.T) {
	for _, entangled := range []bool{false, true} {
		var submitted []int
		c, _ := newCrew(2, func(deliveries []int) { submitted = deliveries })
		var first sync.WaitGroup
		for task := range 2 {
			first.Go(func() { _, _ = c.Member(task).Deliver(t.Context(), nil) })
		}
		first.Wait()
		m := c.Member(0)
		if entangled && !m.Hand(parcel(1, 0), limit) {
			t.Fatal("a parcel was refused after the first round")
		}
		if m.Disband(); (c.Member(0) != nil) != entangled {
			t.Errorf("entangled %v: a crew must disband just if no parcel was handed over", entangled)
		}
		m.Break()
		if _, err := m.Deliver(t.Context(), []int{7}); errors.Is(err, ErrBroken) != entangled || (len(submitted) == 0) != entangled {
			t.Errorf("entangled %v: delivering gave %v and submitted %v", entangled, err, submitted)
		}
	}
}
