package egress

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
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
	searches []search
	mu       sync.Mutex
	hosts    map[target]bool
}

// search finds one package manager's hosts, the first time it is run.
type search struct {
	agents []string
	run    func()
}

func newRegistries(ctx context.Context, m *machine, n *network, credentials []credential) *registries {
	r := &registries{hosts: map[target]bool{}}
	send := func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		authorize(credentials, request)
		t, _ := targetOf(request.URL) // roundTrip reports the error
		return n.roundTrip(request, r.known(t))
	}
	r.client = &http.Client{Timeout: connectTimeout / 3, Transport: roundTripFunc(send)}
	for _, c := range credentials {
		r.hosts[c.target] = true
	}
	configured := map[string][]*url.URL{}
	for _, registry := range m.registries {
		r.add(registry.url)
		configured[registry.tool] = append(configured[registry.tool], registry.url)
	}
	for _, manager := range packageManagers() {
		r.searches = append(r.searches, search{manager.agents, sync.OnceFunc(func() {
			indexes := append(manager.ask(ctx, m), configured[manager.name]...)
			r.add(indexes...)
			for _, index := range indexes {
				r.add(r.fileHosts(ctx, manager.name, index)...)
			}
		})})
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
func (r *registries) discover(t target, userAgent string) bool {
	if r.known(t) {
		return true
	}
	userAgent = strings.ToLower(userAgent)
	for _, s := range r.searches {
		if slices.ContainsFunc(s.agents, func(agent string) bool { return strings.HasPrefix(userAgent, agent) }) {
			s.run()
		}
	}
	if !r.known(t) {
		var all sync.WaitGroup
		for _, s := range r.searches {
			all.Go(s.run)
		}
		all.Wait()
	}
	return r.known(t)
}

// fileHosts asks an index where it keeps its files. The proxy chooses the
// page: on one that the sandbox chose, a stranger's package could name any host.
func (r *registries) fileHosts(ctx context.Context, tool string, index *url.URL) (urls []*url.URL) {
	switch tool {
	case "cargo":
		var config struct{ DL string }
		if json.Unmarshal(r.fetch(ctx, index.JoinPath("config.json")), &config) == nil {
			_, urls = stripCredentials(config.DL)
		}
	case "pip":
		tokens := html.NewTokenizer(bytes.NewReader(r.fetch(ctx, index.JoinPath("pip/"))))
		for tokens.Next() != html.ErrorToken {
			for _, attribute := range tokens.Token().Attr {
				u, err := url.Parse(attribute.Val)
				if err == nil && attribute.Key == "href" && strings.HasSuffix(u.Path, ".whl") {
					urls = append(urls, u)
				}
			}
		}
	}
	return urls
}

// fetch returns nothing if the index does not answer; the client then meets that failure itself.
func (r *registries) fetch(ctx context.Context, u *url.URL) []byte {
	get := func() ([]byte, error) {
		request := &http.Request{URL: u, Header: http.Header{}}
		response, err := r.client.Do(request.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, errors.New(response.Status)
		}
		return io.ReadAll(io.LimitReader(response.Body, maxIndexBytes))
	}
	// The answer is kept for the whole run, and a client is waiting for it.
	body, _ := backoff.Retry(ctx, get, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxTries(3))
	return body
}
