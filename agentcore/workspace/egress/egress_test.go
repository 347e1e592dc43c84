package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// world is a few loopback servers with names, and a machine that trusts them.
type world struct {
	t        *testing.T
	config   Config
	ca       *authority
	mu       sync.Mutex
	lookups  []string
	requests []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	ca, err := newAuthority()
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, ca: ca}
	w.config = Config{Home: t.TempDir(), Resolver: w}
	w.config.Env = []string{"SSL_CERT_FILE=" + w.file("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.certificate.Raw})))}
	return w
}

func (w *world) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookups = append(w.lookups, host)
	if !strings.HasSuffix(host, ".test") {
		return nil, errors.New("no such host")
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func (w *world) file(name, content string) string {
	syscall.ForkLock.RLock() // a file cannot run while another test's child has it open
	defer syscall.ForkLock.RUnlock()
	path := filepath.Join(w.config.Home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *world) seen() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.requests, "\n")
}

// site starts an HTTPS server and returns its URL. Without a handler it answers "ok".
func (w *world) site(host string, handler http.Handler) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		w.requests = append(w.requests, strings.TrimSpace(r.Method+" "+host+r.URL.Path+" "+r.Header.Get("Authorization")))
		w.mu.Unlock()
		if handler != nil {
			handler.ServeHTTP(rw, r)
			return
		}
		rw.Header().Set("Set-Cookie", "session=1")
		fmt.Fprint(rw, "ok")
	}))
	certificate, err := w.ca.issue(host)
	if err != nil {
		w.t.Fatal(err)
	}
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	server.StartTLS()
	w.t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", host, 1)
}

// start makes the proxy. With public set, it takes loopback for the internet.
func (w *world) start(public bool) *Proxy {
	p, err := New(w.config)
	if err != nil {
		w.t.Fatal(err)
	}
	if public {
		p.network.isPublic = netip.Addr.IsLoopback
	}
	w.t.Cleanup(func() { p.Close() })
	return p
}

func (w *world) listen(p *Proxy, rights Rights) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	go func() { _ = p.Serve(listener, rights) }()
	return listener.Addr().String()
}

type client struct {
	t *testing.T
	*http.Client
}

func (w *world) client(p *Proxy, rights Rights) client {
	address := w.listen(p, rights)
	provision, err := p.Provision(address, "/home/agent")
	if err != nil {
		w.t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(provision.Files[".sandbox/ca-bundle.pem"])
	return client{w.t, &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: address}), TLSClientConfig: &tls.Config{RootCAs: roots},
	}}}
}

