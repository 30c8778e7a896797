package testbed

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Moment is just before the broker gets a request, or just after it has answered one.
type Moment struct {
	Key   kmsg.Key
	After bool
}

func (m Moment) String() string {
	if m.After {
		return "after " + m.Key.Name()
	}
	return "before " + m.Key.Name()
}

// A Link is all of one process's connections to the brokers.
type Link struct {
	network *kfake.VirtualNetwork

	mu      sync.Mutex
	conns   []net.Conn
	cut     bool
	latency func() time.Duration
	thawAt  time.Time
	losing  map[kmsg.Key]time.Time
	traps   map[Moment]func() (lose bool)
}

// SetLatency delays each request.
func (l *Link) SetLatency(latency func() time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latency = latency
}

// Cut ends the link for good, so its process can commit nothing more.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	for _, c := range l.conns {
		c.Close()
	}
}

// Freeze holds all requests and replies for a while, as if the process were suspended.
func (l *Link) Freeze(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.thawAt = time.Now().Add(d)
}

// Lose drops every request of one kind, and its connection, for a while.
func (l *Link) Lose(key kmsg.Key, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.losing[key] = time.Now().Add(d)
}

// At calls trap the next time that the moment comes, and loses the request or reply if it says so.
// The channel closes when it has returned.
func (l *Link) At(m Moment, trap func() (lose bool)) <-chan struct{} {
	sprung := make(chan struct{})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.traps[m] = func() bool {
		defer close(sprung)
		return trap()
	}
	return sprung
}

// pass holds a message as long as it must, and reports whether it gets through.
func (l *Link) pass(m Moment) bool {
	l.mu.Lock()
	trap, latency := l.traps[m], l.latency
	lost := !m.After && time.Now().Before(l.losing[m.Key])
	delete(l.traps, m)
	l.mu.Unlock()
	if latency != nil && !m.After {
		time.Sleep(latency())
	}
	if trap != nil && trap() {
		lost = true
	}
	l.mu.Lock()
	frozen := time.Until(l.thawAt)
	l.mu.Unlock()
	time.Sleep(frozen)
	return !lost
}

func (l *Link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	pipe, err := l.network.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		pipe.Close()
		return nil, kgo.ErrClientClosed // which is not tried again, so the dead do not linger
	}
	l.conns = append(l.conns, pipe)
	return &conn{Conn: pipe, link: l}, nil
}

// A conn relies on franz-go's writing each request at once, and reading replies through a buffer.
type conn struct {
	net.Conn
	link *Link

	mu    sync.Mutex
	asked []request
}

type request struct {
	key         kmsg.Key
	correlation []byte
}

func (c *conn) Write(frame []byte) (int, error) {
	r := request{kmsg.Key(binary.BigEndian.Uint16(frame[4:])), slices.Clone(frame[8:12])}
	if !c.link.pass(Moment{Key: r.key}) {
		c.Close()
		return 0, io.EOF
	}
	c.mu.Lock()
	c.asked = append(c.asked, r)
	c.mu.Unlock()
	n, err := c.Conn.Write(frame)
	return n, asHangUp(err)
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	var answered *request
	if len(c.asked) > 0 && n >= 8 && bytes.Equal(p[4:8], c.asked[0].correlation) {
		answered, c.asked = &c.asked[0], c.asked[1:]
	}
	c.mu.Unlock()
	if answered != nil && !c.link.pass(Moment{answered.key, true}) {
		c.Close()
		return 0, io.EOF
	}
	return n, asHangUp(err)
}

// asHangUp makes a closed pipe look like a closed socket.
func asHangUp(err error) error {
	if err == io.ErrClosedPipe { //nolint:errorlint // a pipe returns it bare
		return io.EOF
	}
	return err
}
