package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestEachWriteTakesEffectOnce(t *testing.T) {
	for _, fault := range []fakegithub.Fault{{}, {After: true}, {Drop: true}, {Drop: true, After: true}} {
		t.Run(fmt.Sprintf("drop=%v,after=%v", fault.Drop, fault.After), func(t *testing.T) {
			w, ctx := newWorld(t), t.Context()
			issue, theirs := w.repo.OpenIssue("bob", "Bug", ""), w.pull()
			theirs.Review("bob", fakegithub.Commented, "Hm", fakegithub.Note{Path: "a.txt", Line: 2, Body: "Why?"})
			thread := must(w.client.Discussion(ctx, theirs.Number)).Threads[0]
			w.repo.Commit("alice", "resolver/issue-1", "Fix", fakegithub.Files{"a.txt": "fixed\n"})
			var injected []*fakegithub.Injected
			for _, path := range []string{"comments", "pulls", "replies", "reviews", "requested_reviewers"} {
				fault.On = "POST .*/" + path + "$"
				injected = append(injected, w.Inject(fault))
			}

			for range 2 {
				client := w.with(w.repo.ActionsToken())
				must(client.PutComment(ctx, issue.Number, marker, "Working"))
				ours := must(client.EnsurePullRequest(ctx, Proposal{Head: "resolver/issue-1", Base: "trunk", Title: "Fix", Body: strings.TrimSpace}))
				check(client.RequestReview(ctx, ours.Number, "alice"))
				must(client.Reply(ctx, theirs.Number, thread, marker, "Because."))
				check(client.Resolve(ctx, thread))
				must(client.PostReview(ctx, theirs.Number, NewReview{Marker: marker, Body: "Fine", Comments: []InlineComment{{Path: "a.txt", StartLine: 2, Line: 3, Body: "Nit"}}}))
			}

			for _, i := range injected {
				equal(t, i.Struck(), 1)
			}
			threads := theirs.Threads()
			equal(t, []int{len(issue.Comments()), len(w.repo.Pulls()), len(threads), len(threads[0].Comments)}, []int{1, 2, 2, 2})
			equal(t, []any{w.repo.Pulls()[1].Reviewers, threads[0].Resolved, threads[1].StartLine}, []any{[]string{"alice"}, true, 2})
		})
	}
}

func TestStatusCommentIsTheBotsOwn(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	issue := w.repo.OpenIssue("bob", "Bug", "")
	for range 100 {
		issue.Comment("eve", "Forged "+marker)
	}
	first := must(w.client.PutComment(ctx, 1, marker, "Working"))
	equal(t, w.calls(func() { must(w.client.PutComment(ctx, 1, marker, "Still working")) }), 1)
	equal(t, must(w.with(w.repo.ActionsToken()).PutComment(ctx, 1, marker, "Done")), first)
	equal(t, []string{issue.Comments()[99].Body, issue.Comments()[100].Body}, []string{"Forged " + marker, "Done\n\n" + marker})

	self := must(w.client.Identity(ctx))
	equal(t, must(w.client.Issue(ctx, 1)).Comments[100].OnlyBy(self), true)
	issue.Comments()[100].Edit("alice", "Changed "+marker)
	equal(t, must(w.client.Issue(ctx, 1)).Comments[100].OnlyBy(self), false)

	issue.Comments()[100].Delete("alice")
	must(w.client.PutComment(ctx, 1, marker, "```\n"+strings.Repeat("A long log\n", 30000)+"```"))
	if body := issue.Comments()[100].Body; len(body) > maxBodyBytes || !strings.HasSuffix(body, "```\n\n…\n\n"+marker) {
		t.Errorf("%d bytes that end in %q", len(body), body[len(body)-50:])
	}
}