// expect sends "METHOD URL [BODY]" with the headers, given as name and value.
func (c client) expect(status int, line string, headers ...string) http.Header {
	c.t.Helper()
	words := append(strings.Fields(line), "")
	request, _ := http.NewRequest(words[0], words[1], strings.NewReader(words[2]))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := c.Do(request)
	if err != nil {
		c.t.Fatalf("%s: %v", line, err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != status {
		c.t.Errorf("%s %q: got %d %s, want %d", line, headers, response.StatusCode, body, status)
	}
	return response.Header
}

func TestARegistryOnlyGivesDownloads(t *testing.T) {
	w := newWorld(t)
	registry := w.site("registry.test", nil)
	w.file(".npmrc", "registry="+registry)
	c := w.client(w.start(false), Restricted)
	const fetch = "application/x-git-upload-pack-request"
	c.expect(200, "GET "+registry+"/a")
	c.expect(200, "HEAD "+registry+"/b")
	c.expect(200, "POST "+registry+"/c/git-upload-pack want", "Content-Type", fetch)
	c.expect(403, "POST "+registry+"/c/git-receive-pack pack", "Content-Type", fetch)
	c.expect(403, "POST "+registry+"/c/git-upload-pack pack")
	c.expect(403, "PUT "+registry+"/a package")
	c.expect(403, "DELETE "+registry+"/a")
	c.expect(403, "GET "+registry+"/a body")
	c.expect(403, "GET "+registry+"/a", "Host", "other.test")
	c.expect(403, "GET "+registry+"/a", "Upgrade", "websocket", "Connection", "Upgrade")
	c.expect(403, "GET "+registry+"/a", "X-HTTP-Method-Override", "PUT")
	if want := "GET registry.test/a\nHEAD registry.test/b\nPOST registry.test/c/git-upload-pack"; w.seen() != want {
		t.Errorf("the registry saw:\n%s", w.seen())
	}
}

func TestOtherHostsAreRefusedWithoutALookUp(t *testing.T) {
	w := newWorld(t)
	other := w.site("other.test", nil)
	p := w.start(true)
	c := w.client(p, Restricted)
	c.expect(403, "GET "+other)
	c.expect(403, "GET "+strings.Replace(other, "https", "http", 1))
	refused := p.Refused()
	if len(refused) != 1 || "https://"+refused[0].Host != other || !strings.Contains(refused[0].Remedy, "allow-hosts") {
		t.Errorf("refused: %v", refused)
	}
	if len(w.lookups) > 0 || w.seen() != "" {
		t.Errorf("looked up %q, sent %q", w.lookups, w.seen())
	}
}

func TestSetUpOpensItsHostsForDownloads(t *testing.T) {
	w := newWorld(t)
	used, allowed := w.site("used.test", nil), w.site("api.allowed.test", nil)
	w.config.AllowHosts = []string{"*.Allowed.test"}
	p := w.start(true)
	agent := w.client(p, Restricted)
	agent.expect(403, "GET "+used)
	w.client(p, Setup).expect(200, "POST "+used+" data")
	agent.expect(200, "GET "+used)
	agent.expect(403, "POST "+used+" data")
	agent.expect(200, "POST "+allowed+" data")
}

func TestSetUpsHostsCanBeForgotten(t *testing.T) {
	w := newWorld(t)
	used := w.site("used.test", nil)
	w.config.ForgetSetup = true
	p := w.start(true)
	w.client(p, Setup).expect(200, "GET "+used)
	w.client(p, Restricted).expect(403, "GET "+used)
}

func TestOnlyTheOperatorOpensPrivateAddresses(t *testing.T) {
	w := newWorld(t)
	repository, operator := w.site("repository.test", nil), w.site("operator.test", nil)
	w.config.AllowHosts, w.config.OperatorHosts = []string{"repository.test", "127.0.0.1"}, []string{"operator.test"}
	p := w.start(false)
	for _, rights := range []Rights{Setup, Restricted} {
		c := w.client(p, rights)
		c.expect(403, "GET "+repository)
		c.expect(403, "POST "+repository+" data")
		c.expect(403, "GET "+strings.Replace(repository, "https://repository.test", "http://127.0.0.1", 1))
		c.expect(200, "POST "+operator+" data")
	}
	if strings.Contains(w.seen(), "repository") {
		t.Errorf("sent:\n%s", w.seen())
	}
}

func TestCredentialsGoOnlyWithDownloadsBelowTheirURL(t *testing.T) {
	w := newWorld(t)
	index := w.site("index.test", nil)
	w.config.RegistryAuth = []string{index + "/team=me:pass=word", index + "/team/npm/=token-1"}
	c := w.client(w.start(true), Setup)
	if cookie := c.expect(200, "GET "+index+"/team/a").Get("Set-Cookie"); cookie != "" {
		t.Errorf("the client got %s", cookie)
	}
	for _, line := range []string{"GET @/team/npm/a", "GET @/teammate", "GET @/team/%2e%2e/admin", "PUT @/team/a data"} {
		c.expect(200, strings.Replace(line, "@", index, 1))
	}
	want := "GET index.test/team/a Basic bWU6cGFzcz13b3Jk\nGET index.test/team/npm/a Bearer token-1\n" +
		"GET index.test/teammate\nGET index.test/team/../admin\nPUT index.test/team/a"
	if w.seen() != want {
		t.Errorf("the index saw:\n%s", w.seen())
	}
}

func TestARedirectOpensOneURL(t *testing.T) {
	w := newWorld(t)
	storage := w.site("storage.test", nil)
	registry := w.site("registry.test", http.RedirectHandler(storage+"/a.zip?sig=1", http.StatusFound))
	w.config.Env = append(w.config.Env, "PATH="+filepath.Dir(w.file("bin/go", "#!/bin/sh\necho "+registry+",direct")))
	p := w.start(true)
	setup := w.client(p, Setup)
	setup.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	setup.expect(302, "GET "+registry) // so the host is known before any tool is asked
	c := w.client(p, Restricted)
	c.expect(200, "GET "+registry+"/a.zip")
	c.expect(403, "GET "+storage+"/a.zip?sig=1&more=2")
	c.expect(403, "GET "+storage+"/b.zip")
	w.client(w.start(false), Restricted).expect(403, "GET "+registry+"/a.zip")
}

func TestToolsAreAskedLateAndOutsideTheRepository(t *testing.T) {
	w := newWorld(t)
	wheels, crates, planted := w.site("wheels.test", nil), w.site("crates.test", nil), w.site("planted.test", nil)
	index := w.site("index.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		fmt.Fprint(rw, map[string]string{
			"/simple/pip/":   `<a href="` + wheels + `/pip.whl#sha256=0">pip</a><a href="` + planted + `">about</a>`,
			"/simple/other/": `<a href="` + planted + `/other.whl">other</a>`,
			"/config.json":   `{"dl": "` + crates + `/{crate}"}`,
		}[r.URL.Path])
	}))
	bin := filepath.Dir(w.file("bin/pip", "#!/bin/sh\necho \"pip $PWD$GITHUB_TOKEN\" >>~/asked\necho 'Package Index (default "+index+"/simple). This'"))
	w.file("bin/cargo", "#!/bin/sh\necho cargo >>~/asked\necho 'failed to download from `"+index+"/config.json`'; exit 1")
	repository := filepath.Dir(w.file("repository/npm", "#!/bin/sh\necho "+planted))
	w.config.Env = append(w.config.Env, "PATH="+repository+":"+bin, "GITHUB_TOKEN=credential")
	w.config.Untrusted = []string{repository}
	asked := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(filepath.Join(w.config.Home, "asked")); string(got) != want {
			t.Errorf("asked %q, want %q", got, want)
		}
	}
	c := w.client(w.start(false), Restricted)
	asked("")
	c.expect(200, "GET "+index+"/simple/other/", "User-Agent", "pip/25.0")
	c.expect(200, "GET "+wheels+"/other.whl")
	asked("pip /\n")
	c.expect(200, "GET "+crates+"/a")
	c.expect(403, "GET "+planted+"/other.whl")
	asked("pip /\ncargo\n")
}

