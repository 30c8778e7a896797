// Package group shares a job's tasks between its instances, through Kafka's classic group protocol.
//
// A task that a member claims is given to nobody else in that generation. So the member may go on
// committing right through a rebalance, provided that it misses no generation.
package group

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/kafkaio/internal/txn"
)

// Options are a member's.
type Options struct {
	Group, Instance    string
	Tasks              int
	Timeout, Heartbeat time.Duration
	// Partitions are those that the group commits offsets for. Kafka's tools show them, and Kafka
	// keeps the offsets of their topics while the group has members.
	Partitions []cluster.Partition
	// Claim tells what the instance runs and holds. Assign tells it what to run, and must not block.
	Claim  func() Claim
	Assign func(Share)
}

// A Member is an instance's place in the group.
type Member struct {
	Options
	cluster *cluster.Cluster
	// Rejoin is to be rung when the instance has released its tasks.
	Rejoin cluster.Bell

	mu         sync.Mutex
	id         string
	generation int32
}

// ErrTwin is the error when another process has taken the instance's name.
var ErrTwin = errors.New("another process is running with the same instance name or a copy of the state directory")

// New returns a member that has not joined.
func New(c *cluster.Cluster, o Options) *Member {
	return &Member{Options: o, cluster: c, Rejoin: cluster.NewBell(), generation: -1}
}

// Membership returns what the instance's commits are fenced by.
func (m *Member) Membership() txn.Membership {
	m.mu.Lock()
	defer m.mu.Unlock()
	return txn.Membership{Member: m.id, Instance: &m.Instance, Generation: m.generation}
}

// Run keeps the instance in the group. When it returns, the instance must commit nothing more.
func (m *Member) Run(ctx context.Context) error {
	for {
		err := m.cluster.Retry(ctx, func() error { return m.join(ctx) })
		for err == nil {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-m.Rejoin:
				err = kerr.RebalanceInProgress
			case <-time.After(m.Heartbeat):
				err = m.cluster.Retry(ctx, func() error { return m.heartbeat(ctx) })
			}
		}
		switch {
		case cluster.Is(err, kerr.RebalanceInProgress, kerr.MemberIDRequired):
		case errors.Is(err, kerr.FencedInstanceID):
			return cluster.Fatal{Err: ErrTwin}
		case errors.Is(err, kerr.InconsistentGroupProtocol):
			return cluster.Fatalf("group %s is in use by another program, or by this job with another number of tasks than %d", m.Group, m.Tasks)
		default:
			return fmt.Errorf("staying in group %s: %w", m.Group, err)
		}
	}
}

func (m *Member) heartbeat(ctx context.Context) error {
	now := m.Membership()
	req := kmsg.NewPtrHeartbeatRequest()
	req.Group, req.MemberID, req.InstanceID, req.Generation = m.Group, now.Member, now.Instance, now.Generation
	resp, err := req.RequestWith(ctx, m.cluster)
	if err != nil {
		m.cluster.Trouble(err) // franz-go has tried for some seconds already
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}

// Standing asks what has become of the membership. It is replaced if another process has taken the
// instance's name: two such would fence each other's transactions for ever. It is in doubt if the
// group may have gone on without the instance.
func (m *Member) Standing(ctx context.Context) (replaced, inDoubt bool) {
	if m.Membership().Member == "" {
		return false, false
	}
	err := m.heartbeat(ctx)
	return errors.Is(err, kerr.FencedInstanceID), err != nil && !errors.Is(err, kerr.RebalanceInProgress) && !cluster.IsFatal(err)
}

// Leave has the instance's tasks handed on at once.
func (m *Member) Leave(ctx context.Context) error {
	req := kmsg.NewPtrLeaveGroupRequest()
	req.Group, req.Members = m.Group, []kmsg.LeaveGroupRequestMember{{MemberID: m.Membership().Member, InstanceID: &m.Instance}}
	_, err := req.RequestWith(ctx, m.cluster)
	return err
}
