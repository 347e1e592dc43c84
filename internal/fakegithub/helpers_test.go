package fakegithub_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
)

type (
	files = fakegithub.Files
	obj   = map[string]any
)

const widgets = "/repos/acme/widgets"

// world is a private repository in which alice may write, and a client with its Actions token.
type world struct {
	*testing.T
	gh     *fakegithub.Server
	repo   *fakegithub.Repo
	token  string
	accept string
}

func newWorld(t *testing.T) world {
	t.Parallel()
	gh := githubtest.New(t)
	repo := gh.AddRepo(fakegithub.RepoSpec{Name: "acme/widgets", Private: true, Files: files{"a.txt": numbered(40, nil), "dir/b.txt": "b\n"}})
	repo.Grant(fakegithub.Write, "alice")
	return world{T: t, gh: gh, repo: repo, token: repo.ActionsToken()}
}

// numbered is the lines "1" to "n", with some replaced.
func numbered(n int, changed map[int]string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		if line, ok := changed[i]; ok {
			text.WriteString(line)
		} else {
			fmt.Fprintln(&text, i)
		}
	}
	return text.String()
}

// openPull opens a pull request by bob that changes lines 5 and 30 of a.txt.
func (w world) openPull(body string) *fakegithub.Pull {
	w.repo.Commit("bob", "topic", "Change", files{"a.txt": numbered(40, map[int]string{5: "five\n", 30: "thirty\n"})})
	return w.repo.OpenPull(fakegithub.PullSpec{Author: "bob", Head: "topic", Body: body})
}

func (w world) as(token string) world {
	w.token = token
	return w
}

type answer struct {
	*testing.T
	status int
	header http.Header
	text   string
}

func (w world) do(method, target string, body any) answer {
	var content io.Reader
	if body != nil {
		content = bytes.NewReader(ok(json.Marshal(body)))
	}
	if strings.HasPrefix(target, "/") {
		target = w.gh.APIURL + target
	}
	r := ok(http.NewRequest(method, target, content))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", w.accept)
	if w.token != "" {
		r.Header.Set("Authorization", "Bearer "+w.token)
	}
	return w.send(r)
}

func (w world) send(r *http.Request) answer {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return answer{T: w.T, text: err.Error()}
	}
	defer response.Body.Close()
	return answer{w.T, response.StatusCode, response.Header, string(ok(io.ReadAll(response.Body)))}
}

func (w world) get(target string) answer { return w.do(http.MethodGet, target, nil) }

func (w world) post(target string, body any) answer { return w.do(http.MethodPost, target, body) }

// is checks the status, and that the body holds each text.
func (a answer) is(status int, texts ...string) answer {
	a.Helper()
	if a.status != status {
		a.Fatalf("status %d, want %d: %.600s", a.status, status, a.text)
	}
	contains(a.T, a.text, texts...)
	return a
}

// at returns the value at a dotted path; "#" is the length of a list.
func (a answer) at(path string) string {
	a.Helper()
	var value any
	decoder := json.NewDecoder(strings.NewReader(a.text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		a.Fatalf("%v: %s", err, a.text)
	}
	for key := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		fields, _ := value.(obj)
		found := true
		if index, err := strconv.Atoi(key); err == nil && index < len(list) {
			value = list[index]
		} else if key == "#" && list != nil {
			value = len(list)
		} else {
			value, found = fields[key]
		}
		if !found {
			a.Fatalf("no %s in %.900s", path, a.text)
		}
	}
	return fmt.Sprint(value)
}

// has checks pairs of path and value.
func (a answer) has(pairs ...any) answer {
	a.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := a.at(pairs[i].(string)), fmt.Sprint(pairs[i+1]); got != want {
			a.Errorf("%s is %q, want %q", pairs[i], got, want)
		}
	}
	return a
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in: %.900s", part, text)
		}
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// clone is a work tree made with the real git.
type clone struct {
	*testing.T
	dir string
}

func (w world) remote() string {
	return strings.Replace(w.repo.CloneURL, "://", "://x-access-token:"+w.token+"@", 1)
}

func (w world) clone(options ...string) clone {
	w.Helper()
	c := clone{w.T, w.TempDir()}
	c.git(append([]string{"clone", "-q", w.remote(), "."}, options...)...)
	return c
}

func (c clone) try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=bot", "-c", "user.email=bot@example.com", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c clone) git(args ...string) string {
	c.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.Fatalf("git %v: %v: %s", args, err, out)
	}
	return out
}

func (c clone) refused(args ...string) string {
	c.Helper()
	out, err := c.try(args...)
	if err == nil {
		c.Fatalf("git %v succeeded: %s", args, out)
	}
	return out
}

func (c clone) commit(path, content string) {
	c.Helper()
	path = filepath.Join(c.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		c.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		c.Fatal(err)
	}
	c.git("add", "-A")
	c.git("commit", "-qm", "Change")
}
