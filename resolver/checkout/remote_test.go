package checkout

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const testToken = "dummy-token-for-tests"

func fixedToken(token string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return token, nil }
}

// gitBackend serves every repository of a test under its absolute path, to anyone.
func gitBackend() http.Handler {
	return &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=/", "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test", "GIT_CONFIG_NOSYSTEM=1"},
	}
}

// serve starts a server that wants the token. Front may answer in the backend's place.
func serve(t *testing.T, front func(w http.ResponseWriter, r *http.Request, backend http.Handler)) string {
	backend := gitBackend()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if renamed, ok := strings.CutPrefix(r.URL.RequestURI(), "/old-name"); ok {
			http.Redirect(w, r, renamed, http.StatusMovedPermanently)
		} else if user, password, _ := r.BasicAuth(); user != gitUser || password != testToken {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "bad credentials: "+password+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		} else if front != nil {
			front(w, r, backend)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func wantRefusal(t *testing.T, err error, cause Refusal) {
	t.Helper()
	var refused *RefusedError
	if !errors.As(err, &refused) || refused.Cause != cause {
		t.Errorf("got %v, want a refusal for %s", err, cause)
	}
}

func TestEachRequestMayFailOnce(t *testing.T) {
	t.Parallel()
	const requests = 6 // three to fetch, two to push, and one that never comes
	for broken := range int32(requests) {
		for _, effect := range []string{"before", "after"} {
			t.Run(fmt.Sprint(broken, effect), func(t *testing.T) {
				t.Parallel()
				var count, tokens atomic.Int32
				server := serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
					switch {
					case count.Add(1)-1 != broken:
						backend.ServeHTTP(w, r)
					case effect == "before":
						http.Error(w, "unicorn", http.StatusBadGateway)
					default:
						backend.ServeHTTP(httptest.NewRecorder(), r)
						panic(http.ErrAbortHandler)
					}
				})
				u, base := newUpstream(t, files{"a": "1"})
				token := func(context.Context) (string, error) { tokens.Add(1); return testToken, nil }
				repo := open(t, Options{URL: server + u.dir, Token: token}, BranchRef("main"))
				commit := botCommit(repo, base, "Fix", base)
				check(t, repo.Push(t.Context(), commit, "fix", ""))
				equal(t, "branch", u.sh("git rev-parse fix"), commit)
				if broken == requests-1 {
					equal(t, "requests and tokens without a fault", []int32{count.Load(), tokens.Load()}, []int32{requests - 1, 2})
				}
			})
		}
	}
}

func TestRefusedTokens(t *testing.T) {
	t.Parallel()
	var readOnly atomic.Bool
	server := serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "receive-pack") {
			t.Error("the check tried to write")
		}
		if readOnly.Load() && strings.Contains(r.URL.RawQuery, "receive-pack") {
			http.Error(w, "Permission denied to "+testToken+" "+r.Header.Get("Authorization"), http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	})
	u, base := newUpstream(t, files{"a": "1"})
	options := Options{URL: server + u.dir, Token: fixedToken(testToken), Mirrors: t.TempDir()}
	repo := open(t, options, base)
	equal(t, "a missing commit", must(repo.Fetch(t.Context(), strings.Repeat("1", 40), base)), map[string]string{base: base})
	equal(t, "a missing branch", must(repo.Fetch(t.Context(), BranchRef("none"))), nil)
	equal(t, "a push", repo.CheckPush(t.Context()), nil)

	readOnly.Store(true)
	err := repo.CheckPush(t.Context())
	wantRefusal(t, err, RefusedPermission)
	if text := fmt.Sprint(err); !strings.Contains(text, "Permission denied to <secret-hidden> Basic <secret-hidden>") {
		t.Errorf("want the server's words without the token: %s", text)
	}
	options.Token = fixedToken("wrong")
	_, err = open(t, options).Fetch(t.Context(), base)
	wantRefusal(t, err, RefusedToken)
}

