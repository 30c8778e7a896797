//go:build unix

package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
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
	options := []kgo.Opt{kgo.WithHooks(&freezer{after: f.FreezeAfter})}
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

// A freezer stops its own process, once, as SIGSTOP does.
type freezer struct {
	after   string
	commits atomic.Int32
	done    atomic.Bool
}

func (f *freezer) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key == kmsg.EndTxn.Int16() {
		f.commits.Add(1)
	}
	if err != nil || kmsg.NameForKey(key) != f.after || f.commits.Load() < 10 || f.done.Swap(true) {
		return
	}
	thawed := make(chan os.Signal, 1)
	signal.Notify(thawed, syscall.SIGCONT)
	fmt.Fprintln(os.Stderr, frozenNotice)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-thawed // the signal may take a moment, in which the answer must not be acted on
	}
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
