package topology

import (
	"errors"
	"fmt"
)

// Reject marks an error as the record's fault. The record becomes a dead letter, with the error's
// text as its reason, and the job goes on. The function must not yet have emitted or written state.
func Reject(err error) error {
	if err == nil {
		return nil
	}
	return rejection{err}
}

// Rejectf is [Reject] with a formatted reason.
func Rejectf(format string, args ...any) error { return rejection{fmt.Errorf(format, args...)} }

// Retry marks an error as passing. The function is called again with the same record, with
// backoff, and later records wait. It must not yet have emitted or written state.
func Retry(err error) error {
	if err == nil {
		return nil
	}
	return retry{err}
}

// ErrLate rejects a record as too late for its step.
var ErrLate = Rejectf("the record came after its window or join had closed")

type (
	rejection struct{ error }
	retry     struct{ error }
)

func (e rejection) Unwrap() error { return e.error }
func (e retry) Unwrap() error     { return e.error }

// IsReject reports whether an error comes from [Reject].
func IsReject(err error) bool {
	_, is := errors.AsType[rejection](err)
	return is
}

// IsRetry reports whether an error comes from [Retry].
func IsRetry(err error) bool {
	_, is := errors.AsType[retry](err)
	return is
}

// A Failure is an error or panic that stopped a task.
type Failure struct {
	Step string
	// Topic, Partition and Offset name the record. Topic is empty if there was none, as in a timer.
	Topic     string
	Partition int32
	Offset    int64
	Err       error
}

func (f *Failure) Error() string {
	if f.Topic == "" {
		return fmt.Sprintf("step %q failed: %v", f.Step, f.Err)
	}
	return fmt.Sprintf("step %q failed on topic %s, partition %d, offset %d: %v", f.Step, f.Topic, f.Partition, f.Offset, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }
