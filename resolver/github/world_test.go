package github

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
)

const marker = "<!-- resolver:test -->"

// world is a private repository to which alice may write, seen with the Actions token.
type world struct {
	*fakegithub.Server
	t      *testing.T
	repo   *fakegithub.Repo
	client *Client
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Server: githubtest.New(t), t: t}
	w.repo = w.AddRepo(fakegithub.RepoSpec{Name: "acme/app", Private: true, DefaultBranch: "trunk", Files: fakegithub.Files{"a.txt": "one\n", "dir/b.txt": "b\n"}})
	w.repo.Grant(fakegithub.Write, "alice")
	w.client = w.with(w.repo.ActionsToken())
	return w
}

func (w *world) host(options Options) *Host {
	options.Endpoints.API = w.APIURL
	return must(New(options))
}

// with gives a client that remembers nothing, as in a later run.
func (w *world) with(token string) *Client {
	return w.host(Options{Token: token}).Client(Access{Owner: "acme", Name: "app"})
}

func (w *world) pull() *fakegithub.Pull {
	w.repo.Commit("alice", "topic", "Change", fakegithub.Files{"a.txt": "one\ntwo\nthree\n"})
	return w.repo.OpenPull(fakegithub.PullSpec{Author: "alice", Head: "topic", Title: "Change"})
}

// calls counts the requests that act makes.
func (w *world) calls(act func()) int {
	before := len(w.Requests())
	act()
	return len(w.Requests()) - before
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
