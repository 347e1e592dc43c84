// Package client holds conversations and workspaces on an agent server.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/remote"
)

const (
	// requestTimeout leaves time for a sandbox to start, or for a large file.
	requestTimeout = 15 * time.Minute
	maxAnswer      = 1 << 30
)

// Server is the way to an agent server.
type Server struct {
	// URL is like https://agents.example.com or http://127.0.0.1:8010.
	URL string
	Key string
	// PlainHTTP lets the key travel unencrypted to another machine.
	PlainHTTP bool
	// Transport is http.DefaultTransport if nil.
	Transport http.RoundTripper
}

// List returns the server's conversations, oldest first.
func (s Server) List(ctx context.Context) ([]api.Listed, error) {
	var list api.List
	err := s.call(ctx, http.MethodGet, "/conversations", nil, &list)
	return list.Conversations, err
}

// Workspace returns an empty sandbox on the server, which Close removes.
// The context bounds only its start.
func (s Server) Workspace(ctx context.Context) (workspace.Workspace, error) {
	return s.connect(ctx, "/workspace")
}

func (s Server) connect(ctx context.Context, path string) (workspace.Workspace, error) {
	socket, err := s.dial(ctx, path)
	if err != nil {
		return nil, err
	}
	stream := websocket.NetConn(context.WithoutCancel(ctx), socket, websocket.MessageBinary)
	connected, err := remote.Connect(ctx, stream)
	if err != nil {
		return nil, err
	}
	return connected, nil
}

func (s Server) address(path string) (string, error) {
	base := strings.TrimRight(strings.TrimSpace(s.URL), "/")
	parsed, err := url.Parse(base)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" ||
		parsed.Host == "" || parsed.User != nil || strings.ContainsAny(base, "?#") {
		return "", errors.New("the agent server's URL must be like https://host:port, without a user or a query")
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name gives the zero address
	if parsed.Scheme == "http" && !s.PlainHTTP && !ip.IsLoopback() && parsed.Hostname() != "localhost" {
		return "", fmt.Errorf("the key would travel to %s unencrypted: "+
			"use https, or set PlainHTTP on a network that you trust", parsed.Host)
	}
	return base + path, nil
}

func (s Server) header() http.Header {
	return http.Header{"Authorization": {"Bearer " + strings.TrimSpace(s.Key)}}
}

// client follows no redirect, which could take the key or a secret elsewhere.
func (s Server) client() *http.Client {
	return &http.Client{
		Transport: s.Transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (s Server) send(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	address, err := s.address(path)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	request.Header = s.header()
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := s.client().Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, failure(response)
	}
	return response.Body, nil
}

// call sends in and fills out, as JSON. Either may be nil.
func (s Server) call(ctx context.Context, method, path string, in, out any) error {
	var body io.Reader
	if in != nil {
		data, err := json.Marshal(in)
		if err != nil {
			return err
		}
		body = bytes.NewReader(data)
	}
	answer, err := s.send(ctx, method, path, "application/json", body)
	if err != nil {
		return err
	}
	defer answer.Close()
	data, err := io.ReadAll(io.LimitReader(answer, maxAnswer))
	if err != nil || out == nil {
		return err
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("the answer of the agent server cannot be read: %w", err)
	}
	return nil
}

func (s Server) dial(ctx context.Context, path string) (*websocket.Conn, error) {
	address, err := s.address(path)
	if err != nil {
		return nil, err
	}
	options := &websocket.DialOptions{HTTPClient: s.client(), HTTPHeader: s.header()}
	socket, response, err := websocket.Dial(ctx, address, options) //nolint:bodyclose // Dial closes it
	if err != nil && response != nil && response.Body != nil {
		return nil, failure(response)
	}
	return socket, err
}

func failure(response *http.Response) error {
	var refusal api.Error
	err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&refusal)
	if err != nil || refusal.Code == "" {
		status := cmp.Or(http.StatusText(response.StatusCode), "unknown")
		return fmt.Errorf("the answer was %s, and not an agent server's: check the URL", status)
	}
	return &refusal
}

func codeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	}
	return ""
}
