package cli

import (
	"cmp"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/braid/braid/kafkaio"
)

// tuneMemory sets up the garbage collector and returns the bytes of state to keep in memory.
// Asked is the user's figure for that, or 0.
func tuneMemory(asked int) int {
	limit, err := memlimit.FromCgroup()
	if err != nil { // there is no container, or it has no limit
		return cmp.Or(asked, kafkaio.DefaultMemory)
	}
	_, _ = memlimit.Set() // 90% of the limit, unless GOMEMLIMIT is set; on an error Go's default stays
	return cmp.Or(asked, int(min(kafkaio.DefaultMemory, limit/4)))
}
