//go:build integration

package webhook_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// fleet is real `resolver serve` processes behind a load balancer.
type fleet struct {
	t       testing.TB
	gh      *fakegithub.Server
	app     *fakegithub.App
	repos   []*fakegithub.Repo
	model   *llmtest.Model
	program string
	env     fakegithub.Env
	nodes   []*node
}

// node is a place in the fleet, which one process after another fills.
type node struct {
	*fleet
	stateDir string
	args     []string
	process  *exec.Cmd
	logs     logBuffer
	address  atomic.Pointer[url.URL]
}

func newFleet(t testing.TB, answer llmtest.Step) *fleet {
	f := &fleet{t: t, model: llmtest.New().ThenAlways(answer), program: filepath.Join(t.TempDir(), "resolver")}
	// It is installed as a deployment would. The linker's own file may be mapped in
	// huge pages, which PSS counts whole.
	for _, command := range [][]string{{"go", "build", "-o", f.program + ".built", "../cmd/resolver"}, {"install", f.program + ".built", f.program}} {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	var err error
	f.gh, err = fakegithub.Start()
	check(t, err)
	t.Cleanup(func() { f.gh.Close() })
	f.app = f.gh.NewApp("resolver")
	f.app.Install("acme")
	for i := range 4 {
		repo := f.gh.NewRepo(fmt.Sprint("acme/calc", i), story.Files())
		repo.Grant(fakegithub.Write, story.Maintainer)
		f.repos = append(f.repos, repo)
	}
	provider := fakemodel.Start(f.model)
	t.Cleanup(provider.Close)
	f.env = fakegithub.Env{
		"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "RESOLVER_SANDBOX": story.Sandbox,
		"RESOLVER_ACCOUNTS": "acme", "RESOLVER_SITE_TOKEN": siteToken, "RESOLVER_DAILY_BUDGET": "$10000",
	}
	maps.Copy(f.env, f.app.Env())
	maps.Copy(f.env, provider.Env(llm.Messages))
	return f
}

// launch starts processes at the same time. On SQLite they share one state
// folder; with a database's address each has its own, as on several machines.
func (f *fleet) launch(count int, database string, args ...string) {
	var stateDir string
	for range count {
		if stateDir == "" || database != "" {
			stateDir = f.t.TempDir()
		}
		n := &node{fleet: f, stateDir: stateDir, args: append([]string{"serve", "--listen=127.0.0.1:0", "--database=" + database, "--state-dir=" + stateDir}, args...)}
		f.nodes = append(f.nodes, n)
		n.spawn()
		f.t.Cleanup(n.close)
	}
	for _, n := range f.nodes {
		n.await(0)
	}
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(f.nodes[turn.Add(1)%int64(count)].address.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Transport:    &http.Transport{DisableKeepAlives: true},
	})
	f.t.Cleanup(balancer.Close)
	f.app.SetWebhook(fakegithub.Webhook{URL: balancer.URL + "/webhook"})
}

// label opens and labels the nth issue of a test.
func (f *fleet) label(n int) *fakegithub.Event {
	return f.repos[n%len(f.repos)].OpenIssue(story.Reporter, fmt.Sprint("add subtracts ", n), "").AddLabel(story.Maintainer, "fix-me")
}

func (f *fleet) pulls() (count int) {
	for _, repo := range f.repos {
		count += len(repo.Pulls())
	}
	return count
}

func (n *node) spawn() {
	n.process = exec.Command(n.program, n.args...)
	n.process.Env, n.process.Stderr, n.process.WaitDelay = n.env.List(), &n.logs, time.Second
	check(n.t, n.process.Start())
}

// await waits for the process to listen, given how many before it did.
func (n *node) await(earlier int) {
	eventually(n.t, "a server listens", func() bool { return len(n.logged("listening")) > earlier })
	n.address.Store(&url.URL{Scheme: "http", Host: n.logged("listening")[earlier].Address})
}

func (n *node) start() {
	earlier := len(n.logged("listening"))
	n.spawn()
	n.await(earlier)
}

func (n *node) url() string { return n.address.Load().String() }

func (n *node) end(signal syscall.Signal) {
	check(n.t, n.process.Process.Signal(signal))
	n.address.Store(&url.URL{}) // its port may pass to another program
	if err := n.process.Wait(); err != nil && signal != syscall.SIGKILL {
		n.t.Errorf("after %v: %v", signal, err)
	}
}

func (n *node) close() {
	if n.process.ProcessState == nil {
		n.end(syscall.SIGKILL)
	}
	_ = sandbox.RemoveAll(n.stateDir) // a killed run leaves folders that TempDir cannot remove
	for line := range strings.Lines(n.logs.String()) {
		if n.t.Failed() && !strings.Contains(line, `"level":"INFO"`) {
			n.t.Logf("%.400s", line)
		}
	}
}

type logLine struct {
	Time         time.Time
	Run, Address string
}

func (n *node) logged(message string) (lines []logLine) {
	wanted := fmt.Sprintf(`"msg":%q`, message)
	for text := range strings.Lines(n.logs.String()) {
		var line logLine
		if strings.Contains(text, wanted) && json.Unmarshal([]byte(text), &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines
}