func TestTheMachinesProxyIsUsed(t *testing.T) {
	w := newWorld(t)
	site := w.site("site.example", nil)
	outer := w.config
	outer.OperatorHosts, outer.Resolver = []string{"site.example"}, everythingIsLoopback{}
	upstream, err := New(outer)
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	w.config.Env = append(w.config.Env, "HTTPS_PROXY=http://me:pw@"+w.listen(upstream, Restricted))
	p := w.start(false)
	setup := w.client(p, Setup)
	setup.expect(200, "GET "+site) // only the upstream proxy can resolve it
	w.client(p, Restricted).expect(200, "GET "+site)
	setup.expect(403, "GET "+strings.Replace(site, ".example", ".test", 1))
	setup.expect(403, "GET "+strings.Replace(site, ".example", ".internal", 1))
	if refused := upstream.Refused(); len(refused) > 0 {
		t.Errorf("the upstream proxy was asked for %v", refused)
	}
}

type everythingIsLoopback struct{}

func (everythingIsLoopback) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func TestCloseEndsTunnels(t *testing.T) {
	w := newWorld(t)
	site := w.site("site.test", nil)
	p := w.start(true)
	conn, err := net.Dial("tcp", w.listen(p, Setup))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\n\r\n", strings.TrimPrefix(site, "https://"))
	status := make([]byte, len("HTTP/1.1 200"))
	if _, err := io.ReadFull(conn, status); err != nil || string(status) != "HTTP/1.1 200" {
		t.Fatalf("%q, %v", status, err)
	}
	p.Close()
	if _, err := io.ReadAll(conn); err != nil {
		t.Error(err)
	}
}

func BenchmarkNewAndProvision(b *testing.B) {
	for b.Loop() {
		p, err := New(Config{Env: os.Environ(), Home: b.TempDir()})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := p.Provision("127.0.0.1:3128", "/home/agent"); err != nil {
			b.Fatal(err)
		}
		p.Close()
	}
}
