package git_test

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

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

const testToken = "dummy-token-for-tests"

func fixedToken(token string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return token, nil }
}

// gitBackend serves every repository of a test under its absolute path, to anyone.
func gitBackend() http.Handler {
	return &cgi.Handler{
		Path: gittest.Must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=/", "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test", "GIT_CONFIG_NOSYSTEM=1"},
	}
}

// serve starts a server that wants the token. Front may answer in the backend's place.
func serve(t *testing.T, front func(w http.ResponseWriter, r *http.Request, backend http.Handler)) string {
	backend := gitBackend()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if renamed, ok := strings.CutPrefix(r.URL.RequestURI(), "/old-name"); ok {
			http.Redirect(w, r, renamed, http.StatusMovedPermanently)
		} else if user, password, _ := r.BasicAuth(); user != git.GitUser || password != testToken {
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

func wantRefusal(t *testing.T, err error, cause git.Refusal) {
	t.Helper()
	var refused *git.RefusedError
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
				u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
				token := func(context.Context) (string, error) { tokens.Add(1); return testToken, nil }
				repo := gittest.Open(t, git.Options{URL: server + u.Dir, Token: token}, git.BranchRef("main"))
				commit := gittest.BotCommit(repo, base, "Fix", base)
				gittest.Check(t, repo.Push(t.Context(), commit, "fix", ""))
				gittest.Equal(t, "branch", u.Sh("git rev-parse fix"), commit)
				if broken == requests-1 {
					gittest.Equal(t, "requests and tokens without a fault", []int32{count.Load(), tokens.Load()}, []int32{requests - 1, 2})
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
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	options := git.Options{URL: server + u.Dir, Token: fixedToken(testToken), Mirrors: t.TempDir()}
	repo := gittest.Open(t, options, base)
	gittest.Equal(t, "a missing commit", gittest.Must(repo.Fetch(t.Context(), strings.Repeat("1", 40), base)), map[string]string{base: base})
	gittest.Equal(t, "a missing branch", gittest.Must(repo.Fetch(t.Context(), git.BranchRef("none"))), nil)
	gittest.Equal(t, "a push", repo.CheckPush(t.Context()), nil)

	readOnly.Store(true)
	err := repo.CheckPush(t.Context())
	wantRefusal(t, err, git.RefusedPermission)
	if text := fmt.Sprint(err); !strings.Contains(text, "Permission denied to <secret-hidden> Basic <secret-hidden>") {
		t.Errorf("want the server's words without the token: %s", text)
	}
	options.Token = fixedToken("wrong")
	_, err = gittest.Open(t, options).Fetch(t.Context(), base)
	wantRefusal(t, err, git.RefusedToken)
}

func TestListedBranchesThatAreHereAreNotFetched(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		requests.Add(1)
		backend.ServeHTTP(w, r)
	})
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	options := git.Options{URL: server + u.Dir, Token: fixedToken(testToken), Mirrors: t.TempDir()}
	start := func(want string) int32 {
		requests.Store(0)
		repo := gittest.Open(t, options)
		found := gittest.Must(repo.FetchBranches(t.Context(), gittest.Must(repo.List(t.Context())), "main", "none"))
		gittest.Equal(t, "heads", found, git.Branches{"main": want})
		gittest.Must(fs.ReadFile(gittest.Must(repo.FS(want)), "a"))
		return requests.Load()
	}
	gittest.Equal(t, "requests when cold", start(base), 4)
	gittest.Equal(t, "requests when warm", start(base), 2)
	gittest.Equal(t, "requests after a push", start(u.Commit(gittest.Files{"a": "2"})), 4)
}

func TestOnlyTheNamedBranchesAreFetched(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		requests.Add(1)
		backend.ServeHTTP(w, r)
	})
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	u.Sh("git checkout -qb mark/fix-login")
	other := u.Commit(gittest.Files{"a": "2"})
	repo := gittest.Open(t, git.Options{URL: server + u.Dir, Token: fixedToken(testToken)})
	found := gittest.Must(repo.Fetch(t.Context(), git.BranchRef("main"), git.BranchRef("main-gone")))
	gittest.Equal(t, "heads", found, map[string]string{git.BranchRef("main"): base})
	gittest.Equal(t, "requests, of which none is a retry", requests.Load(), 5)
	if _, err := repo.Commit(other); err == nil {
		t.Error("another branch was fetched too")
	}
}

func TestABranchIsNotTakenForOneWhoseNameItBeginsWith(t *testing.T) {
	t.Parallel()
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	const wide = "main\u3000修正" // git allows any space but ASCII's
	u.Sh("git checkout -qb " + wide)
	other := u.Commit(nil)
	repo := gittest.Open(t, git.Options{URL: serve(t, nil) + u.Dir, Token: fixedToken(testToken)})
	gittest.Equal(t, "branches", gittest.Must(repo.List(t.Context())), git.Branches{"main": base, wide: other})
}

func TestAListedCommitThatIsGoneGivesWayToItsBranch(t *testing.T) {
	t.Parallel()
	u, head := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	gone := strings.Repeat("1", 40)
	listing := git.Branches{"main": gone, "deleted": gone}
	found := gittest.Must(gittest.Open(t, git.Options{URL: u.Dir}).FetchBranches(t.Context(), listing, "main", "deleted"))
	gittest.Equal(t, "heads", found, git.Branches{"main": head})
}

