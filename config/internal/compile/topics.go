package compile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/config/internal/expr"
	"github.com/braid/braid/config/internal/schema"
	"github.com/braid/braid/config/internal/syntax"
	tp "github.com/braid/braid/topology"
)

func (c *compiler) source(name syntax.Text, s syntax.Source) *step {
	if s.Broken || !s.Given() {
		return nil
	}
	value, valueOK := c.declaredFormat(s.Position, s.Format, s.Type, schema.Bytes)
	key, keyOK := c.declaredFormat(s.Position, s.KeyFormat, s.KeyType, schema.String)
	if !valueOK || !keyOK {
		return nil
	}
	var source tp.SourceStream[any]
	if s.Pattern.Given() {
		if _, err := regexp.Compile(s.Pattern.Value); err != nil {
			c.fail(s.Pattern.Position, "this is not a regular expression", err.Error())
		}
		source = tp.SourceMatching(c.Graph, s.Pattern.Value, value.Codec)
	} else {
		source = tp.Source(c.Graph, c.topic(s.Topic), value.Codec)
	}
	source.Named(name.Value).Immutable().Reusing(func() tp.Arena[any] { return value.Type.Arena() })
	if s.LoadFirst.Given() {
		source.LoadFirst(s.LoadFirst.Value)
	}
	out := newStream(source.Stream, value.Type, key)
	if s.EventTime.Given() {
		c.eventTime(source, out, s.EventTime)
	}
	c.Sources[name.Value] = Formats{key, value}
	return onlyOutput(name.Position, out)
}

func (c *compiler) declaredFormat(at syntax.Position, f syntax.Format, declared syntax.Tree, fallback *schema.Type) (Format, bool) {
	t := c.valueType(declared.Position, c.declaredType("", declared))
	if t == nil && declared.Given() {
		return Format{}, false
	}
	return c.format(at, f, t, fallback)
}

func (c *compiler) topic(name syntax.Text) string {
	if err := tp.CheckTopicName(name.Value); err != nil {
		c.fail(name.Position, err.Error(), "a source takes a 'pattern', and a sink an expression under 'topic_from'")
	}
	return name.Value
}

func (c *compiler) eventTime(source tp.SourceStream[any], in *stream, e syntax.EventTime) {
	before := len(c.problems)
	disorder, quiet := e.Disorder.Duration(&c.problems), tp.Forever
	if e.Quiet.Value != "forever" {
		quiet = e.Quiet.Duration(&c.problems)
	}
	if len(c.problems) == before && (disorder < 0 || quiet <= 0) {
		c.fail(e.Position, "disorder must not be negative, and quiet must be above zero", "")
	}
	if !e.From.Given() {
		source.EventTime(disorder, quiet)
	} else if from := c.expression(e.From, c.scope(in), nil); from != nil {
		source.TryEventTimeFrom(c.timeOf(from.Required(e.From.Value), e), disorder, quiet)
	}
}

