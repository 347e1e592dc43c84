package egress

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/net/html"
)

const maxIndexBytes = 4 << 20

// registries knows the hosts that the machine's package managers download from.
type registries struct {
	client   *http.Client
	searches []*search
	mu       sync.Mutex
	hosts    map[target]bool
}

// errUndecided marks a search that was cut short, as on a busy machine. It is no reason to refuse a host.
var errUndecided = errors.New("the search for this machine's registries was cut short")

// search finds one package manager's hosts.
type search struct {
	agents []string
	find   func() error

	mu    sync.Mutex
	tried bool
	err   error
}

// run keeps a success for good. After a failure it searches again only for the manager's
// own clients, so that an index that is down does not slow every other request.
func (s *search) run(ownClient bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.tried || s.err != nil && ownClient {
		s.tried, s.err = true, s.find()
	}
	return s.err
}

func newRegistries(ctx context.Context, m *machine, n *network, credentials []credential) *registries {
	r := &registries{hosts: map[target]bool{}}
	send := func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		authorize(credentials, request)
		t, _ := targetOf(request.URL) // roundTrip reports the error
		return n.roundTrip(request, r.known(t))
	}
	r.client = &http.Client{Timeout: answerTimeout, Transport: roundTripFunc(send)}
	for _, c := range credentials {
		r.hosts[c.target] = true
	}
	configured := map[string][]*url.URL{}
	for _, registry := range m.registries {
		r.add(registry.url)
		configured[registry.tool] = append(configured[registry.tool], registry.url)
	}
	for _, manager := range packageManagers() {
		r.searches = append(r.searches, &search{agents: manager.agents, find: func() error {
			indexes, failed := manager.ask(ctx, m)
			indexes = append(indexes, configured[manager.name]...)
			r.add(indexes...)
			for _, index := range indexes {
				hosts, err := r.fileHosts(ctx, manager.name, index)
				r.add(hosts...)
				failed = errors.Join(failed, err)
			}
			return failed
		}})
	}
	return r
}

func (r *registries) add(urls ...*url.URL) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, u := range urls {
		if t, err := targetOf(u); err == nil {
			r.hosts[t] = true
		}
	}
}

func (r *registries) known(t target) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hosts[t]
}

// discover reports whether t is a registry. It asks the package manager that
// the client seems to be and, if that is not enough, all the others at once.
// The error says that the client's own manager could not tell yet.
func (r *registries) discover(t target, userAgent string) (bool, error) {
	if r.known(t) {
		return true, nil
	}
	var failed error
	userAgent = strings.ToLower(userAgent)
	for _, s := range r.searches {
		if slices.ContainsFunc(s.agents, func(agent string) bool { return strings.HasPrefix(userAgent, agent) }) {
			failed = errors.Join(failed, s.run(true))
		}
	}
	if !r.known(t) {
		var all sync.WaitGroup
		for _, s := range r.searches {
			all.Go(func() { _ = s.run(false) }) // its own clients are told
		}
		all.Wait()
	}
	known := r.known(t)
	if !known && errors.Is(failed, errUndecided) {
		return false, failed
	}
	return known, nil
}

// fileHosts asks an index where it keeps its files. The proxy chooses the
// page: on one that the sandbox chose, a stranger's package could name any host.
func (r *registries) fileHosts(ctx context.Context, tool string, index *url.URL) (urls []*url.URL, err error) {
	var page []byte
	switch tool {
	case "cargo":
		page, err = r.fetch(ctx, index.JoinPath("config.json"))
		var config struct{ DL string }
		if json.Unmarshal(page, &config) == nil {
			_, urls = stripCredentials(config.DL)
		}
	case "pip":
		page, err = r.fetch(ctx, index.JoinPath("pip/"))
		tokens := html.NewTokenizer(bytes.NewReader(page))
		for tokens.Next() != html.ErrorToken {
			for _, attribute := range tokens.Token().Attr {
				u, err := url.Parse(attribute.Val)
				if err == nil && attribute.Key == "href" && strings.HasSuffix(u.Path, ".whl") {
					urls = append(urls, u)
				}
			}
		}
	}
	return urls, err
}

// fetch returns nothing for a page that the index does not have, or will not show.
func (r *registries) fetch(ctx context.Context, u *url.URL) ([]byte, error) {
	get := func() ([]byte, error) {
		request := &http.Request{URL: u, Header: http.Header{}}
		response, err := r.client.Do(request.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		switch status := response.StatusCode; {
		case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
			return nil, fmt.Errorf("%w: %s answered %s", errUndecided, u.Host, response.Status)
		case status != http.StatusOK:
			return nil, nil
		}
		return io.ReadAll(io.LimitReader(response.Body, maxIndexBytes))
	}
	// A client is waiting, so there is no pause. Nor is there a second wait as long as a first.
	body, err := backoff.Retry(ctx, get, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxTries(3),
		backoff.WithMaxElapsedTime(connectTimeout))
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		err = errors.Join(errUndecided, err)
	}
	return body, err
}
