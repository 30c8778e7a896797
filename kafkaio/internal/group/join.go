package group

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/kafkaio/internal/cluster"
)

const protocolType = "consumer"

// protocol has the number of tasks in its name, so that instances that disagree on it cannot both join.
func (m *Member) protocol() string { return fmt.Sprintf("braid-1-%d-tasks", m.Tasks) }

func (m *Member) join(ctx context.Context) error {
	select {
	case <-m.Rejoin: // this join answers it
	default:
	}
	before, claim := m.Membership(), m.Claim()
	claim.Generation = before.Generation
	metadata := kmsg.NewConsumerMemberMetadata()
	metadata.Topics = slices.Sorted(maps.Keys(cluster.ByTopic(m.Partitions)))
	var err error
	if metadata.UserData, err = json.Marshal(claim); err != nil {
		return err
	}

	req := kmsg.NewPtrJoinGroupRequest()
	req.Group, req.MemberID, req.InstanceID, req.ProtocolType = m.Group, before.Member, before.Instance, protocolType
	req.SessionTimeoutMillis, req.RebalanceTimeoutMillis = int32(m.Timeout.Milliseconds()), int32(3*m.Timeout.Milliseconds())
	req.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: m.protocol(), Metadata: metadata.AppendTo(nil)}}
	resp, err := req.RequestWith(ctx, m.cluster)
	if err != nil {
		return err
	}
	if err = kerr.ErrorForCode(resp.ErrorCode); err != nil && !cluster.Is(err, kerr.MemberIDRequired) {
		return err
	}
	if len(claim.Running) > 0 && resp.Generation != before.Generation && resp.Generation != before.Generation+1 {
		return fmt.Errorf("the group went on without this instance: %w", kerr.IllegalGeneration)
	}
	m.mu.Lock()
	m.id, m.generation = resp.MemberID, resp.Generation
	m.mu.Unlock()
	if err != nil {
		return err
	}
	return m.sync(ctx, resp)
}

func (m *Member) sync(ctx context.Context, joined *kmsg.JoinGroupResponse) error {
	req := kmsg.NewPtrSyncGroupRequest()
	req.Group, req.MemberID, req.InstanceID, req.Generation = m.Group, joined.MemberID, &m.Instance, joined.Generation
	req.ProtocolType, req.Protocol = new(protocolType), new(m.protocol())
	if joined.LeaderID == joined.MemberID && !joined.SkipAssignment {
		var err error
		if req.GroupAssignment, err = m.assign(joined.Members); err != nil {
			return err
		}
	}
	resp, err := req.RequestWith(ctx, m.cluster)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
		return err
	}
	var assignment kmsg.ConsumerMemberAssignment
	var share Share
	if assignment.ReadFrom(resp.MemberAssignment) != nil || json.Unmarshal(assignment.UserData, &share) != nil {
		return kerr.RebalanceInProgress // the leader did not know of us
	}
	m.Assign(share)
	return nil
}

func (m *Member) assign(members []kmsg.JoinGroupResponseMember) ([]kmsg.SyncGroupRequestGroupAssignment, error) {
	slices.SortFunc(members, func(a, b kmsg.JoinGroupResponseMember) int { return cmp.Compare(a.MemberID, b.MemberID) })
	claims := make([]Claim, len(members))
	for i, member := range members {
		var metadata kmsg.ConsumerMemberMetadata
		if metadata.ReadFrom(member.ProtocolMetadata) != nil || json.Unmarshal(metadata.UserData, &claims[i]) != nil {
			return nil, cluster.Fatalf("member %s of group %s is not an instance of this job", member.MemberID, m.Group)
		}
	}
	byTask := make([][]cluster.Partition, m.Tasks)
	for _, p := range m.Partitions {
		byTask[int(p.Index)%m.Tasks] = append(byTask[int(p.Index)%m.Tasks], p)
	}
	assignments := make([]kmsg.SyncGroupRequestGroupAssignment, len(members))
	for i, share := range balance(m.Tasks, claims) {
		var own []cluster.Partition
		for _, task := range share.Tasks {
			own = append(own, byTask[task]...)
		}
		assignment := kmsg.NewConsumerMemberAssignment()
		for topic, partitions := range cluster.ByTopic(own) {
			t := kmsg.ConsumerMemberAssignmentTopic{Topic: topic}
			for _, p := range partitions {
				t.Partitions = append(t.Partitions, p.Index)
			}
			assignment.Topics = append(assignment.Topics, t)
		}
		var err error
		if assignment.UserData, err = json.Marshal(share); err != nil {
			return nil, err
		}
		assignments[i] = kmsg.SyncGroupRequestGroupAssignment{MemberID: members[i].MemberID, MemberAssignment: assignment.AppendTo(nil)}
	}
	return assignments, nil
}
