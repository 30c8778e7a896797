//go:build unix

package integration

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/braid/braid"
	"github.com/braid/braid/integration/internal/kafkatest"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

// instanceVariable holds a variant as JSON, and makes the test binary an instance of the ledger job.
const instanceVariable = "LEDGER_VARIANT"

// faulty has what the command line cannot say.
type faulty struct {
	Brokers []string
	Dir     string
	// Protocol is the version of the transaction protocol, 1 or 2.
	Protocol int
	Timeout  time.Duration
	// FreezeAfter, if set, names a request. Once the instance is at work, it freezes itself on
	// reading the answer to one, so that a fault meets a known point of a transaction.
	FreezeAfter string
}

func runInstance(spec string) {
	var v variant
	err := json.Unmarshal([]byte(spec), &v)
	if err == nil && v.Faulty == nil {
		braid.Main(v.ID, v.build)
	} else if err == nil {
		err = v.Faulty.run(v)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (f *faulty) run(v variant) error {
	freezer := &freezer{after: f.FreezeAfter}
	options := []kgo.Opt{kgo.WithHooks(freezer), kgo.Dialer(freezer.dial)}
	if f.Protocol == 1 {
		options = append(options, kgo.MaxVersions(kversion.V3_7_0()))
	}
	settings := kafkaio.Settings{Brokers: f.Brokers, ID: v.ID, StateDir: f.Dir, SessionTimeout: f.Timeout, Client: options}
	service, err := newService(v.build, settings, zerolog.New(os.Stderr).Level(zerolog.InfoLevel).With().Timestamp().Logger())
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return service.Run(ctx)
}

func newService(build func(*tp.Graph), settings kafkaio.Settings, log zerolog.Logger) (*kafkaio.Service, error) {
	var g tp.Graph
	build(&g)
	plan, err := g.Plan()
	if err != nil {
		return nil, err
	}
	return kafkaio.New(plan, settings, log)
}

const frozenNotice = "the instance freezes itself"

// betweenCommits, as FreezeAfter, means a fetch that is answered while no transaction is open.
const betweenCommits = "Fetch"

// A freezer stops its own process, once, as SIGSTOP does. For a second after that it loses the
// heartbeats, so that an instance which has lost its tasks tries to commit before it hears so.
type freezer struct {
	after                  string
	commits                atomic.Int32
	committing, done, deaf atomic.Bool
}

func (f *freezer) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key == kmsg.EndTxn.Int16() {
		f.commits.Add(1)
		f.committing.Store(false)
	}
	due := kmsg.NameForKey(key) == f.after && f.commits.Load() >= 10 && (f.after != betweenCommits || !f.committing.Load())
	if err != nil || !due || f.done.Swap(true) {
		return
	}
	thawed := make(chan os.Signal, 1)
	signal.Notify(thawed, syscall.SIGCONT)
	f.deaf.Store(true)
	fmt.Fprintln(os.Stderr, frozenNotice)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-thawed // the signal may take a moment, in which the answer must not be acted on
	}
	time.AfterFunc(time.Second, func() { f.deaf.Store(false) })
}

func (f *freezer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, f}, nil
}

type watchedConn struct {
	net.Conn
	*freezer
}

// Write gets one whole request, whose key follows its length.
func (c watchedConn) Write(request []byte) (int, error) {
	key := kmsg.Key(binary.BigEndian.Uint16(request[4:]))
	if key == kmsg.Heartbeat && c.deaf.Load() {
		return 0, io.ErrUnexpectedEOF
	}
	if slices.Contains([]kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit}, key) {
		c.committing.Store(true)
	}
	return c.Conn.Write(request)
}

// spawn starts an instance on the ledger's current disk. If it is to freeze, spawn waits for that.
func (l *ledger) spawn(f faulty) *kafkatest.Process {
	l.t.Helper()
	f.Brokers, f.Dir = l.kafka.Brokers, l.dir
	l.edit(variant{Faulty: &f})
	p := kafkatest.Spawn(l.t, l.env, l.program)
	kafkatest.Eventually(l.t, func() error {
		if f.FreezeAfter != "" && !strings.Contains(p.String(), frozenNotice) {
			return errors.New("the instance has not frozen")
		}
		return nil
	})
	return p
}
