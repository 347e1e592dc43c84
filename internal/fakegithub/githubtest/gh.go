//go:build integration

package githubtest

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// GH runs the real gh program against the fake, and returns what it prints.
// gh insists on HTTPS over TCP, so all its traffic goes through a Unix socket.
func GH(t testing.TB, server *fakegithub.Server, token string, args ...string) []byte {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	home, err := os.MkdirTemp("", "gh") // t.TempDir can be too long for a socket's name
	must(err)
	defer os.RemoveAll(home)
	socket := filepath.Join(home, "socket")
	listener, err := net.Listen("unix", socket)
	must(err)
	web := &http.Server{Handler: server, ReadHeaderTimeout: time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(listener) }) // until Close
	defer serving.Wait()
	defer web.Close()
	must(os.WriteFile(filepath.Join(home, "config.yml"), []byte("version: 1\nhttp_unix_socket: "+socket+"\n"), 0o600))

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = home, &stderr
	cmd.Env = fakegithub.Env{
		"PATH": os.Getenv("PATH"), "HOME": home, "GH_CONFIG_DIR": home, "GH_HOST": "127.0.0.1", "GH_ENTERPRISE_TOKEN": token,
		"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "GH_PROMPT_DISABLED": "1",
	}.List()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("gh %v: %v\n%s", args, err, &stderr)
	}
	return out
}

// PullView is a pull request as `gh pr view --json` shows it.
type PullView struct {
	Number                               int
	Title, Body, State, URL              string
	IsDraft                              bool
	HeadRefName, HeadRefOid, BaseRefName string
	Author                               struct{ Login string } // a bot's is "app/SLUG"
	Files                                []struct{ Path string }
	Comments                             []struct{ Body string }
	Reviews                              []struct{ State, Body string }
	Commits                              []struct{ Oid, MessageHeadline string }
	ReviewRequests                       []struct{ Login string }
	ClosingIssuesReferences              []struct{ Number int }
}

// ViewPull reads a pull request with the real gh program, as the repository's owner.
func ViewPull(t testing.TB, server *fakegithub.Server, repo *fakegithub.Repo, number int) PullView {
	t.Helper()
	const fields = "number,title,body,state,url,isDraft,headRefName,headRefOid,baseRefName,author," +
		"files,comments,reviews,commits,reviewRequests,closingIssuesReferences"
	token := server.UserToken(repo.Owner)
	out := GH(t, server, token, "pr", "view", strconv.Itoa(number), "--repo", repo.FullName, "--json", fields)
	var view PullView
	if err := json.Unmarshal(out, &view); err != nil {
		t.Fatalf("gh printed %s: %v", out, err)
	}
	return view
}
