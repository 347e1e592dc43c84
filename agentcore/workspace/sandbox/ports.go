package sandbox

import (
	"bytes"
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
func (s *shared) servePorts(b *box, client *remote.Client, trusted bool) error {
	w, err := s.provisioned()
	for _, port := range w.ports(s.config.ForwardPorts) {
		listener := client.Listen(port)
		b.onClose(listener.Close)
		if address, ok := w.registries[port]; ok {
			s.serveProxy(tunnelListener{listener, address}, trusted)
		} else if port == proxyPort {
			s.serveProxy(listener, trusted)
		} else {
			go forwardPort(listener, port)
		}
	}
	return err
}

func (s *shared) serveProxy(listener net.Listener, trusted bool) {
	rights := egress.Restricted
	if trusted {
		rights = egress.Setup
	}
	go func() { _ = s.proxy.Serve(listener, rights) }() // it fails only with its sandbox
}

func forwardPort(listener net.Listener, port int) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			outside, err := net.DialTimeout("tcp", net.JoinHostPort("localhost", strconv.Itoa(port)), 10*time.Second)
			if err != nil {
				inside.Close()
				return
			}
			remote.Join(inside, outside)
		}()
	}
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
	if c.answered = true; first && bytes.HasPrefix(p, []byte("HTTP/1.1 200")) {
		return len(p), nil
	}
	return c.Conn.Write(p)
}