func (c *compiler) timeOf(from *expr.Expr, e syntax.EventTime) func(tp.Record, any) (time.Time, error) {
	t := from.Type()
	perSecond := map[string]int64{"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6}[e.Unit.Value]
	switch isNumber := t == schema.Int || t == schema.Double; {
	case isNumber && perSecond == 0:
		c.fail(e.From.Position, "a time that is a number needs its unit", "add unit: seconds, milliseconds or microseconds")
	case !isNumber && perSecond != 0:
		c.fail(e.Unit.Position, fmt.Sprintf("only a number has a unit, and this time is a %s", t), "remove it")
	case t == schema.Int:
		return converted(from, func(n int64) (time.Time, error) {
			return time.Unix(min(n/perSecond, farOff), n%perSecond*(1e9/perSecond)), nil
		})
	case t == schema.Double:
		return converted(from, func(n float64) (time.Time, error) {
			if millis := math.Round(n * 1e3 / float64(perSecond)); millis >= 0 { // which NaN is not
				return time.UnixMilli(int64(min(millis, farOff*1e3))), nil
			}
			return time.Time{}, nil
		})
	case t == schema.String:
		return converted(from, func(text string) (time.Time, error) {
			if at, err := time.Parse(time.RFC3339, text); err == nil {
				return at, nil
			}
			return time.Time{}, tp.Rejectf("the event time, `%s`, is not RFC 3339 text such as 2024-05-01T12:00:00Z", e.From.Value)
		})
	case t == schema.Timestamp:
		return standalone[time.Time](from)
	default:
		c.fail(e.From.Position, fmt.Sprintf("this gives %s, which is not a time", t), "give a timestamp, a number or RFC 3339 text")
	}
	return nil
}

// farOff is a time in seconds that a source refuses, and that nothing overflows on.
const farOff = 1 << 40

func converted[T, U any](e *expr.Expr, convert func(T) (U, error)) func(tp.Record, any) (U, error) {
	eval := standalone[T](e)
	return func(r tp.Record, v any) (none U, err error) {
		result, err := eval(r, v)
		if err != nil {
			return none, err
		}
		return convert(result)
	}
}

var partitioners = map[string]tp.Partitioner{"java": tp.Java, "librdkafka": tp.Librdkafka, "sarama": tp.Sarama}

func (c *compiler) sink(s syntax.Sink) {
	if s.Broken || !s.Given() {
		return
	}
	name := s.Name
	if !name.Given() {
		name = syntax.Text{Position: s.Position, Value: c.spareName(cmp.Or(s.Topic.Value, "sink"), s.Position)}
	} else if !c.claim(name) {
		return
	}
	in := c.input(name, s.From)
	if in == nil {
		return
	}
	if s.Format.Name.Value == "protobuf" && !s.Format.Schema.Given() {
		c.fail(s.Format.Position, "writing protobuf needs a schema", "write format: {name: protobuf, schema: FILE.proto}")
	}
	value, ok := c.format(s.Position, s.Format, in.typ, nil)
	if s.KeyValue.Given() {
		in = c.rekey(name, in, s)
	}
	if !ok || in == nil {
		return
	}
	var sink *tp.Sink
	if s.Topic.Given() {
		sink = in.Sink(c.topic(s.Topic), value.Codec)
	} else if topic := c.expression(s.TopicFrom, c.scope(in), schema.String); topic == nil {
		return
	} else if topic.ReadsValue {
		sink = in.SinkTo(standalone[string](topic), value.Codec)
	} else {
		sink = in.SinkByRecord(byRecord(standalone[string](topic)), value.Codec)
	}
	sink.Named(name.Value).PartitionedLike(partitioners[cmp.Or(s.Partitioner.Value, "java")])
	c.Sinks[name.Value] = Formats{in.key, value}
}

// rekey adds the step that gives a sink's records their keys.
func (c *compiler) rekey(sink syntax.Text, in *stream, s syntax.Sink) *stream {
	key := c.value(s.KeyValue, c.scope(in), nil)
	if key == nil {
		return nil
	}
	format, ok := c.format(s.KeyValue.Position, s.KeyFormat, key.Type().Required(), nil)
	if !ok {
		return nil
	}
	find := key.Ref()
	out := tp.Process(in.Stream, c.spareName(sink.Value+"-key", s.Position), func(op *tp.Op[any]) func(any) error {
		r := newRunner(op)
		setKey := func(v any) error {
			r.frame.Value = codecs.Unbox(v)
			switch p := find(&r.frame); {
			case r.frame.Failed():
				return rejection(r.frame.Err())
			case p == nil:
				op.ClearKey()
				return nil
			default:
				return tp.EncodeKey(op, format.Codec, format.Type.Box(p))
			}
		}
		op.OnTombstone(func() (err error) {
			if !key.ReadsValue {
				err = setKey(nil)
			}
			if err == nil {
				op.EmitTombstone()
			}
			return err
		})
		return func(v any) (err error) {
			if err = setKey(v); err == nil {
				op.Emit(v)
			}
			return err
		}
	})
	return newStream(out.As("key"), in.typ, format)
}