func TestACancelledTransferEnds(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		cancel()
		<-r.Context().Done()
	})
	_, err := gittest.Open(t, git.Options{URL: server + "/r", Token: fixedToken(testToken)}).Fetch(ctx, git.BranchRef("main"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestOnlyTheMachinesNetworkSettingsApply(t *testing.T) {
	server := httptest.NewTLSServer(gitBackend())
	t.Cleanup(server.Close)
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1\n", ".gitattributes": "a filter=planted\n"})
	home := t.TempDir()
	ran := filepath.Join(home, "ran")
	gittest.Files{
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
	}.Write(t, home)
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	t.Setenv("GIT_WORK_TREE", home)
	t.Setenv("GIT_SSL_CAINFO", "")
	gittest.Check(t, os.Unsetenv("GIT_SSL_CAINFO"))

	repo := gittest.Open(t, git.Options{URL: server.URL + u.Dir}, base)
	_, ws := gittest.CheckOut(t, repo, base)
	gittest.Equal(t, "a", gittest.ReadFiles(t, os.DirFS(ws.Root()))["a"], "1\n")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the machine's hook or filter ran")
	}
	response, err := (&http.Client{Transport: gittest.Must(repo.HTTPTransport())}).Get(server.URL)
	gittest.Check(t, err)
	gittest.Check(t, response.Body.Close())
}

func addSubmodule(u gittest.Upstream, path, address, commit string) string {
	return u.Sh(fmt.Sprintf(`git config -f .gitmodules submodule.%[1]s.path %[1]s; git config -f .gitmodules submodule.%[1]s.url '%[2]s'
		git add .gitmodules; git update-index --add --cacheinfo 160000,%[3]s,%[1]s; git commit -qm module; git rev-parse HEAD`, path, address, commit))
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	server := serve(t, nil)
	inner, innerHead := gittest.NewUpstream(t, gittest.Files{"inner": "i"})
	lib, _ := gittest.NewUpstream(t, gittest.Files{"lib": "l"})
	libHead := addSubmodule(lib, "deep", server+"/old-name"+inner.Dir, innerHead)
	private, privateHead := gittest.NewUpstream(t, gittest.Files{"private": "p"})
	u, _ := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	addSubmodule(u, "lib", "../"+filepath.Base(lib.Dir), libHead)
	addSubmodule(u, "local", private.Dir, privateHead)
	addSubmodule(u, "gone", server+"/gone", privateHead)
	trusted := addSubmodule(u, "other", serve(t, nil)+private.Dir, privateHead)
	head := addSubmodule(u, "strangers", server+private.Dir, privateHead)

	repo := gittest.Open(t, git.Options{URL: server + u.Dir, Token: fixedToken(testToken)}, trusted, head)
	dir := t.TempDir()
	tree, err := worktree.New(t.Context(), repo, git.CheckoutOptions{Dir: dir, Commit: head, Trusted: trusted})
	gittest.Check(t, err)
	got := gittest.ReadFiles(t, os.DirFS(dir))
	delete(got, ".gitmodules")
	delete(got, "lib/.gitmodules")
	gittest.Equal(t, "files", got, gittest.Files{"a": "1", "lib/lib": "l", "lib/deep/inner": "i"})
	var missing []string
	for _, omission := range tree.Missing {
		missing = append(missing, omission.Path)
	}
	gittest.Equal(t, "missing", missing, []string{"gone", "local", "other", "strangers"})
	assertNoToken(t, repo.Dir(), dir)

	r := gittest.Run{Upstream: u, Repo: repo, Tree: tree, Workspace: gittest.LocalWorkspace(t, dir)}
	change, left := r.Export()
	gittest.Equal(t, "untouched", []int{len(change.Files), len(left)}, []int{0, 0})
	r.Agent("echo 2 >a; echo 2 >lib/lib; rmdir gone")
	change, left = r.Export()
	gittest.Equal(t, "left out", left, []screen.Omission{{Path: "lib", Reason: screen.ReasonSubmodule}})
	screened, held, err := screen.Apply(t.Context(), repo, change, screen.Rules{})
	gittest.Check(t, err)
	gittest.Equal(t, "held", held, []screen.Omission{{Path: "gone", Reason: screen.ReasonSubmodule}})
	gittest.Equal(t, "kept", gittest.Summary(screened), []string{"modified a"})
}

func assertNoToken(t *testing.T, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		gittest.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content := gittest.Must(os.ReadFile(path))
				if bytes.Contains(content, []byte(testToken)) || bytes.Contains(content, []byte(git.BasicCredentials(testToken))) {
					t.Errorf("%s holds the token", path)
				}
			}
			return err
		}))
	}
}

func TestSubmoduleURLs(t *testing.T) {
	t.Parallel()
	parent := gittest.Must(url.Parse("https://git.example:8443/org/app.git"))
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
		if address, err := git.SubmoduleURL(parent, text); err == nil {
			got = address.String()
		}
		gittest.Equal(t, text, got, want)
	}
}
