import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** The programs of programs_test.go, for Flink. Each argument is a trial's file, and gets a FILE.out. */
public class Programs {
  static final Queue<String> OUTPUT = new ConcurrentLinkedQueue<>();
  static long bound, tightBound, size, slide, offset, gap, lateness, lower, upper;

  public static class Event {
    public String key;
    public long time, value;
    public String note = "";

    public Event() {}

    Event(String key, long time, long value, String note) {
      this.key = key;
      this.time = time;
      this.value = value;
      this.note = note;
    }
  }

  public static void main(String[] trials) throws Exception {
    for (String trial : trials) {
      List<String> lines = Files.readAllLines(Path.of(trial));
      long[] n = Arrays.stream(lines.get(0).split(" ")).mapToLong(Long::parseLong).toArray();
      bound = n[0]; tightBound = n[1]; size = n[2]; slide = n[3]; offset = n[4];
      gap = n[5]; lateness = n[6]; lower = n[7]; upper = n[8];
      List<Event> events = new ArrayList<>();
      for (String line : lines.subList(1, lines.size())) {
        String[] cells = line.split(",");
        events.add(new Event(cells[0], Long.parseLong(cells[1]), Long.parseLong(cells[2]), cells[3]));
      }
      var env = StreamExecutionEnvironment.createLocalEnvironment(1);
      DataStream<Event> source = env.fromData(events);
      punctual(timed(source, bound));
      tardy(timed(source, tightBound));
      env.execute();
      Files.write(Path.of(trial + ".out"), OUTPUT);
      OUTPUT.clear();
    }
  }

  static void punctual(DataStream<Event> in) {
    DataStream<Event> left = in.filter(e -> e.note.equals("left")), right = in.filter(e -> e.note.equals("right"));
    print("union", left.union(right, in.filter(e -> e.value % 3 == 0)), true);
    print("self-union", left.union(left), true);

    var byTwo = left.process(new Divide(2));
    var byThree = byTwo.getSideOutput(Divide.MULTIPLES).process(new Divide(3));
    print("odd", byTwo, true);
    print("even", byThree, true);
    print("sixes", byThree.getSideOutput(Divide.MULTIPLES), true);

    print("connect", byKey(left).connect(byKey(right)).process(new Zip()), false);
    print("join", byKey(left).intervalJoin(byKey(right)).between(ms(lower), ms(upper)).process(new Pair()), true);

    var first = windows("punctual", in, 0);
    window("windows-of-windows", first, TumblingEventTimeWindows.of(ms(3 * size)), 0);
  }

  static void tardy(DataStream<Event> in) {
    print("timers", byKey(in).process(new Timeout()), true);
    windows("tardy", in, 0);
    windows("lenient", in, lateness);
  }

  static DataStream<Event> windows(String name, DataStream<Event> in, long lateness) {
    window(name + "-sessions", in, EventTimeSessionWindows.withGap(ms(gap)), lateness);
    window(name + "-sliding", in, SlidingEventTimeWindows.of(ms(size), ms(slide), ms(offset)), lateness);
    return window(name + "-tumbling", in, TumblingEventTimeWindows.of(ms(size), ms(offset)), lateness);
  }

  static DataStream<Event> window(String name, DataStream<Event> in, WindowAssigner<Object, TimeWindow> windows, long lateness) {
    var late = new OutputTag<Event>("late") {};
    var out = byKey(in).window(windows).allowedLateness(ms(lateness)).sideOutputLateData(late).aggregate(new Sum(), new Describe());
    print(name, out, true);
    print(name + "-late", out.getSideOutput(late), true);
    return out;
  }

  static Duration ms(long n) { return Duration.ofMillis(n); }

  static KeyedStream<Event, String> byKey(DataStream<Event> in) { return in.keyBy(e -> e.key, Types.STRING); }

