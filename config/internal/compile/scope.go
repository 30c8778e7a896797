package compile

import (
	"maps"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	tp "github.com/braid/braid/topology"
)

func runnerOf(f *expr.Frame) *runner { return f.Host.(*runner) }

func variable[T any](t *schema.Type, read func(*runner) T) expr.Variable {
	return expr.Variable{Type: t, Read: func(f *expr.Frame) expr.Ref { return expr.Ref(new(read(runnerOf(f)))) }}
}

var recordVariables = map[string]expr.Variable{
	"record.topic":     variable(schema.String, func(r *runner) string { return r.record.Topic() }),
	"record.partition": variable(schema.Int, func(r *runner) int64 { return int64(r.record.Partition()) }),
	"record.offset":    variable(schema.Int, func(r *runner) int64 { return r.record.Offset() }),
	"record.timestamp": variable(schema.Timestamp, func(r *runner) time.Time { return r.record.Timestamp() }),
	"record.time":      variable(schema.Timestamp, func(r *runner) time.Time { return r.record.Time() }),
	"record.headers":   headersVariable(),
}

func headersVariable() expr.Variable {
	headers := variable(schema.MapOf(schema.String), func(r *runner) map[string]string {
		all := map[string]string{}
		for _, h := range r.record.Headers() {
			all[h.Key] = string(h.Value)
		}
		return all
	})
	headers.Find = func(f *expr.Frame, name string) expr.Ref {
		if value, found := runnerOf(f).record.Header(name); found {
			return expr.Ref(new(value))
		}
		return nil
	}
	return headers
}

func keyVariable(key Format) expr.Variable {
	zero := key.Type.New()
	return expr.Variable{
		Type: key.Type,
		Has:  func(f *expr.Frame) bool { return runnerOf(f).record.Key() != nil },
		Read: func(f *expr.Frame) expr.Ref {
			decoded, err := tp.DecodeKey(runnerOf(f).record, key.Codec)
			if err != nil {
				f.Fail(err)
				return zero
			}
			return codecs.Unbox(decoded)
		},
	}
}

// scope is what an expression on a stream's records can read.
func (c *compiler) scope(in *stream) expr.Scope {
	return with(expr.Scope{Value: in.typ, Types: c.records, Variables: recordVariables}, map[string]expr.Variable{"record.key": keyVariable(in.key)})
}

func with(scope expr.Scope, more map[string]expr.Variable) expr.Scope {
	variables := map[string]expr.Variable{}
	maps.Copy(variables, scope.Variables)
	maps.Copy(variables, more)
	scope.Variables = variables
	return scope
}

func given(scope expr.Scope, present []string) expr.Scope {
	scope.Present = slices.Concat(scope.Present, present)
	return scope
}

// spareRunners serve the functions that have no setup of their own: keys, event times and topics.
var spareRunners = sync.Pool{New: func() any { return newRunner(nil) }}

// standalone returns a function that evaluates a scalar on a record, in any task.
func standalone[T any](e *expr.Expr) func(tp.Record, any) (T, error) {
	if offset, isField := e.Offset(); isField {
		return func(_ tp.Record, v any) (T, error) { return *(*T)(unsafe.Add(codecs.Unbox(v), offset)), nil }
	}
	eval := expr.Func[T](e)
	return func(record tp.Record, v any) (T, error) {
		r := spareRunners.Get().(*runner)
		defer spareRunners.Put(r)
		r.record, r.frame.Value = record, codecs.Unbox(v)
		result := eval(&r.frame)
		return result, rejection(r.frame.Err())
	}
}

func byRecord[T any](eval func(tp.Record, any) (T, error)) func(tp.Record) (T, error) {
	return func(r tp.Record) (T, error) { return eval(r, nil) }
}

// rejection makes a dead letter of a failed expression, unless it only needs a registry to come back.
func rejection(err error) error {
	if err == nil || tp.IsRetry(err) {
		return err
	}
	return tp.Reject(err)
}