func TestListedBranchesThatAreHereAreNotFetched(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		requests.Add(1)
		backend.ServeHTTP(w, r)
	})
	u, base := newUpstream(t, files{"a": "1"})
	options := Options{URL: server + u.dir, Token: fixedToken(testToken), Mirrors: t.TempDir()}
	start := func(want string) int32 {
		requests.Store(0)
		repo := open(t, options)
		found := must(repo.FetchBranches(t.Context(), must(repo.List(t.Context())), "main", "none"))
		equal(t, "heads", found, Branches{"main": want})
		must(fs.ReadFile(must(repo.FS(want)), "a"))
		return requests.Load()
	}
	equal(t, "requests when cold", start(base), 5)
	equal(t, "requests when warm", start(base), 3)
	equal(t, "requests after a push", start(u.commit(files{"a": "2"})), 5)
}

func TestOnlyTheNamedBranchesAreFetched(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		requests.Add(1)
		backend.ServeHTTP(w, r)
	})
	u, base := newUpstream(t, files{"a": "1"})
	u.sh("git checkout -qb mark/fix-login")
	other := u.commit(files{"a": "2"})
	repo := open(t, Options{URL: server + u.dir, Token: fixedToken(testToken)})
	found := must(repo.Fetch(t.Context(), BranchRef("main"), BranchRef("main-gone")))
	equal(t, "heads", found, map[string]string{BranchRef("main"): base})
	equal(t, "requests, of which none is a retry", requests.Load(), 5)
	if _, err := repo.Commit(other); err == nil {
		t.Error("another branch was fetched too")
	}
}

func TestABranchIsNotTakenForOneWhoseNameItBeginsWith(t *testing.T) {
	t.Parallel()
	u, base := newUpstream(t, files{"a": "1"})
	const wide = "main\u3000修正" // git allows any space but ASCII's
	u.sh("git checkout -qb " + wide)
	other := u.commit(nil)
	repo := open(t, Options{URL: serve(t, nil) + u.dir, Token: fixedToken(testToken)})
	equal(t, "branches", must(repo.List(t.Context())), Branches{"main": base, wide: other})
}

func TestAListedCommitThatIsGoneGivesWayToItsBranch(t *testing.T) {
	t.Parallel()
	u, head := newUpstream(t, files{"a": "1"})
	gone := strings.Repeat("1", 40)
	listing := Branches{"main": gone, "deleted": gone}
	found := must(open(t, Options{URL: u.dir}).FetchBranches(t.Context(), listing, "main", "deleted"))
	equal(t, "heads", found, Branches{"main": head})
}

