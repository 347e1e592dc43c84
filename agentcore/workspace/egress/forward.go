package egress

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
)

// access is how far a client may use a host.
type access struct {
	open    bool // for anything, not only downloads
	private bool // even at a private address
}

func (p *Proxy) openAccess(t target, rights Rights) access {
	if p.operator.match(t) {
		return access{open: true, private: true}
	}
	return access{open: rights == Setup || p.allowed.match(t)}
}

func (p *Proxy) hasCredential(t target) bool {
	return slices.ContainsFunc(p.credentials, func(c credential) bool { return c.target == t })
}

func (p *Proxy) noteUse(t target, rights Rights) {
	if rights == Setup && !p.forgetSetup {
		p.remember(p.setupHosts, t.String())
	}
}

// isDownload reports whether r only fetches. Git fetches with a POST.
func isDownload(r *http.Request) bool {
	for _, header := range []string{"Upgrade", "X-Http-Method", "X-Http-Method-Override", "X-Method-Override"} {
		if r.Header.Get(header) != "" {
			return false
		}
	}
	if r.Method == http.MethodPost {
		return strings.HasSuffix(r.URL.EscapedPath(), "/git-upload-pack") && r.URL.RawQuery == "" &&
			!strings.ContainsAny(r.URL.Path, `;?#\`) &&
			slices.Equal(r.Header["Content-Type"], []string{"application/x-git-upload-pack-request"})
	}
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0
}

// send judges a request, and sends it on. A name is not even looked up unless
// it is allowed, since a DNS query carries data too.
func (p *Proxy) send(r *http.Request, t target, rights Rights, download bool) (*http.Response, error) {
	access := p.openAccess(t, rights)
	if !access.open && !download {
		return nil, notAllowed(t, "it is not open to uploads or to anything else but downloads")
	}
	if download && p.registries.known(t) {
		return p.sendToRegistry(r)
	}
	var refusal error = notAllowed(t, "it is not one of this machine's registries, and set-up did not use it")
	if access.open || p.recalls(p.setupHosts, t.String()) || p.recalls(p.redirects, redirectKey(r.URL)) {
		// Asking the package managers is slow, so it waits until nothing else will do.
		response, err := p.network.roundTrip(r, access.private)
		if err == nil {
			p.noteUse(t, rights)
		}
		if !errors.Is(err, errPrivate) || !download {
			return response, err
		}
		refusal = err
	}
	switch isRegistry, err := p.registries.discover(t, r.UserAgent()); {
	case err != nil:
		return nil, err
	case !isRegistry:
		return nil, refusal
	}
	return p.sendToRegistry(r)
}

func (p *Proxy) sendToRegistry(r *http.Request) (*http.Response, error) {
	authorized := authorize(p.credentials, r)
	response, err := p.network.roundTrip(r, true)
	if err != nil {
		return nil, err
	}
	if authorized {
		response.Header.Del("Set-Cookie") // a session is as good as the password
	}
	return response, nil
}

// redirectKey is a URL, less the parts that clients spell differently.
func redirectKey(u *url.URL) string {
	t, _ := targetOf(u) // a URL without a target is never asked for
	return u.Scheme + "://" + t.String() + u.Path + "?" + u.Query().Encode()
}

// noteRedirect opens the one URL that a registry redirects to. The rest of
// that host, often a storage service that anybody can use, stays shut.
func (p *Proxy) noteRedirect(response *http.Response, from target) {
	to, err := response.Location()
	if err != nil {
		return
	}
	next, _ := targetOf(to)
	followed := p.recalls(p.redirects, redirectKey(response.Request.URL))
	if !followed && next != from {
		followed, _ = p.registries.discover(from, response.Request.UserAgent()) // if undecided, the URL stays shut
	}
	if followed {
		p.remember(p.redirects, redirectKey(to))
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// forward answers a request for an absolute URL.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, rights Rights) {
	t, err := targetOf(r.URL)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	download := isDownload(r)
	(&httputil.ReverseProxy{
		Rewrite: func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = pr.In.URL.RawQuery },
		Transport: roundTripFunc(func(out *http.Request) (*http.Response, error) {
			response, err := p.send(out, t, rights, download)
			if err == nil {
				p.noteRedirect(response, t)
			}
			return response, err
		}),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, t, err) },
		ErrorLog:     silentLog(),
	}).ServeHTTP(w, r)
}

func notAllowed(t target, reason string) Refusal {
	return Refusal{t.name(), reason, "add it to allow-hosts"}
}

func (p *Proxy) fail(w http.ResponseWriter, t target, err error) {
	if errors.Is(err, errPrivate) {
		const remedy = "the operator must add it to allow-hosts, which a repository cannot do"
		err = Refusal{t.name(), errPrivate.Error(), remedy}
	}
	if refusal, ok := errors.AsType[Refusal](err); ok {
		p.note(refusal)
		http.Error(w, refusal.Error(), http.StatusForbidden)
		return
	}
	status := http.StatusBadGateway
	if errors.Is(err, errUndecided) {
		status = http.StatusServiceUnavailable // which package managers try again
	}
	http.Error(w, fmt.Sprintf("the sandbox's proxy could not reach %s: %v", t.name(), err), status)
}

func (p *Proxy) note(refusal Refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, seen := p.refused[refusal.Host]; !seen && len(p.refused) < maxRefusals {
		p.refused[refusal.Host] = refusal
	}
}
