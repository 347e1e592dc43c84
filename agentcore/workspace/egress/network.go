package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

var errPrivate = errors.New("its address is private")

// network makes the proxy's own connections, directly or through the machine's proxy.
type network struct {
	resolver Resolver
	isPublic func(netip.Addr) bool
	upstream func(*url.URL) (*url.URL, error)
	roots    func() *x509.CertPool
	// Each transport has its own pool, so no connection is reused under other rules.
	public, private, proxied func() *http.Transport
	mu                       sync.Mutex
	built                    []*http.Transport
}

func newNetwork(m *machine, resolver Resolver) *network {
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	own := sync.OnceValue(ownAddresses)
	n := &network{
		resolver: resolver,
		isPublic: func(addr netip.Addr) bool { return isPublic(addr) && !slices.Contains(own(), addr.Unmap()) },
		upstream: (&httpproxy.Config{
			HTTPProxy:  m.variable("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"),
			HTTPSProxy: m.variable("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
			NoProxy:    m.variable("no_proxy", "NO_PROXY"),
		}).ProxyFunc(),
		roots: sync.OnceValue(func() *x509.CertPool {
			pool := x509.NewCertPool()
			pool.AppendCertsFromPEM(m.roots)
			return pool
		}),
	}
	direct := func(private bool) func() *http.Transport {
		return n.lazily(&http.Transport{DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			t, err := parseTarget(address, "")
			if err != nil {
				return nil, err
			}
			return n.dialDirect(ctx, t, private)
		}})
	}
	n.public, n.private = direct(false), direct(true)
	n.proxied = n.lazily(&http.Transport{
		DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		Proxy:       func(r *http.Request) (*url.URL, error) { return n.upstream(r.URL) },
	})
	return n
}

// ownAddresses are the machine's: its services listen there as on loopback.
func ownAddresses() (addrs []netip.Addr) {
	interfaces, _ := net.InterfaceAddrs() // where this fails, the other rules still hold
	for _, a := range interfaces {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			addrs = append(addrs, prefix.Addr())
		}
	}
	return addrs
}

// lazily finishes t on first use, because parsing the trusted CAs takes milliseconds.
func (n *network) lazily(t *http.Transport) func() *http.Transport {
	return sync.OnceValue(func() *http.Transport {
		t.TLSClientConfig = &tls.Config{RootCAs: n.roots()}
		t.ForceAttemptHTTP2, t.DisableCompression, t.MaxIdleConnsPerHost = true, true, 32
		t.TLSHandshakeTimeout = connectTimeout
		t.ResponseHeaderTimeout = answerTimeout
		t.IdleConnTimeout = connectTimeout
		n.mu.Lock()
		defer n.mu.Unlock()
		n.built = append(n.built, t)
		return t
	})
}

func (n *network) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, t := range n.built {
		t.CloseIdleConnections()
	}
}

// resolve returns t's addresses. Unless private is set, all of them are public.
func (n *network) resolve(ctx context.Context, t target, private bool) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	literal, err := netip.ParseAddr(t.host)
	addrs := []netip.Addr{literal}
	if err != nil {
		addrs, err = n.resolver.LookupNetIP(ctx, "ip", t.host)
		if err != nil {
			return nil, err
		}
	}
	if !private && slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !n.isPublic(a) }) {
		return nil, errPrivate
	}
	return addrs, nil
}

// dialDirect dials the very addresses that it checked: a second look-up could give others.
func (n *network) dialDirect(ctx context.Context, t target, private bool) (net.Conn, error) {
	addrs, err := n.resolve(ctx, t, private)
	if err != nil {
		return nil, err
	}
	err = fmt.Errorf("%s has no address", t.host)
	dialer := net.Dialer{Timeout: max(connectTimeout/time.Duration(max(1, len(addrs))), 2*time.Second)}
	for _, addr := range addrs {
		var conn net.Conn
		conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(addr.Unmap().String(), t.port))
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// upstreamFor returns the machine's proxy for t, or nil. Behind one, public names often
// do not resolve here, and are then left to it; local names are not.
func (n *network) upstreamFor(ctx context.Context, scheme string, t target, private bool) (*url.URL, error) {
	upstream, err := n.upstream(&url.URL{Scheme: scheme, Host: t.String()})
	if upstream == nil || private {
		return upstream, err
	}
	_, err = n.resolve(ctx, t, false)
	ending := t.host[strings.LastIndex(t.host, ".")+1:]
	localEndings := []string{"internal", "local", "localhost", "localdomain", "arpa"}
	local := ending == t.host || slices.Contains(localEndings, ending)
	if errors.Is(err, errPrivate) || err != nil && local {
		return nil, errPrivate
	}
	return upstream, nil
}

func (n *network) roundTrip(r *http.Request, private bool) (*http.Response, error) {
	t, err := targetOf(r.URL)
	if err != nil {
		return nil, err
	}
	switch upstream, err := n.upstreamFor(r.Context(), r.URL.Scheme, t, private); {
	case err != nil:
		return nil, err
	case upstream != nil:
		return n.proxied().RoundTrip(r)
	case private:
		return n.private().RoundTrip(r)
	default:
		return n.public().RoundTrip(r)
	}
}

// dial opens a stream to t.
func (n *network) dial(ctx context.Context, t target, private bool) (net.Conn, error) {
	upstream, err := n.upstreamFor(ctx, "https", t, private)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return n.dialDirect(ctx, t, private)
	}
	return n.dialThrough(ctx, upstream, t)
}
