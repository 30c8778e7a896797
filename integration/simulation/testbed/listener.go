package testbed

import (
	"net"
	"time"
)

// Linger is how long a broker takes to notice that a client has hung up. If it noticed during a join,
// kfake would never time that member out, as Kafka does.
const Linger = 40 * time.Second

type (
	listener      struct{ net.Listener }
	lingeringConn struct{ net.Conn }
)

func (c *Cluster) listen(network, address string) (net.Listener, error) {
	l, err := c.network.Listen(network, address)
	return listener{l}, err
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return lingeringConn{c}, err
}

func (c lingeringConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		time.Sleep(Linger)
	}
	return n, err
}
