package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/remote"
)

// wiring is how a sandbox's tools find the proxy.
type wiring struct {
	env []string
	// registries are those on the host's loopback, by port. Tools ask no proxy
	// for a loopback address, so the same port inside leads to the proxy.
	registries map[int]string
}

var loopbackURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:localhost|127\.0\.0\.1):(\d{1,5})\b`)
})

func newWiring(provision egress.Provision, registryAuth []string) wiring {
	settings := slices.Clone(provision.Env)
	for _, content := range provision.Files {
		if bytes.Contains(content, []byte("://")) {
			settings = append(settings, string(content))
		}
	}
	for _, entry := range registryAuth {
		url, _, _ := strings.Cut(entry, "=")
		settings = append(settings, "://"+url)
	}
	w := wiring{env: provision.Env, registries: map[int]string{}}
	for _, setting := range settings {
		for _, rest := range strings.Split(setting, "://")[1:] {
			if match := loopbackURL().FindStringSubmatch(rest); match != nil {
				if port, _ := strconv.Atoi(match[1]); port > 0 && port <= 65535 && port != proxyPort {
					w.registries[port] = match[0]
				}
			}
		}
	}
	return w
}

// ports lists the ports inside whose connections come to the bot.
func (w wiring) ports(forwarded []int) []int {
	ports := append([]int{proxyPort}, forwarded...)
	for port := range w.registries {
		ports = append(ports, port)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// servePorts answers those connections until the sandbox closes.
func (s *shared) servePorts(b *box, client *remote.Client, trusted bool) {
	for _, port := range s.wiring.ports(s.config.ForwardPorts) {
		listener := client.Listen(port)
		if address, ok := s.wiring.registries[port]; ok {
			b.onClose(s.serveProxy(tunnelListener{listener, address}, trusted))
		} else if port == proxyPort {
			b.onClose(s.serveProxy(listener, trusted))
		} else {
			b.onClose(serveUntilStopped(listener, func() { forwardPort(listener, port) }))
		}
	}
}

func (s *shared) serveProxy(listener net.Listener, trusted bool) (stop func() error) {
	rights := egress.Restricted
	if trusted {
		rights = egress.Setup
	}
	return serveUntilStopped(listener, func() {
		_ = s.proxy.Serve(listener, rights) // it fails only with its sandbox
	})
}

// serveUntilStopped returns a function that closes the listener and waits for serve.
func serveUntilStopped(listener net.Listener, serve func()) (stop func() error) {
	var serving sync.WaitGroup
	serving.Go(serve)
	return func() error {
		listener.Close()
		serving.Wait()
		return nil
	}
}

// forwardPort ends its connections when the listener closes.
func forwardPort(listener net.Listener, port int) {
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		connections.Go(func() { forward(ctx, inside, port) })
	}
}

func forward(ctx context.Context, inside net.Conn, port int) {
	dialer := net.Dialer{Timeout: 10 * time.Second}
	outside, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort("localhost", strconv.Itoa(port)))
	if err != nil {
		inside.Close()
		return
	}
	stop := context.AfterFunc(ctx, func() {
		inside.Close()
		outside.Close()
	})
	defer stop()
	remote.Join(inside, outside)
}

// tunnelListener makes each client seem to have asked a proxy for a tunnel to address.
type tunnelListener struct {
	net.Listener
	address string
}

func (l tunnelListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	request := fmt.Sprintf("CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", l.address)
	return &tunnelConn{Conn: conn, input: io.MultiReader(strings.NewReader(request), conn)}, nil
}

type tunnelConn struct {
	net.Conn
	input    io.Reader
	answered bool
}

func (c *tunnelConn) Read(p []byte) (int, error) { return c.input.Read(p) }

// Write keeps back the proxy's consent, which the client did not ask for.
func (c *tunnelConn) Write(p []byte) (int, error) {
	first := !c.answered
	c.answered = true
	if first && bytes.HasPrefix(p, []byte("HTTP/1.1 200")) {
		return len(p), nil
	}
	return c.Conn.Write(p)
}
