package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Fatal marks an error that starting over would not mend. After any other, the instance throws away
// what it has not committed, and resumes from what Kafka says it did.
type Fatal struct{ Err error }

func (f Fatal) Error() string { return f.Err.Error() }
func (f Fatal) Unwrap() error { return f.Err }

// Fatalf formats a Fatal error.
func Fatalf(format string, args ...any) error { return Fatal{fmt.Errorf(format, args...)} }

// IsFatal reports whether an error is marked as Fatal, or is a refusal that will not pass.
func IsFatal(err error) bool {
	return errors.As(err, new(Fatal)) || IsForbidden(err) || Is(err,
		kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.InvalidTopicException,
		kerr.UnsupportedCompressionType, kerr.UnsupportedForMessageFormat, kerr.UnsupportedVersion, kerr.PolicyViolation,
		kerr.InvalidSessionTimeout, kerr.InvalidTransactionTimeout, kerr.GroupMaxSizeReached)
}

// IsForbidden reports whether the broker refused for want of a right.
func IsForbidden(err error) bool {
	return Is(err, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed,
		kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed)
}

// Is reports whether an error is any of the targets.
func Is(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// errChanged marks a topic that is no longer the one that we knew.
var errChanged = errors.New("was deleted or recreated")

// IsPassing reports whether the same request may work if it is sent again.
func IsPassing(err error) bool {
	if code, fromBroker := errors.AsType[*kerr.Error](err); fromBroker {
		return code.Retriable || code == kerr.ConcurrentTransactions
	}
	return !IsFatal(err) && !Is(err, errChanged, kgo.ErrClientClosed)
}

// Backoff returns the wait before an attempt is repeated: from 2 ms up to about a second.
func Backoff(attempt int) time.Duration {
	wait := time.Millisecond << min(attempt, 10)
	return wait + rand.N(wait/4)
}

// Retry calls f until it works, fails in a way that will not pass, or the context ends.
func (c *Cluster) Retry(ctx context.Context, f func() error) error {
	for attempt := 1; ; attempt++ {
		err := f()
		if err == nil || !IsPassing(err) {
			return err
		}
		if !c.Pause(ctx, attempt, err) {
			return errors.Join(context.Cause(ctx), err)
		}
	}
}

// Pause waits after a failed attempt, and reports whether to go on.
func (c *Cluster) Pause(ctx context.Context, attempt int, cause error) bool {
	const routine = 7 // a leader that moves or a marker that lags is no news
	if attempt > routine && ctx.Err() == nil {
		c.Trouble(cause)
	}
	return Sleep(ctx, Backoff(attempt))
}

// Sleep waits, and reports whether the context is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

// A Bell wakes one goroutine. Rings that come while it is busy count as one.
type Bell chan struct{}

// NewBell returns a silent bell.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Wait reports whether the bell rang before the context ended.
func (b Bell) Wait(ctx context.Context) bool {
	select {
	case <-b:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
