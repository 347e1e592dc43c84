package fakegithub

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// openRepo authorises a git or LFS request, and returns the path after the repository.
func (c *call) openRepo(write bool) (rest string, err error) {
	defer c.lock()()
	parts := strings.SplitN(c.Path, "/", 4)
	if len(parts) < 4 {
		return "", notFound()
	}
	if c.authenticate() != nil || c.who.app != nil {
		const reason = "Invalid username or token. Password authentication is not supported for Git operations."
		return "", refuse(http.StatusUnauthorized, reason)
	}
	if _, _, basic := c.http.BasicAuth(); c.who.user != nil && !basic {
		return "", refuse(http.StatusUnauthorized, "invalid credentials")
	}
	c.repo = c.repos[strings.ToLower(parts[1]+"/"+strings.TrimSuffix(parts[2], ".git"))]
	visible := c.repo != nil && c.who.sees(c.repo)
	switch {
	case c.who.user == nil && (write || !visible):
		return "", refuse(http.StatusUnauthorized, "No anonymous access.")
	case !visible:
		return "", refuse(http.StatusNotFound, "Repository not found.")
	case c.who.may(c.repo, "contents:read") != nil:
		return "", refuse(http.StatusForbidden, "Write access to repository not granted.")
	case write && c.who.may(c.repo, "contents:write") != nil:
		return "", refuse(http.StatusForbidden, fmt.Sprintf("Permission to %s.git denied to %s.", c.repo.FullName, c.Login))
	}
	return "/" + parts[3], nil
}

func (c *call) serveGit() error {
	path, err := c.openRepo(c.Writes || c.query("service") == "git-receive-pack")
	if err != nil {
		return err
	}
	if c.Writes {
		return c.receivePack(path)
	}
	c.runBackend(path)
	return nil
}

func (c *call) runBackend(path string) {
	backend := cgi.Handler{
		Path: c.gitPath, Args: []string{"http-backend"}, Dir: c.repo.Dir,
		Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+c.repo.Dir, "PATH_INFO="+path, "GIT_HTTP_EXPORT_ALL=1"),
	}
	backend.ServeHTTP(c.out, c.http)
}

// receivePack judges a push before git sees it, since no hook can word a
// refusal the way GitHub does.
func (c *call) receivePack(path string) error {
	updates, sideband, pack := parsePush(c.body)
	if err := c.repo.storePack(pack); err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	if broken := c.judgeAll(updates); broken != nil {
		c.reportRefusal(updates, broken, sideband)
		return nil
	}
	c.runBackend(path)
	for _, u := range updates {
		if cmp.Or(c.repo.ref(u.ref), zeroSHA) == u.new {
			c.pushed(u)
		}
	}
	return nil
}

func (c *call) pushed(u refUpdate) {
	r := c.repo
	if base := r.ref(heads + r.DefaultBranch); base != "" && base != u.new && u.new != zeroSHA {
		r.compare(base, u.new) // a pull request will need this, and would hold the lock for it
	}
	defer c.lock()()
	r.refMoved(c.Login, u)
}

func parsePush(body []byte) (updates []refUpdate, sideband bool, pack []byte) {
	rest := bytes.NewReader(body)
	for lines := pktline.NewScanner(rest); lines.Scan() && len(lines.Bytes()) > 0; {
		command, capabilities, _ := strings.Cut(string(lines.Bytes()), "\x00")
		sideband = sideband || strings.Contains(capabilities, "side-band")
		if f := strings.SplitN(strings.TrimSuffix(command, "\n"), " ", 3); len(f) == 3 {
			updates = append(updates, refUpdate{old: f[0], new: f[1], ref: f[2]})
		}
	}
	return updates, sideband, body[len(body)-rest.Len():]
}

// storePack makes the pushed objects readable, so that they can be judged.
func (r *Repo) storePack(pack []byte) error {
	const headerSize, looseLimit = 12, 100
	if len(pack) < headerSize {
		return nil
	}
	args := []string{"unpack-objects", "-q"}
	if binary.BigEndian.Uint32(pack[8:]) > looseLimit {
		args = []string{"index-pack", "--stdin", "--fix-thin"}
	}
	_, err := r.server.git(r.Dir, bytes.NewReader(pack), args...)
	return err
}

func (c *call) judgeAll(updates []refUpdate) *violation {
	unlock := c.lock()
	rules := c.repo.rules
	unlock()
	for _, u := range updates {
		if broken := c.repo.judge(rules, c.who, u); broken != nil {
			return broken
		}
	}
	return nil
}

func (c *call) reportRefusal(updates []refUpdate, broken *violation, sideband bool) {
	var report bytes.Buffer
	status := pktline.NewEncoder(&report)
	check(status.EncodeString("unpack ok\n"))
	for _, u := range updates {
		check(status.Encodef("ng %s %s\n", u.ref, broken.reason))
	}
	check(status.Flush())
	c.out.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	if !sideband {
		must(report.WriteTo(c.out))
		return
	}
	bands := pktline.NewEncoder(c.out)
	if broken.remote != "" {
		check(bands.EncodeString("\x02" + broken.remote))
	}
	check(bands.EncodeString("\x01" + report.String()))
	check(bands.Flush())
}
