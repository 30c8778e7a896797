package group

import (
	"cmp"
	"slices"
)

// A Claim is what a member says of itself when it joins.
type Claim struct {
	// Running has the tasks that it runs, and will go on running until it is told to release them.
	Running []int `json:"running"`
	// OnDisk has the tasks whose state it holds.
	OnDisk []int `json:"on_disk"`
	// Generation is the last that it took part in.
	Generation int32 `json:"generation"`
}

// A Share is what the leader gives a member.
type Share struct {
	Tasks []int `json:"tasks"`
	// Release says that some of its running tasks are to move. Their next owner gets them only
	// after this member has stopped them and joined again.
	Release bool `json:"release"`
}

const nobody = -1

// balance spreads the tasks evenly, moves as few as it can, and prefers a member that has a task's state.
func balance(tasks int, claims []Claim) []Share {
	owners := slices.Repeat([]int{nobody}, tasks)
	for m, claim := range claims {
		for _, task := range claim.Running {
			if task >= 0 && task < tasks && (owners[task] == nobody || claim.Generation > claims[owners[task]].Generation) {
				owners[task] = m
			}
		}
	}
	room := quotas(owners, len(claims)) // what each may still take; negative if it has too many
	for _, owner := range owners {
		if owner != nobody {
			room[owner]--
		}
	}
	next := slices.Clone(owners)
	move := func(task, to int) {
		if task < 0 || task >= tasks || room[to] <= 0 {
			return
		}
		if from := next[task]; from == nobody || room[from] < 0 {
			if from != nobody {
				room[from]++
			}
			next[task], room[to] = to, room[to]-1
		}
	}
	for m, claim := range claims {
		for _, task := range claim.OnDisk {
			move(task, m)
		}
	}
	taker := 0
	for task := range tasks {
		for taker < len(claims)-1 && room[taker] <= 0 {
			taker++
		}
		move(task, taker)
	}

	shares := make([]Share, len(claims))
	for task, owner := range owners {
		if owner == nobody || owner == next[task] {
			shares[next[task]].Tasks = append(shares[next[task]].Tasks, task)
		} else {
			shares[owner].Release = true
		}
	}
	return shares
}

// quotas gives the odd tasks to the members that run the most.
func quotas(owners []int, members int) []int {
	running, order := make([]int, members), make([]int, members)
	for _, owner := range owners {
		if owner != nobody {
			running[owner]++
		}
	}
	for m := range order {
		order[m] = m
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(running[b], running[a]) })
	quota := make([]int, members)
	for rank, m := range order {
		if quota[m] = len(owners) / members; rank < len(owners)%members {
			quota[m]++
		}
	}
	return quota
}
