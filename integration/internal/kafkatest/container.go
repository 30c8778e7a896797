package kafkatest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	ports "github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tcexec "github.com/testcontainers/testcontainers-go/exec"
	"github.com/testcontainers/testcontainers-go/network"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A Spec describes a cluster of Apache Kafka.
type Spec struct {
	Nodes int
	// Protocols, such as SSL, each get a listener beside the plain one.
	Protocols []string
	// Properties are further lines of server.properties.
	Properties []string
}

// A Node is one broker in a container. Its addresses and data survive a restart.
type Node struct {
	ID int32
	// Addresses are by security protocol.
	Addresses map[string]string

	container *testcontainers.DockerContainer
}

// Start gives the test a cluster of its own, to secure or to harm. It needs Docker.
func Start(t *testing.T, spec Spec) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("-short starts no further clusters")
	}
	Need(t, "Docker", docker())
	c, stop, err := startContainers(t.Context(), spec)
	t.Cleanup(func() { Must(t, stop()) })
	Must(t, err)
	return c
}

// docker returns why no engine answers, or nil.
var docker = sync.OnceValue(func() (err error) {
	defer func() {
		if cause := recover(); cause != nil { // testcontainers panics when it finds no socket
			err = fmt.Errorf("%v", cause)
		}
	}()
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return err
	}
	return provider.Health(context.Background())
})

// startContainers returns a function that removes what it made, also when it fails.
func startContainers(ctx context.Context, spec Spec) (*Cluster, func() error, error) {
	c := &Cluster{}
	peers, err := network.New(ctx)
	if err != nil {
		return nil, func() error { return nil }, err
	}
	stop := func() (err error) {
		for _, n := range c.Nodes {
			err = errors.Join(err, testcontainers.TerminateContainer(n.container, testcontainers.StopTimeout(0)))
		}
		return errors.Join(err, peers.Remove(context.Background()))
	}
	for id := range int32(spec.Nodes) {
		n := &Node{ID: id, Addresses: map[string]string{}}
		c.Nodes = append(c.Nodes, n)
		if err := n.run(ctx, spec, peers); err != nil {
			return nil, stop, err
		}
		c.Brokers = append(c.Brokers, n.Addresses["PLAINTEXT"])
	}
	for _, n := range c.Nodes { // only now, as none is ready before a quorum forms
		if err := n.await(ctx, spec.Nodes); err != nil {
			return nil, stop, err
		}
	}
	return c, stop, nil
}

// launch needs only what every Kafka image has: sh, java and the jars.
const launch = `kafka() { exec java -Xmx768m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '/opt/kafka/libs/*' "$@"; }
(kafka kafka.tools.StorageTool format --ignore-formatted -t YnJhaWQtdGVzdHMtMDAwMQ -c /tmp/server.properties) &&
kafka kafka.Kafka /tmp/server.properties`

func (n *Node) run(ctx context.Context, spec Spec, peers *testcontainers.DockerNetwork) error {
	alias := fmt.Sprintf("kafka-%d", n.ID)
	listeners := []string{"CONTROLLER://:9090", "PEER://:9091"}
	advertised := []string{"CONTROLLER://" + alias + ":9090", "PEER://" + alias + ":9091"}
	bindings, exposed := ports.PortMap{}, []string{}
	for i, protocol := range append([]string{"PLAINTEXT"}, spec.Protocols...) {
		// We pick the host's port, as the broker must advertise it and Docker's pick changes at a restart.
		address, err := FreeAddress()
		if err != nil {
			return err
		}
		port := strconv.Itoa(9092 + i)
		n.Addresses[protocol] = address.String()
		listeners = append(listeners, protocol+"://:"+port)
		advertised = append(advertised, protocol+"://"+address.String())
		exposed = append(exposed, port+"/tcp")
		bindings[ports.MustParsePort(port+"/tcp")] = []ports.PortBinding{{HostIP: address.Addr(), HostPort: strconv.Itoa(int(address.Port()))}}
	}
	properties := append(spec.properties(), fmt.Sprintf("node.id=%d", n.ID),
		"listeners="+strings.Join(listeners, ","), "advertised.listeners="+strings.Join(advertised, ","))

	var err error
	n.container, err = testcontainers.Run(ctx, cmp.Or(os.Getenv("BRAID_KAFKA_IMAGE"), "apache/kafka"),
		network.WithNetwork([]string{alias}, peers),
		testcontainers.WithEntrypoint("sh", "-c"), testcontainers.WithCmd(launch),
		testcontainers.WithExposedPorts(exposed...),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) { host.PortBindings = bindings }),
		testcontainers.WithFiles(testcontainers.ContainerFile{
			Reader: strings.NewReader(strings.Join(properties, "\n")), ContainerFilePath: "/tmp/server.properties", FileMode: 0o644,
		}))
	return err
}

