package fakegithub_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func Example() {
	gh, err := fakegithub.Start()
	if err != nil {
		panic(err)
	}
	defer gh.Close()

	repo := gh.NewRepo("acme/widgets", fakegithub.Files{"add.go": "a - b"})
	event := repo.OpenIssue("bob", "Add subtracts", "").AddLabel("alice", "fix-me")
	repo.Commit("alice", "fix", "Add", fakegithub.Files{"add.go": "a + b"})
	pull := repo.OpenPull(fakegithub.PullSpec{Author: "alice", Head: "fix", Body: "Fixes #1"})

	fmt.Println(event, "by", event.Sender)
	fmt.Println(repo.Files(pull.Head)["add.go"], "closes:", pull.Closes()[0].Title)
	// Output:
	// issues.labeled by alice
	// a + b closes: Add subtracts
}

func TestPeopleChangeTheirMinds(t *testing.T) {
	w := newWorld(t)
	pull := w.openPull("")
	comment := pull.Comment("bob", "one")
	note := pull.Review("alice", fakegithub.Commented, "Hm", fakegithub.Note{Path: "a.txt", Line: 5, Body: "this"}).Comments[0]
	pull.AddLabel("alice", "fix-me")
	equal(t, pull.RemoveLabel("alice", "FIX-ME"), "pull_request.unlabeled")
	payload(t, comment.Edit("alice", "two")).has("changes.body.from", "one", "comment.body", "two")
	w.get(fmt.Sprint(widgets, "/issues/comments/", comment.ID)).is(200).has("body", "two")
	equal(t, comment.Body, "one")
	comment.Delete("bob")
	equal(t, len(pull.Comments()), 0)

	note.Edit("alice", "that")
	pull.Threads()[0].Resolve("alice")
	thread := pull.Threads()[0]
	equal(t, []any{thread.Resolved, thread.Comments[0].Body}, "[true that]")
	thread.Unresolve()
	equal(t, pull.Threads()[0].Resolved, false)

	pull.Close("bob")
	head := w.repo.Commit("bob", "topic", "Later", files{"c.txt": "later\n"})
	equal(t, w.repo.Pull(1).HeadSHA, pull.HeadSHA)
	pull.Reopen("bob")
	equal(t, w.repo.Pull(1).HeadSHA, head)
	contains(t, pull.Diff(), "+five\n", "+later\n")
	log := w.repo.Log("main..topic")
	equal(t, []any{len(log), log[0].Message, log[0].Author.Email}, []any{2, "Later", w.gh.User("bob").Email})
}

func TestAStoryCanTakeCredentialsAway(t *testing.T) {
	w := newWorld(t)
	installation := w.gh.NewApp("fixer").Install("acme")
	lasting := w.as(installation.Token())
	w.gh.SetTokenLifetime(10 * time.Minute)
	brief := w.as(installation.Token())
	w.gh.Advance(10 * time.Minute)
	brief.get(widgets).is(401)
	lasting.get(widgets).is(200)
	installation.Uninstall()
	lasting.get(widgets).is(401)
	equal(t, slices.Equal(w.gh.Tokens(), []string{w.token}), true)
	w.gh.Revoke(w.token)
	w.get(widgets).is(401)
}

// BenchmarkHundredRuns is the GitHub side of 100 simultaneous fixes in one
// repository, the clients' git processes included.
func BenchmarkHundredRuns(b *testing.B) {
	for b.Loop() {
		gh := ok(fakegithub.Start())
		repo := gh.NewRepo("acme/widgets", files{"a.txt": "a"})
		w := world{gh: gh, repo: repo, token: repo.ActionsToken()}
		var runs sync.WaitGroup
		for i := range 100 {
			runs.Go(func() {
				branch, work := fmt.Sprint("fix-", i), clone{dir: b.TempDir()}
				issue := repo.OpenIssue("bob", "Bug", "")
				ok(work.try("clone", "--depth=1", w.remote(), "."))
				ok(work.try("commit", "--allow-empty", "-m", branch))
				ok(work.try("push", "origin", "HEAD:refs/heads/"+branch))
				w.post(widgets+"/pulls", obj{"title": "Fix", "head": branch, "base": "main"})
				w.post(fmt.Sprint(widgets, "/issues/", issue.Number, "/comments"), obj{"body": "Done"})
			})
		}
		runs.Wait()
		if pulls, err := len(repo.Pulls()), gh.Close(); pulls != 100 || err != nil {
			b.Fatalf("%d pull requests, %v", pulls, err)
		}
	}
}
