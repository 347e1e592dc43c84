package remote

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/libp2p/go-yamux/v5"
)

// lingerTime is how long a closed connection waits for its other half to end.
const lingerTime = 10 * time.Second

func sessionConfig(incomingStreams uint32) *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.MaxIncomingStreams = incomingStreams
	config.MaxStreamWindowSize = config.InitialStreamWindowSize
	config.ConnectionWriteTimeout = time.Minute // a busy machine is not a dead one
	config.WriteCoalesceDelay = 0
	return config
}

// transport presents a byte stream as the connection that yamux wants.
type transport struct{ io.ReadWriteCloser }

func (transport) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (transport) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (transport) SetDeadline(time.Time) error      { return nil }
func (transport) SetReadDeadline(time.Time) error  { return nil }
func (transport) SetWriteDeadline(time.Time) error { return nil }

// conn is a stream that carries a TCP connection.
type conn struct {
	*yamux.Stream
	reading  sync.Mutex // a stream allows one reader at a time
	closed   chan struct{}
	once     sync.Once
	released func()
}

func newConn(stream *yamux.Stream, released func()) *conn {
	return &conn{Stream: stream, closed: make(chan struct{}), released: released}
}

func (c *conn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	select {
	case <-c.closed:
		return 0, net.ErrClosed
	default:
		return c.Stream.Read(p)
	}
}

// Close delivers what was written. A reset would drop it, and without one a
// peer that keeps sending would wait for ever, so the reset comes later.
func (c *conn) Close() error {
	c.once.Do(func() {
		close(c.closed)
		_ = c.CloseWrite()
		_ = c.SetReadDeadline(time.Now())
		go c.linger()
	})
	return nil
}

func (c *conn) linger() {
	defer c.released()
	c.reading.Lock()
	_ = c.SetReadDeadline(time.Now().Add(lingerTime))
	c.reading.Unlock()
	if _, err := io.Copy(io.Discard, c.Stream); err != nil {
		_ = c.Reset()
	}
}

// Join copies between two connections until both directions have ended, and
// closes them. The end of one direction is passed on as a half-close.
func Join(a, b net.Conn) {
	var directions sync.WaitGroup
	directions.Go(func() { forward(a, b) })
	forward(b, a)
	directions.Wait()
	a.Close()
	b.Close()
}

func forward(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	to.Close()
}
