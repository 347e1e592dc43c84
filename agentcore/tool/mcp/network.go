package mcp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	maxCertificates = 4 << 20
	maxResponse     = 64 << 20

	printSettings = `printf '%s\n' "${http_proxy:-$HTTP_PROXY}" "${https_proxy:-$HTTPS_PROXY}" ` +
		`"${no_proxy:-$NO_PROXY}" "$SSL_CERT_FILE"`
)

// unconfined is a workspace whose programs share this process's network.
type unconfined interface {
	DialAddress(ctx context.Context, address string) (net.Conn, error)
}

// httpClient returns a client for one server, and a function that ends all its requests.
func httpClient(ctx context.Context, w workspace.Workspace, server Server) (*http.Client, func(), error) {
	endpoint, err := url.Parse(server.URL)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, nil, errors.New("url must be a valid http:// or https:// address")
	}
	transport, err := workspaceTransport(ctx, w, server.timeout())
	if err != nil {
		return nil, nil, err
	}
	open, release := context.WithCancel(context.Background())
	transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
		conn, err := dial(open, w, address)
		if err == nil {
			context.AfterFunc(open, func() { conn.Close() })
		}
		return conn, err
	}
	return &http.Client{Transport: origin{transport, endpoint, server.Headers}}, release, nil
}

// workspaceTransport has the proxy and the certificates that a program in the workspace would use.
func workspaceTransport(ctx context.Context, w workspace.Workspace, timeout time.Duration) (*http.Transport, error) {
	result, err := w.Run(ctx, workspace.Command{Args: []string{"sh", "-c", printSettings}, Timeout: timeout})
	if err != nil {
		return nil, err
	}
	settings := strings.Split(string(result.Output), "\n")
	if len(settings) != 5 {
		return nil, errors.New("the workspace's proxy settings cannot be read")
	}
	proxy := (&httpproxy.Config{HTTPProxy: settings[0], HTTPSProxy: settings[1], NoProxy: settings[2]}).ProxyFunc()
	transport := &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: timeout,
	}
	if path := settings[3]; path != "" {
		certificates, err := workspace.ReadFile(ctx, w, path, maxCertificates)
		if err != nil {
			return nil, fmt.Errorf("the workspace's SSL_CERT_FILE: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates)
	}
	return transport, nil
}

func dial(ctx context.Context, w workspace.Workspace, address string) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(portText)
	if err == nil && (host == "localhost" || host == "127.0.0.1" || host == "::1") {
		return w.Dial(ctx, port)
	}
	if open, ok := w.(unconfined); ok {
		return open.DialAddress(ctx, address)
	}
	return nil, fmt.Errorf("the workspace has no proxy through which to reach %s", address)
}

// origin sends the configured headers, and follows no redirect that would take them elsewhere.
type origin struct {
	*http.Transport
	endpoint *url.URL
	headers  map[string]string
}

func (o origin) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != o.endpoint.Scheme || request.URL.Host != o.endpoint.Host {
		return nil, fmt.Errorf("the server redirects to %s; if you trust it, make that the url", request.URL.Host)
	}
	request = request.Clone(request.Context())
	for name, value := range o.headers {
		request.Header.Set(name, value)
	}
	response, err := o.Transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	}
	return response, err
}
