package fakegithub_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestAPushFromAShallowCloneBecomesAPull(t *testing.T) {
	w := newWorld(t)
	w.repo.Commit("alice", "main", "Second", files{"c.txt": "c"})
	issue := w.repo.OpenIssue("bob", "Broken", "")
	work := w.clone("--depth=1")
	equal(t, work.git("rev-list", "--count", "HEAD"), 1)
	work.commit("c.txt", "fixed")
	work.git("push", "origin", "HEAD:refs/heads/fix#1+é")

	w.post(widgets+"/pulls", obj{"title": "Fix", "head": "fix#1+é", "base": "main", "body": "Fixes #1, not `fixes #3`"}).is(201).
		has("number", 2, "user.login", fakegithub.ActionsBot, "changed_files", 1)
	w.repo.OpenIssue("bob", "Other", "")
	pull := w.repo.Pulls()[0]
	equal(t, w.repo.Files(pull.Head)["c.txt"], "fixed")
	equal(t, len(pull.Closes()), 1)

	work.commit("c.txt", "fixed again")
	equal(t, w.gh.EventsOf(func() { work.git("push", "origin", "HEAD:refs/heads/fix#1+é") }), "[push pull_request.synchronize]")
	equal(t, w.repo.Pull(2).HeadSHA, work.git("rev-parse", "HEAD"))

	pull.Merge("alice")
	equal(t, w.repo.Issue(issue.Number).State, "closed")
	equal(t, w.repo.Files("main")["c.txt"], "fixed again")
}

func TestAForkIsFetchedByItsPullRefOrBySHA(t *testing.T) {
	w := newWorld(t)
	fork := w.repo.Fork("bob")
	old := fork.Commit("bob", "topic", "One", files{"new.txt": "1"})
	pull := w.repo.OpenPull(fakegithub.PullSpec{Author: "bob", Head: "bob:topic"})
	head := fork.Commit("bob", "topic", "Two", files{"new.txt": "2"})

	work := w.clone("--filter=blob:none", "--no-checkout")
	contains(t, work.git("rev-list", "--objects", "--missing=print", "HEAD"), "\n?")
	work.git("fetch", "--depth=1", "origin", old)
	work.git("fetch", "origin", "refs/pull/1/head")
	equal(t, work.git("rev-parse", "FETCH_HEAD"), head)
	contains(t, work.refused("push", "-f", "origin", "HEAD:refs/pull/1/head"), "deny updating a hidden ref")
	equal(t, w.repo.Branches(), "[main]")

	w.get(widgets+"/pulls/1").is(200).has("head.repo.full_name", "bob/widgets", "head.sha", head)
	pull.DeleteFork()
	w.get(widgets+"/pulls/1").is(200).has("head.repo", nil)
}

func TestGitChecksCredentials(t *testing.T) {
	w := newWorld(t)
	work := w.clone()
	work.commit("c.txt", "c")
	push := func(token string) string { return work.refused("push", w.as(token).remote(), "HEAD:refs/heads/topic") }

	contains(t, work.refused("ls-remote", w.repo.CloneURL), "could not read Username")
	contains(t, push("wrong"), "Authentication failed")
	contains(t, push(w.gh.UserToken("stranger")), "Repository not found")
	contains(t, push(w.repo.ActionsToken(fakegithub.Permissions{"contents": "read"})), "denied to github-actions[bot]", "403")
	equal(t, w.repo.Branches(), "[main]")
}

func TestPushRules(t *testing.T) {
	w := newWorld(t)
	w.repo.Protect("main")
	work := w.clone()
	work.commit("c.txt", "c")
	contains(t, work.refused("push"), "GH006", "(protected branch hook declined)")

	w.repo.Commit("alice", "main", "CI", files{".github/workflows/ci.yml": "on: push"})
	work.git("pull", "--no-rebase", "--no-edit")
	work.git("push", "origin", "HEAD:refs/heads/merged")

	work.commit(".github/workflows/ci.yml", "on: pull_request")
	contains(t, work.refused("push", "origin", "HEAD:merged"), "update workflow `.github/workflows/ci.yml` without `workflows` permission")
	contains(t, work.refused("push", w.as(w.gh.UserTokenWithoutWorkflows("alice")).remote(), "HEAD:merged"), "without `workflow` scope")
	app := w.gh.NewApp("bot", fakegithub.Permissions{"workflows": "write"})
	work.git("push", w.as(app.Install("acme").Token()).remote(), "HEAD:merged")

	w.repo.RequireSignatures()
	work.commit("d.txt", "d")
	contains(t, work.refused("push", "origin", "HEAD:merged"), "GH013", "verified signatures", "(push declined due to repository rule violations)")
	equal(t, w.repo.SHA("merged"), work.git("rev-parse", "HEAD^"))
	work.git("push", "origin", ":merged")
	equal(t, w.repo.Branches(), "[main]")
}

func TestAPushLargerThanGitsBufferIsSentInChunks(t *testing.T) {
	w := newWorld(t)
	noise := make([]byte, 200<<10)
	ok(rand.Read(noise))
	work := w.clone()
	work.commit("big.bin", string(noise))
	work.git("-c", "http.postBuffer=70000", "push")
	content, _ := w.repo.File("main", "big.bin")
	equal(t, content == string(noise), true)
}

func TestACommitKeepsOddFilesAndCanBeImported(t *testing.T) {
	w := newWorld(t)
	odd := files{"sp ace/\"q\"\\\n.txt": "\x00\xff", "run.sh": "no newline", "empty": ""}
	w.repo.Push(fakegithub.Change{
		Files: odd, Executable: []string{"run.sh"}, Symlinks: files{"link": "run.sh"},
		Submodules: files{"sub": strings.Repeat("1", 40)}, Delete: []string{"a.txt", "dir"},
	})
	imported := w.gh.AddRepo(fakegithub.RepoSpec{Name: "acme/copy", From: w.repo.Dir})
	odd["link"] = "run.sh"
	if diff := cmp.Diff(odd, imported.Files("main")); diff != "" {
		t.Error(diff)
	}
	contains(t, fmt.Sprint(imported.Tree("main")), "link 120000", "run.sh 100755", "sub 160000")
}
