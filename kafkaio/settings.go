package kafkaio

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/topology"
)

// Settings say where and how a job runs. Only Brokers and ID are required.
type Settings struct {
	Brokers []string
	// ID is the consumer group, and the prefix of the job's own topics and transactional ids.
	ID string
	// StateDir is this instance's own. The default is braid/ID in the user's cache directory.
	StateDir string
	// Instance names an instance that will be back, so it keeps its tasks while it restarts.
	Instance string
	// Tasks is by default the partition count of the largest input. It is fixed once there is state.
	Tasks int
	// From is where a new job starts.
	From Start
	// UntilEnd stops the job once it has processed what its inputs held at the start.
	// Drain then fires all timers and windows, which ends the job for good.
	UntilEnd, Drain bool
	// Abandon names stored state, as STEP or STEP/STATE, that the job no longer has and may go without.
	Abandon []string
	// Memory is the bytes of memory for state: its cache and its store's. The default is DefaultMemory.
	Memory int
	// Compression is none, gzip, snappy, lz4 or zstd. The default is snappy.
	Compression string
	// MaxRequestBytes bounds a produce request, though one batch is always sent. The default is 8 MiB.
	MaxRequestBytes int
	// MaxFailureRate stops the job when more than this share of at least 1,000 records from one
	// source become dead letters. The default is 0.9, and 1 never stops it.
	MaxFailureRate float64
	// SessionTimeout is how long a silent instance keeps its tasks, and how long a transaction
	// may last. The default is 10 seconds.
	SessionTimeout time.Duration
	// ConnectTimeout is how long a job that is starting tries to reach a broker. The default is
	// 15 seconds. Once it has reached one, it never gives up.
	ConnectTimeout time.Duration
	// Client has further options for franz-go, such as TLS and SASL.
	Client []kgo.Opt
}

// DefaultMemory is the default of [Settings.Memory].
const DefaultMemory = 128 << 20

// A Start is a place in the input topics. Its zero value is the earliest offsets.
type Start struct {
	Latest bool
	// Time, if set, picks the first record at or after it.
	Time time.Time
}

var compressions = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// complete checks the settings and fills in the defaults.
func (s Settings) complete() (Settings, error) {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	s.Memory = cmp.Or(s.Memory, DefaultMemory)
	s.Compression = cmp.Or(s.Compression, "snappy")
	s.MaxRequestBytes = cmp.Or(s.MaxRequestBytes, 8<<20)
	s.MaxFailureRate = cmp.Or(s.MaxFailureRate, 0.9)
	s.SessionTimeout = cmp.Or(s.SessionTimeout, 10*time.Second)
	s.ConnectTimeout = cmp.Or(s.ConnectTimeout, 15*time.Second)
	if s.StateDir == "" {
		cache, err := os.UserCacheDir()
		require(err == nil, "name a state directory with --state-dir: %w", err)
		s.StateDir = filepath.Join(cache, "braid", s.ID)
	}
	_, known := compressions[s.Compression]
	require(len(s.Brokers) > 0, "name a broker with --brokers HOST:PORT")
	require(topology.CheckTopicName(s.ID) == nil, "the id %q must be letters, digits, dots, underscores and hyphens", s.ID)
	require(s.Instance == "" || topology.CheckTopicName(s.Instance) == nil,
		"the instance name %q must be letters, digits, dots, underscores and hyphens", s.Instance)
	require(s.UntilEnd || !s.Drain, "--drain needs --until-end")
	require(known, "compression must be none, gzip, snappy, lz4 or zstd, not %q", s.Compression)
	require(s.Tasks >= 0 && s.Memory > 0 && s.MaxRequestBytes > 0 && s.SessionTimeout > 0 && s.ConnectTimeout > 0,
		"tasks, memory, request size and timeouts must not be negative")
	require(s.MaxFailureRate > 0 && s.MaxFailureRate <= 1, "the failure rate must be above 0 and at most 1")
	return s, errors.Join(problems...)
}
