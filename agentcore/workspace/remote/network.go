package remote

import (
	"context"
	"net"
)

// maxAccepted bounds the open connections of one listener, and with them the
// memory and the descriptors that a workspace can make the client hold.
const maxAccepted = 256

// Dial implements workspace.Workspace.
func (c *Client) Dial(ctx context.Context, port int) (net.Conn, error) {
	stream, _, _, err := c.open(ctx, request{Op: opDial, Port: port}, nil, 0)
	if err != nil {
		return nil, err
	}
	return newConn(stream, func() {}), nil
}

// Listen receives the connections that programs in the workspace make to a
// port. The served workspace must be an Accepter for that port.
func (c *Client) Listen(port int) net.Listener {
	ctx, cancel := context.WithCancel(context.Background())
	return &listener{client: c, port: port, ctx: ctx, cancel: cancel, slots: make(chan struct{}, maxAccepted)}
}

type listener struct {
	client *Client
	port   int
	ctx    context.Context
	cancel context.CancelFunc
	slots  chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
	release := func() { <-l.slots }
	stream, _, _, err := l.client.open(l.ctx, request{Op: opAccept, Port: l.port}, nil, 0)
	if err == nil {
		return newConn(stream, release), nil
	}
	release()
	if l.ctx.Err() != nil || l.client.session.IsClosed() {
		return nil, net.ErrClosed
	}
	return nil, err
}

func (l *listener) Close() error {
	l.cancel()
	return nil
}

func (l *listener) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port}
}