  /** A watermark after every record, not every 200 ms, makes lateness depend on the input alone. */
  static DataStream<Event> timed(DataStream<Event> in, long disorder) {
    WatermarkStrategy<Event> everyRecord = context -> new WatermarkGenerator<>() {
      public void onEvent(Event e, long time, WatermarkOutput out) { out.emitWatermark(new Watermark(time - disorder - 1)); }
      public void onPeriodicEmit(WatermarkOutput out) {}
    };
    return in.assignTimestampsAndWatermarks(everyRecord.withTimestampAssigner((e, previous) -> e.time));
  }

  static void print(String name, DataStream<Event> in, boolean withTime) {
    in.process(new ProcessFunction<Event, String>() {
      public void processElement(Event e, Context c, Collector<String> out) {
        OUTPUT.add(name + " " + e.key + " " + e.value + " " + e.note + (withTime ? " at " + c.timestamp() : ""));
      }
    });
  }

  static class Divide extends ProcessFunction<Event, Event> {
    static final OutputTag<Event> MULTIPLES = new OutputTag<>("multiples") {};
    final long by;

    Divide(long by) { this.by = by; }

    public void processElement(Event e, Context c, Collector<Event> out) {
      if (e.value % by == 0) c.output(MULTIPLES, e);
      else out.collect(e);
    }
  }

  /** Pairs a key's nth left record with its nth right one, which does not depend on how the sides race. */
  static class Zip extends KeyedCoProcessFunction<String, Event, Event, Event> {
    MapState<Long, Long> waiting;
    ValueState<Long> lefts, rights;

    public void open(OpenContext context) {
      waiting = getRuntimeContext().getMapState(new MapStateDescriptor<>("waiting", Types.LONG, Types.LONG));
      lefts = getRuntimeContext().getState(new ValueStateDescriptor<>("lefts", Types.LONG));
      rights = getRuntimeContext().getState(new ValueStateDescriptor<>("rights", Types.LONG));
    }

    public void processElement1(Event e, Context c, Collector<Event> out) throws Exception { take(lefts, e.key, e.value, out); }
    public void processElement2(Event e, Context c, Collector<Event> out) throws Exception { take(rights, e.key, -e.value, out); }

    void take(ValueState<Long> count, String key, long value, Collector<Event> out) throws Exception {
      long n = count.value() == null ? 0 : count.value();
      count.update(n + 1);
      Long other = waiting.get(n);
      if (other == null) {
        waiting.put(n, value);
      } else {
        waiting.remove(n);
        out.collect(new Event(key, 0, value + other, "pair " + n));
      }
    }
  }

  /** Each record puts off its key's deadline, unless it is behind the watermark. */
  static class Timeout extends KeyedProcessFunction<String, Event, Event> {
    ValueState<Event> latest;

    public void open(OpenContext context) {
      latest = getRuntimeContext().getState(new ValueStateDescriptor<>("latest", Event.class));
    }

    public void processElement(Event e, Context c, Collector<Event> out) throws Exception {
      var timers = c.timerService();
      if (e.time <= timers.currentWatermark()) {
        out.collect(new Event(e.key, 0, e.value, "behind " + timers.currentWatermark()));
        return;
      }
      if (latest.value() != null) timers.deleteEventTimeTimer(latest.value().time + gap);
      timers.registerEventTimeTimer(e.time + gap);
      latest.update(e);
    }

    public void onTimer(long time, OnTimerContext c, Collector<Event> out) throws Exception {
      out.collect(latest.value());
      latest.clear();
    }
  }

  static class Pair extends ProcessJoinFunction<Event, Event, Event> {
    public void processElement(Event left, Event right, Context c, Collector<Event> out) {
      out.collect(new Event(left.key, 0, left.value, "with " + right.value));
    }
  }

  static class Sum implements AggregateFunction<Event, Long, Long> {
    public Long createAccumulator() { return 0L; }
    public Long add(Event e, Long sum) { return sum + e.value; }
    public Long merge(Long a, Long b) { return a + b; }
    public Long getResult(Long sum) { return sum; }
  }

  static class Describe extends ProcessWindowFunction<Long, Event, String, TimeWindow> {
    public void process(String key, Context c, Iterable<Long> sum, Collector<Event> out) {
      out.collect(new Event(key, 0, sum.iterator().next(), c.window().getStart() + " to " + c.window().getEnd()));
    }
  }
}
