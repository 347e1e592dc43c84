package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// connect answers CONNECT. A host that is open to the client gets a tunnel.
// For any other the proxy plays the server, and judges each request.
func (p *Proxy) connect(ctx context.Context, w http.ResponseWriter, r *http.Request, rights Rights) {
	t, err := parseTarget(r.Host, "443")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var server net.Conn
	if access := p.openAccess(t, rights); access.open && !p.hasCredential(t) {
		// A private address may still turn out to be one of the machine's registries.
		server, err = p.network.dial(r.Context(), t, access.private)
		if err == nil {
			defer server.Close()
			p.noteUse(t, rights)
		} else if !errors.Is(err, errPrivate) {
			p.fail(w, t, err)
			return
		}
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	client := &bufferedConn{conn, buffered.Reader}
	if server != nil {
		splice(ctx, client, server)
	} else {
		p.intercept(ctx, client, t, rights)
	}
}

// splice copies both ways. Once the server is done, so is the tunnel.
func splice(ctx context.Context, client, server net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(server, client)
		if half, ok := server.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
		_ = server.SetReadDeadline(time.Now().Add(answerTimeout))
	})
	_, _ = io.Copy(client, server)
	client.Close()
	server.Close()
	sending.Wait()
}

func (p *Proxy) intercept(ctx context.Context, client *bufferedConn, t target, rights Rights) {
	const tlsHandshake = 0x16
	_ = client.SetReadDeadline(time.Now().Add(connectTimeout))
	first, err := client.reader.Peek(1)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	scheme, conn := "http", net.Conn(&notifyingConn{client, cancel})
	if first[0] == tlsHandshake {
		issue := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.authority.issue(t.host) }
		config := &tls.Config{GetCertificate: issue, NextProtos: []string{"h2", "http/1.1"}}
		scheme, conn = "https", tls.Server(conn, config)
	} else if first[0] < 'A' || first[0] > 'Z' {
		p.note(notAllowed(t, "it is not open to protocols other than HTTP"))
		return
	}
	listener := &singleListener{Conn: conn, done: ctx.Done()}
	_ = serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A shared front end would route by this header, to anybody's server.
		if named, err := parseTarget(r.Host, t.port); err != nil || named != t {
			p.fail(w, t, notAllowed(t, "the request's Host header names another host"))
			return
		}
		r.URL.Scheme, r.URL.Host = scheme, t.String()
		p.forward(w, r, rights)
	}))
}

// dialThrough opens a tunnel through the machine's own proxy.
func (n *network) dialThrough(ctx context.Context, upstream *url.URL, t target) (net.Conn, error) {
	via, err := targetOf(upstream)
	if err != nil {
		return nil, errors.New("the machine's proxy is not an http or https URL")
	}
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", via.String())
	if err != nil {
		return nil, err
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.host, RootCAs: n.roots()})
	}
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: t.String()},
		Host:   t.String(),
		Header: http.Header{},
	}
	if upstream.User != nil {
		password, _ := upstream.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(upstream.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	tunnel := &bufferedConn{conn, bufio.NewReader(conn)}
	if err := tunnel.ask(request); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the machine's proxy: %w", err)
	}
	return tunnel, nil
}

// bufferedConn keeps the bytes that were read ahead of a tunnel's start.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c *bufferedConn) ask(connect *http.Request) error {
	_ = c.SetDeadline(time.Now().Add(connectTimeout))
	if err := connect.Write(c); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, connect) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return c.SetDeadline(time.Time{})
}

// notifyingConn calls closed when it is closed.
type notifyingConn struct {
	net.Conn
	closed func()
}

func (c *notifyingConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// singleListener accepts one connection, then waits for done.
type singleListener struct {
	net.Conn
	done <-chan struct{}
	once sync.Once
}

func (l *singleListener) Accept() (conn net.Conn, err error) {
	l.once.Do(func() { conn = l.Conn })
	if conn != nil {
		return conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *singleListener) Addr() net.Addr { return l.LocalAddr() }
