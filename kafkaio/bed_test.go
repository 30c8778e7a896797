package kafkaio_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/integration/simulation/testbed"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

// The clock is virtual, so these cost nothing.
const timeout, patience = 10 * time.Second, time.Minute

const partitions, deadLetters, changelog = 3, "job-dead-letters", "job-count-changelog"

var text = codecs.Text()

// A bed is a cluster with the topic "in", and a job that by default numbers each key's records.
type bed struct {
	*testing.T
	*testbed.Cluster
	job       func(*tp.Graph)
	instances []*testbed.Instance
	log       logBuffer
	fed       int
	want      map[string][]string // of the default job, by key
}

type logBuffer struct {
	sync.Mutex
	strings.Builder
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Builder.Write(line)
}

func (l *logBuffer) has(text string) bool {
	l.Lock()
	defer l.Unlock()
	return strings.Contains(l.String(), text)
}

func numbering(g *tp.Graph) { numbered(g).Sink("out", text) }

func numbered(g *tp.Graph) tp.Stream[string] {
	return tp.KeyedProcess(tp.KeyByKafkaKey(tp.Source(g, "in", text), text), "count", func(op *tp.KeyedOp[string, string]) func(string) error {
		count := tp.Value[int](op, "count")
		return func(v string) error {
			if v == "forget" {
				count.Clear()
				return nil
			}
			n, _ := count.Get()
			count.Set(n + 1)
			op.Emit(fmt.Sprint(v, "#", n+1))
			return nil
		}
	}).Stream
}

func copying(g *tp.Graph) { tp.Source(g, "in", codecs.Bytes()).Sink("out", codecs.Bytes()) }

func run(t *testing.T, test func(*bed)) { runOn(t, 2, test) }

func runOnBothProtocols(t *testing.T, test func(*bed)) {
	for protocol := 1; protocol <= 2; protocol++ {
		t.Run(fmt.Sprint("protocol ", protocol), func(t *testing.T) { runOn(t, protocol, test) })
	}
}

func runOn(t *testing.T, protocol int, test func(*bed)) {
	runtime.GC() // twice empties the pools, in which Pebble would carry channels over from the last bubble
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		b := &bed{T: t, Cluster: testbed.NewCluster(2, protocol), job: numbering, want: map[string][]string{}}
		defer b.close()
		testbed.Check(b.CreateTopic("in", partitions, nil))
		test(b)
	})
}

func (b *bed) close() {
	for _, in := range b.instances {
		in.Kill("")
		<-in.Done
	}
	b.Close()
	time.Sleep(patience) // for what is still frozen
	if b.Failed() {
		b.Log(b.log.String())
	}
}

func (b *bed) start(s kafkaio.Settings) *testbed.Instance {
	var g tp.Graph
	b.job(&g)
	if s.ID = "job"; s.StateDir == "" {
		s.StateDir = b.TempDir()
	}
	in := b.Start(testbed.Must(g.Plan()), s, zerolog.New(&b.log).Level(zerolog.InfoLevel))
	in.SetLatency(func() time.Duration { return time.Millisecond })
	b.instances = append(b.instances, in)
	return in
}

// runToEnd runs an instance that must exit without an error.
func (b *bed) runToEnd(stateDir string) *testbed.Instance {
	b.Helper()
	in := b.start(kafkaio.Settings{StateDir: stateDir, UntilEnd: true})
	b.exits(in)
	return in
}

// exits waits for an exit with an error that has all the words, or with none if there are none.
func (b *bed) exits(in *testbed.Instance, words ...string) {
	b.Helper()
	err := in.Wait(patience)
	if (err == nil) != (len(words) == 0) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		b.Fatalf("the instance gave %v, want an error with %q", err, words)
	}
}

func (b *bed) stop(in *testbed.Instance) {
	b.Helper()
	in.Stop()
	b.exits(in)
}

// records makes input for the default job, and notes what that should give. Most of it must be shuffled.
func (b *bed) records(n int) (records []*kgo.Record) {
	for range n {
		key, value := fmt.Sprint("k", b.fed%12), fmt.Sprint("v", b.fed)
		records = append(records, &kgo.Record{Topic: "in", Partition: int32(b.fed % partitions), Key: []byte(key), Value: []byte(value)})
		b.want[key] = append(b.want[key], fmt.Sprint(value, "#", len(b.want[key])+1))
		b.fed++
	}
	return records
}

func (b *bed) feed(n int) { b.Write(b.records(n)...) }

// feedDuring keeps input coming while f runs.
func (b *bed) feedDuring(f func()) {
	done := make(chan struct{})
	var feeder sync.WaitGroup
	defer feeder.Wait()
	defer close(done)
	feeder.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
				b.feed(6)
			}
		}
	})
	f()
}

func (b *bed) eventually(what string, holds func() bool) {
	b.Helper()
	for wait := 10 * time.Millisecond; !holds(); wait += wait / 4 {
		if time.Sleep(wait); wait > patience/4 {
			b.Fatalf("it never came true that %s", what)
		}
	}
}

func (b *bed) ready(in *testbed.Instance, tasks int) {
	b.Helper()
	b.eventually(fmt.Sprintf("the instance runs %d or more tasks", tasks), func() bool {
		status := in.Status()
		return status.NotReady == "" && len(status.Tasks) >= tasks
	})
}

// exact waits for the default job's output, and checks that nothing is lost, repeated or reordered.
func (b *bed) exact() {
	b.Helper()
	b.eventually("all output is there", func() bool { return len(b.Read("out")) >= b.fed })
	got := map[string][]string{}
	for _, r := range b.Read("out") {
		got[string(r.Key)] = append(got[string(r.Key)], string(r.Value))
	}
	if !maps.EqualFunc(got, b.want, slices.Equal) {
		b.Fatalf("the output is\n%v, want\n%v", got, b.want)
	}
}

// exactAfterRestore also checks the committed offsets and the changelog, by going on with no disk.
func (b *bed) exactAfterRestore() {
	b.Helper()
	b.exact()
	for _, in := range b.instances {
		in.Stop()
		<-in.Done
		b.Evict("job", in.Status().Instance)
	}
	b.feed(12)
	b.runToEnd("")
	b.exact()
}

func (b *bed) holds(topic string, want ...string) {
	b.Helper()
	var got []string
	for _, r := range b.Read(topic) {
		got = append(got, string(r.Value))
	}
	if !slices.Equal(got, want) {
		b.Fatalf("topic %s holds %.40q, want %.40q", topic, got, want)
	}
}

func input(values ...string) (records []*kgo.Record) {
	for _, v := range values {
		records = append(records, &kgo.Record{Topic: "in", Key: []byte("k"), Value: []byte(v)})
	}
	return records
}