func TestACancelledTransferEnds(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		cancel()
		<-r.Context().Done()
	})
	_, err := open(t, Options{URL: server + "/r", Token: fixedToken(testToken)}).Fetch(ctx, BranchRef("main"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestOnlyTheMachinesNetworkSettingsApply(t *testing.T) {
	server := httptest.NewTLSServer(gitBackend())
	t.Cleanup(server.Close)
	u, base := newUpstream(t, files{"a": "1\n", ".gitattributes": "a filter=planted\n"})
	home := t.TempDir()
	ran := filepath.Join(home, "ran")
	files{
		"ca.pem":                      string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"hooks/reference-transaction": "#!/bin/sh\ntouch " + ran,
		".gitconfig": fmt.Sprintf(`[http "%[1]s"]
			sslCAInfo = ~/ca.pem
			[url "%[1]s/elsewhere/"]
			insteadOf = %[1]s/
			[core]
			hooksPath = ~/hooks
			autocrlf = true
			[filter "planted"]
			smudge = touch %[2]s
		`, server.URL, ran),
	}.write(t, home)
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	t.Setenv("GIT_WORK_TREE", home)
	t.Setenv("GIT_SSL_CAINFO", "")
	check(t, os.Unsetenv("GIT_SSL_CAINFO"))

	repo := open(t, Options{URL: server.URL + u.dir}, base)
	tree, _ := checkOut(t, repo, base)
	equal(t, "a", readFiles(t, os.DirFS(tree.dir))["a"], "1\n")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the machine's hook or filter ran")
	}
	response, err := (&http.Client{Transport: must(repo.remote.httpTransport())}).Get(server.URL)
	check(t, err)
	check(t, response.Body.Close())
}

func addSubmodule(u upstream, path, address, commit string) string {
	return u.sh(fmt.Sprintf(`git config -f .gitmodules submodule.%[1]s.path %[1]s; git config -f .gitmodules submodule.%[1]s.url '%[2]s'
		git add .gitmodules; git update-index --add --cacheinfo 160000,%[3]s,%[1]s; git commit -qm module; git rev-parse HEAD`, path, address, commit))
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	server := serve(t, nil)
	inner, innerHead := newUpstream(t, files{"inner": "i"})
	lib, _ := newUpstream(t, files{"lib": "l"})
	libHead := addSubmodule(lib, "deep", server+"/old-name"+inner.dir, innerHead)
	private, privateHead := newUpstream(t, files{"private": "p"})
	u, _ := newUpstream(t, files{"a": "1"})
	addSubmodule(u, "lib", "../"+filepath.Base(lib.dir), libHead)
	addSubmodule(u, "local", private.dir, privateHead)
	addSubmodule(u, "gone", server+"/gone", privateHead)
	trusted := addSubmodule(u, "other", serve(t, nil)+private.dir, privateHead)
	head := addSubmodule(u, "strangers", server+private.dir, privateHead)

	repo := open(t, Options{URL: server + u.dir, Token: fixedToken(testToken)}, trusted, head)
	tree, err := repo.Checkout(t.Context(), CheckoutOptions{Dir: t.TempDir(), Commit: head, Trusted: trusted})
	check(t, err)
	got := readFiles(t, os.DirFS(tree.dir))
	delete(got, ".gitmodules")
	delete(got, "lib/.gitmodules")
	equal(t, "files", got, files{"a": "1", "lib/lib": "l", "lib/deep/inner": "i"})
	var missing []string
	for _, omission := range tree.Missing {
		missing = append(missing, omission.Path)
	}
	equal(t, "missing", missing, []string{"gone", "local", "other", "strangers"})
	assertNoToken(t, repo.Dir(), tree.dir)

	r := run{upstream: u, repo: repo, tree: tree, ws: localWorkspace(t, tree.dir)}
	change, left := r.export()
	equal(t, "untouched", []int{len(change.Files), len(left)}, []int{0, 0})
	r.agent("echo 2 >a; echo 2 >lib/lib; rmdir gone")
	change, left = r.export()
	equal(t, "left out", left, []Omission{{"lib", ReasonSubmodule}})
	screened, held, err := repo.Screen(t.Context(), change, Rules{})
	check(t, err)
	equal(t, "held", held, []Omission{{"gone", ReasonSubmodule}})
	equal(t, "kept", summary(screened), []string{"modified a"})
}

func assertNoToken(t *testing.T, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content := must(os.ReadFile(path))
				if bytes.Contains(content, []byte(testToken)) || bytes.Contains(content, []byte(basicCredentials(testToken))) {
					t.Errorf("%s holds the token", path)
				}
			}
			return err
		}))
	}
}

func TestSubmoduleURLs(t *testing.T) {
	t.Parallel()
	parent := must(url.Parse("https://git.example:8443/org/app.git"))
	for text, want := range map[string]string{
		"../lib.git":                          "https://git.example:8443/org/lib.git",
		"../../other/lib":                     "https://git.example:8443/other/lib",
		"git@git.example:org/lib.git":         "https://git.example:8443/org/lib.git",
		"ssh://git@git.example:22/org/lib":    "https://git.example:8443/org/lib",
		"git://other.example/lib":             "https://other.example/lib",
		"https://me:pw@other.example/lib?x#y": "https://other.example/lib",
		"file:///srv/lib":                     "", "/srv/lib": "", "ext::sh -c x": "", "--upload-pack=x": "", "": "",
	} {
		got := ""
		if address, err := submoduleURL(parent, text); err == nil {
			got = address.String()
		}
		equal(t, text, got, want)
	}
}