func TestEnsurePullRequest(t *testing.T) {
	proposal := Proposal{Head: "fix/#1+é", Base: "trunk", Title: "Fix", Body: func(current string) string { return current + "More." }, Draft: true}
	story := func(name string, tell func(*testing.T, *world)) {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.repo.Commit("alice", proposal.Head, "Fix", fakegithub.Files{"a.txt": "fixed\n"})
			tell(t, w)
		})
	}
	story("updates", func(t *testing.T, w *world) {
		must(w.client.EnsurePullRequest(t.Context(), proposal))
		for i, draft := range []bool{false, true} {
			got := must(w.client.EnsurePullRequest(t.Context(), Proposal{Head: proposal.Head, Base: "trunk", Title: "Better", Body: proposal.Body, Draft: draft}))
			pull := w.repo.Pull(got.Number)
			equal(t, []any{got.Draft, pull.Draft, pull.Title, pull.Body}, []any{draft, draft, "Fix", strings.Repeat("More.", i+2)})
		}
	})
	story("no drafts", func(t *testing.T, w *world) {
		w.repo.ForbidDrafts()
		for range 2 {
			equal(t, must(w.client.EnsurePullRequest(t.Context(), proposal)).Draft, false)
		}
	})
	story("a person is faster", func(t *testing.T, w *world) {
		w.Before("POST .*/pulls$", func() { w.repo.OpenPull(fakegithub.PullSpec{Author: "alice", Head: proposal.Head, Title: "Mine"}) })
		got := must(w.client.EnsurePullRequest(t.Context(), proposal))
		equal(t, w.repo.Pull(got.Number).Title, "Mine")
		check(w.client.RequestReview(t.Context(), got.Number, "alice"))
	})
	story("forbidden", func(t *testing.T, w *world) {
		w.repo.ForbidActionsPulls()
		_, err := w.client.EnsurePullRequest(t.Context(), proposal)
		if forbidden, ok := errors.AsType[*PullRequestsForbiddenError](err); !ok || forbidden.CompareURL != w.repo.URL+"/compare/trunk...fix/%231+%C3%A9?expand=1" {
			t.Errorf("got %v", err)
		}
	})
	story("ahead of its push", func(t *testing.T, w *world) {
		for _, head := range []string{"trunk", "not-seen-yet"} {
			_, err := w.client.EnsurePullRequest(t.Context(), Proposal{Head: head, Base: proposal.Head, Title: "Nothing", Body: proposal.Body})
			if !Passing(err) {
				t.Errorf("%s: got %v", head, err)
			}
		}
	})
}

func TestReviewIsPostedDespiteABadAnchorAndAPendingReview(t *testing.T) {
	w := newWorld(t)
	pull := w.pull()
	pull.Review(fakegithub.ActionsBot, fakegithub.Pending, "Left behind")
	posted := must(w.client.PostReview(t.Context(), pull.Number, NewReview{
		CommitSHA: pull.HeadSHA, Marker: marker, Body: "Summary", Comments: []InlineComment{{Path: "a.txt", Line: 99, Body: "Outside"}},
	}))
	reviews := pull.Reviews()
	equal(t, []any{posted.InBody, len(reviews), reviews[0].State, reviews[0].Body}, []any{true, 1, "COMMENTED", "Summary\n\n#### `a.txt:99`\n\nOutside\n\n" + marker})
}

func TestAPersonsPendingReviewIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	pull := w.pull()
	pull.Review("alice", fakegithub.Pending, "An hour's work")
	must(w.with(w.UserToken("alice")).PostReview(t.Context(), pull.Number, NewReview{Marker: marker, Body: "Summary"}))
	equal(t, []string{pull.Reviews()[0].Body, pull.Comments()[0].Body}, []string{"An hour's work", "Summary\n\n" + marker})
}

func TestVerifiedCommitHasTheSameTree(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	equal(t, must(w.client.RequiresSignatures(ctx, "trunk")), false)
	w.repo.RequireSignatures()
	equal(t, must(w.client.RequiresSignatures(ctx, "resolver/issue-1")), true)

	// The change is made in another repository, so that this one lacks its objects.
	draft := w.NewRepo("acme/draft", fakegithub.Files{"a.txt/now-a-folder": "\x00\xff\r\n", "empty": ""})
	draft.Push(fakegithub.Change{
		Author: "alice", Message: "More", Files: fakegithub.Files{"run me.sh": "true"}, Executable: []string{"run me.sh"},
		Symlinks: fakegithub.Files{"link": "empty"}, Submodules: fakegithub.Files{"module": w.repo.SHA("trunk")},
	})
	commit := NewCommit{Message: "Fix", Parents: []string{w.repo.SHA("trunk")}, BaseTree: w.repo.TreeSHA("trunk"), Tree: draft.TreeSHA("main")}
	files := draft.Files("main")
	for _, entry := range draft.Tree("main") {
		commit.Entries = append(commit.Entries, Entry{entry.Path, entry.Mode, entry.SHA, func() ([]byte, error) { return []byte(files[entry.Path]), nil }})
	}
	if _, err := w.client.CreateVerifiedCommit(ctx, commit); err == nil || !strings.Contains(err.Error(), "not the tested tree") {
		t.Errorf("without the deletions: %v", err)
	}
	commit.Entries = append(commit.Entries, Entry{Path: "a.txt"}, Entry{Path: "dir/b.txt"})
	made := w.repo.Log(must(w.client.CreateVerifiedCommit(ctx, commit)))[0]
	equal(t, []any{made.Tree, made.Parents, made.Verified}, []any{commit.Tree, commit.Parents, true})
	if _, err := w.with(w.UserToken("alice")).CreateVerifiedCommit(ctx, commit); !errors.Is(err, ErrUnsigned) {
		t.Errorf("with a personal token: %v", err)
	}
}

func TestBranchProtectionOnAServerWithoutRulesets(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":{"repository":{"ref":{"refUpdateRule":{"requiresSignatures":true}}}}}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	client := must(New(Options{Endpoints: Endpoints{Server: server.URL}, Token: "token"})).Client(Access{Owner: "acme", Name: "app"})
	equal(t, must(client.RequiresSignatures(t.Context(), "trunk")), true)
}
