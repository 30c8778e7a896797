// Package settings defines, once, where and how a job runs. A setting comes from its flag, else
// from its BRAID_ variable, else from the job file, else from a client.properties file.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/braid/braid/kafkaio"
)

// Flags are the settings, as kong parses them. A zero value means the default.
type Flags struct {
	Brokers        []string      `placeholder:"HOST:PORT" help:"Kafka's bootstrap brokers."`
	ID             string        `placeholder:"NAME" help:"The consumer group, and the prefix of the job's own topics. Default: the job's name."`
	StateDir       string        `placeholder:"DIR" help:"This instance's own directory. Default: braid/ID in your cache directory."`
	From           Start         `placeholder:"earliest|latest|TIME" help:"Where a new job starts. A time looks like 2027-01-31T08:00:00Z. Default: earliest."`
	SchemaRegistry string        `placeholder:"URL" help:"The schema registry, for framed Avro, Protobuf and JSON."`
	ConnectTimeout time.Duration `placeholder:"DURATION" help:"How long to try to reach a broker at the start. Default: 15s."`
	LogLevel       string        `placeholder:"LEVEL" enum:"debug,info,warn,error" default:"info" help:"One of debug, info, warn and error. Default: info."`
	LogFormat      string        `placeholder:"FORMAT" enum:"auto,json,text" default:"auto" help:"Either json or text. Default: text on a terminal, else json."`

	Running  `group:"Running"`
	Security `group:"Security"`
}

// Running has the settings that matter only while records are processed.
type Running struct {
	UntilEnd        bool          `help:"Process what the inputs hold now, commit and exit."`
	Drain           bool          `help:"With --until-end, also fire all timers and windows. This ends the job for good."`
	HTTP            string        `placeholder:"HOST:PORT" help:"Serve the live page, /metrics, /healthz and /readyz here."`
	Instance        string        `placeholder:"NAME" help:"A stable name, with which this instance keeps its tasks while it restarts."`
	Tasks           int           `placeholder:"N" help:"The number of tasks, fixed once there is state. Default: the largest input's partitions."`
	Abandon         []string      `placeholder:"STEP[/STATE]" help:"Go on without this stored state, which the job no longer declares."`
	Memory          Size          `placeholder:"SIZE" help:"State to keep in memory. Default: 128MiB, or a quarter of the container's limit if that is less."`
	Compression     string        `placeholder:"CODEC" help:"One of none, gzip, snappy, lz4 and zstd. Default: snappy."`
	MaxRequestBytes Size          `placeholder:"SIZE" help:"The largest produce request. Default: 8MiB."`
	MaxFailureRate  float64       `placeholder:"SHARE" help:"Stop when over this share of a source's records fail; 1 never stops. Default: 0.9."`
	SessionTimeout  time.Duration `placeholder:"DURATION" help:"How long a silent instance keeps its tasks. Default: 10s."`
	CPUProfile      string        `placeholder:"FILE" hidden:"" help:"Write a CPU profile, which is complete once the job has stopped."`
}

// Resolved is what the flags come to once the files that they name have been read.
type Resolved struct {
	kafkaio.Settings
	// SchemaRegistry is a URL that may hold a password.
	SchemaRegistry string
}

// Resolve reads the certificates, secrets and client.properties that the flags name.
func (f Flags) Resolve() (Resolved, error) {
	p, err := readProperties(f.ClientProperties)
	if err != nil {
		return Resolved{}, err
	}
	if len(f.Brokers) == 0 {
		f.Brokers = strings.Split(p["bootstrap.servers"], ",")
	}
	brokers, brokersErr := cleanBrokers(f.Brokers)
	client, clientErr := f.clientOptions(p)
	registry, registryErr := registryURL(f.SchemaRegistry, p)
	return Resolved{SchemaRegistry: registry, Settings: kafkaio.Settings{
		Brokers: brokers, ID: f.ID, StateDir: f.StateDir, Instance: f.Instance, Tasks: f.Tasks, From: kafkaio.Start(f.From),
		UntilEnd: f.UntilEnd, Drain: f.Drain, Memory: int(f.Memory), Compression: cmp.Or(f.Compression, p["compression.type"]),
		MaxRequestBytes: int(f.MaxRequestBytes), MaxFailureRate: f.MaxFailureRate,
		SessionTimeout: f.SessionTimeout, ConnectTimeout: f.ConnectTimeout, Abandon: f.Abandon, Client: client,
	}}, errors.Join(brokersErr, clientErr, registryErr)
}

// cleanBrokers drops the spaces and listener names, as in SASL_SSL://host:9093, that Java accepts.
func cleanBrokers(list []string) ([]string, error) {
	var brokers []string
	for _, broker := range list {
		if _, address, found := strings.Cut(broker, "://"); found {
			broker = address
		}
		if broker = strings.TrimSpace(broker); broker == "" {
			continue
		}
		if strings.Contains(broker, "@") {
			return nil, errors.New("a broker is HOST:PORT, with no user or password: see --sasl")
		}
		if _, port, err := net.SplitHostPort(broker); err == nil {
			if _, err := strconv.ParseUint(port, 10, 16); err != nil {
				return nil, fmt.Errorf("the broker %q is not HOST:PORT; separate several with commas", broker)
			}
		}
		brokers = append(brokers, broker)
	}
	return brokers, nil
}

func registryURL(address string, p properties) (string, error) {
	first, _, _ := strings.Cut(p["schema.registry.url"], ",")
	if address = cmp.Or(address, first); address == "" {
		return "", nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" { // err would quote the password
		return "", errors.New("the schema registry must be a URL such as https://HOST:PORT, with any password percent-encoded")
	}
	if user, password, ok := strings.Cut(p.first("basic.auth.user.info", "schema.registry.basic.auth.user.info"), ":"); ok && u.User == nil {
		u.User = url.UserPassword(user, password)
	}
	return u.String(), nil
}

// A Size is a number of bytes, written like 512MiB or 2GB.
type Size int

// UnmarshalText parses a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > math.MaxInt {
		return fmt.Errorf("%q is not a size such as 512MiB", text)
	}
	*s = Size(n)
	return nil
}

// A Start is earliest, latest, or a time.
type Start kafkaio.Start

// UnmarshalText parses a start. A time needs its zone, since instances may be in different ones.
func (s *Start) UnmarshalText(text []byte) error {
	word := string(text)
	if word == "earliest" || word == "latest" {
		*s = Start{Latest: word == "latest"}
		return nil
	}
	at, err := time.Parse(time.RFC3339, strings.Replace(word, " ", "T", 1))
	if err != nil {
		return fmt.Errorf("%q is not earliest, latest, or a time with its zone such as 2027-01-31T08:00:00Z", word)
	}
	*s = Start{Time: at}
	return nil
}

// String says where in the inputs the start is.
func (s Start) String() string {
	switch {
	case s.Latest:
		return "the latest offsets"
	case s.Time.IsZero():
		return "the earliest offsets"
	}
	return s.Time.Format(time.RFC3339Nano)
}