func (s Spec) properties() []string {
	var voters []string
	for id := range s.Nodes {
		voters = append(voters, fmt.Sprintf("%d@kafka-%[1]d:9090", id))
	}
	replicas, inSync := strconv.Itoa(s.Nodes), strconv.Itoa(s.Nodes/2+1)
	return append([]string{
		"process.roles=broker,controller", "log.dirs=/tmp/kafka", "controller.quorum.voters=" + strings.Join(voters, ","),
		"controller.listener.names=CONTROLLER", "inter.broker.listener.name=PEER",
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT,PEER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
		"auto.create.topics.enable=false", "default.replication.factor=" + replicas, "min.insync.replicas=" + inSync,
		"offsets.topic.replication.factor=" + replicas, "offsets.topic.num.partitions=3",
		"transaction.state.log.replication.factor=" + replicas, "transaction.state.log.min.isr=" + inSync,
		"transaction.state.log.num.partitions=3", "log.cleaner.dedupe.buffer.size=8388608",
		// Short timeouts keep the fault tests short.
		"group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=1000", "log.segment.delete.delay.ms=0",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms=500",
		"broker.heartbeat.interval.ms=500", "broker.session.timeout.ms=5000",
	}, s.Properties...)
}

// await returns once the node serves clients and knows of so many brokers. The port alone proves
// nothing, as Docker accepts connections before Kafka is up.
func (n *Node) await(ctx context.Context, brokers int) error {
	err := retry(ctx, func() error {
		cl, err := kgo.NewClient(kgo.SeedBrokers(n.Addresses["PLAINTEXT"]))
		if err != nil {
			return err
		}
		defer cl.Close()
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		known, err := kadm.NewClient(cl).ListBrokers(ctx)
		if err == nil && len(known) < brokers {
			return fmt.Errorf("it knows %d of %d brokers", len(known), brokers)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("broker %d did not start: %w\n%s", n.ID, err, n.logs())
	}
	return nil
}

func (n *Node) logs() string {
	logs, err := n.container.Logs(context.Background())
	if err != nil {
		return err.Error()
	}
	defer logs.Close()
	text, _ := io.ReadAll(logs) // whatever can be read helps
	return tail(string(text))
}

// Kill ends the broker with no chance to shut down.
func (n *Node) Kill(t *testing.T) {
	t.Helper()
	Must(t, n.container.Stop(t.Context(), new(time.Duration(0))))
}

// Restart starts a killed broker and waits for it.
func (n *Node) Restart(t *testing.T) {
	t.Helper()
	Must(t, n.container.Start(t.Context()))
	Must(t, n.await(t.Context(), 1))
}

// Pause freezes the broker, whose connections stay open, until the returned function is called.
func (n *Node) Pause(t *testing.T) (resume func()) {
	t.Helper()
	engine, err := testcontainers.NewDockerClientWithOpts(t.Context())
	Must(t, err)
	_, err = engine.ContainerPause(t.Context(), n.container.ID, client.ContainerPauseOptions{})
	Must(t, err)
	resume = sync.OnceFunc(func() {
		_, err := engine.ContainerUnpause(context.Background(), n.container.ID, client.ContainerUnpauseOptions{})
		Must(t, err, engine.Close())
	})
	t.Cleanup(resume)
	return resume
}

// FreeAddress returns a local address on which nothing listens.
func FreeAddress() (netip.AddrPort, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return netip.AddrPort{}, err
	}
	defer listener.Close()
	return netip.ParseAddrPort(listener.Addr().String())
}

// Consume returns the first committed values of the matching topics, as Java's own consumer reads them.
func (n *Node) Consume(t *testing.T, pattern string, count int) []string {
	t.Helper()
	code, out, err := n.container.Exec(patient(t), []string{"sh", "-c", `java -XX:TieredStopAtLevel=1 -cp '/opt/kafka/libs/*' "$@" 2>/dev/null`, "sh",
		"org.apache.kafka.tools.consumer.ConsoleConsumer", "--bootstrap-server", "localhost:9091", "--include", pattern,
		"--from-beginning", "--isolation-level", "read_committed", "--max-messages", strconv.Itoa(count), "--timeout-ms", "60000",
	}, tcexec.Multiplexed())
	Must(t, err)
	text, err := io.ReadAll(out)
	if err != nil || code != 0 {
		t.Fatalf("Java's consumer exited with %d (%v):\n%s", code, err, tail(string(text)))
	}
	return lines(string(text))
}
