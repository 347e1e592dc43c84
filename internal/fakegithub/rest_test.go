package fakegithub_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestCredentialsDecideWhatIsSeenAndDone(t *testing.T) {
	w := newWorld(t)
	w.repo.OpenIssue("bob", "Issue", "")
	w.openPull("")
	open := w.gh.NewRepo("acme/open", nil)
	open.OpenIssue("bob", "Public", "")
	comment := obj{"body": "hello"}

	w.as("wrong").get(widgets).is(401, "Bad credentials")
	w.as("").get(widgets).is(404)
	w.as("").get("/repos/ACME/open/issues/1").is(200).has("body", nil)
	w.as("").post("/repos/acme/open/issues/1/comments", comment).is(401)
	w.as(w.gh.UserToken("stranger")).post("/repos/acme/open/issues/1/comments", comment).is(201)
	w.as(w.gh.UserToken("stranger")).post("/repos/acme/open/issues/1/labels", obj{"labels": []string{"fix-me"}}).is(403)
	w.as(open.ActionsToken()).get(widgets).is(404)
	w.post("/repos/acme/open/issues/1/comments", comment).is(403, "Resource not accessible by integration")

	issuesOnly := w.as(w.repo.ActionsToken(fakegithub.Permissions{"pull_requests": "read"}))
	issuesOnly.post(widgets+"/issues/1/comments", comment).is(201)
	issuesOnly.post(widgets+"/issues/2/comments", comment).is(403)

	w.get("/user").is(403)
	w.get(widgets).is(200).has("permissions.push", false, "default_branch", "main")
	alice := w.as(w.gh.UserToken("alice"))
	alice.get("/user").is(200).has("login", "alice")
	alice.get(widgets).is(200).has("permissions.push", true)
	alice.get(widgets + "/actions/permissions/workflow").is(403)
	w.as(w.gh.UserToken("acme")).get(widgets+"/actions/permissions/workflow").is(200).has("can_approve_pull_request_reviews", true)
	w.get("/users/github-actions%5Bbot%5D").is(200).has("type", "Bot")
}

func TestRolesAreCoarsened(t *testing.T) {
	w := newWorld(t)
	for role, want := range map[fakegithub.Role]string{
		fakegithub.None: "none", fakegithub.Triage: "read", fakegithub.Maintain: "write", fakegithub.Admin: "admin",
	} {
		w.repo.Grant(role, "carol")
		w.get(widgets+"/collaborators/carol/permission").is(200).has("permission", want, "role_name", role)
	}
	w.gh.DeleteUser("carol")
	w.get(widgets+"/collaborators/carol/permission").is(404, "carol is not a user")
}

func TestListsArePagedByLink(t *testing.T) {
	w := newWorld(t)
	issue := w.repo.OpenIssue("bob", "Long", "")
	for i := range 205 {
		issue.Comment("bob", fmt.Sprint(i))
	}
	w.get(widgets+"/issues/1/comments").has("#", 30)
	var pages []string
	next := regexp.MustCompile(`<([^>]*)>; rel="next"`)
	for link := []string{"", widgets + "/issues/1/comments?per_page=500"}; link != nil; {
		page := w.get(link[1]).is(200)
		pages, link = append(pages, page.at("0.body")+"+"+page.at("#")), next.FindStringSubmatch(page.header.Get("Link"))
	}
	equal(t, pages, "[0+100 100+100 200+5]")
	w.get(widgets+"/issues/1/comments?page=99").is(200, "[]")
}

func TestAnIssuesLife(t *testing.T) {
	w := newWorld(t)
	events := w.gh.EventsOf(func() {
		w.post(widgets+"/labels", obj{"name": "Fix-Me"}).is(201)
		w.post(widgets+"/labels", obj{"name": "fix-me"}).is(422, "already_exists")
		w.post(widgets+"/issues", obj{"title": "Bug", "labels": []string{"fix-me"}}).is(201).has("labels.0.name", "Fix-Me")
		w.post(widgets+"/issues/1/labels", obj{"labels": []string{"FIX-ME", "bug"}}).is(200).has("#", 2)
		w.get(widgets+"/issues?labels=bug").is(200).has("#", 1)
		w.do("DELETE", widgets+"/issues/1/labels/fix-me", nil).is(200).has("#", 1)
		w.do("DELETE", widgets+"/issues/1/labels/fix-me", nil).is(404, "Label does not exist")

		comment := w.post(widgets+"/issues/1/comments", obj{"body": "working"}).is(201).at("url")
		w.do("PATCH", comment, obj{"body": "done"}).is(200)
		eyes := w.post(comment+"/reactions", obj{"content": "eyes"}).is(201).at("id")
		w.post(comment+"/reactions", obj{"content": "eyes"}).is(200).has("id", eyes)
		w.do("DELETE", comment+"/reactions/"+eyes, nil).is(204)
		kept := w.repo.Issue(1).Comments()[0]
		equal(t, []any{kept.Body, kept.Edits[0].Body, len(kept.Reactions)}, "[done working 0]")
		w.do("DELETE", comment, nil).is(204)
		w.get(comment).is(404)
		w.do("PATCH", widgets+"/issues/1", obj{"state": "closed", "title": "Old bug"}).is(200)
	})
	equal(t, events, "[issues.opened issues.labeled issues.labeled issues.unlabeled "+
		"issue_comment.created issue_comment.edited issue_comment.deleted issues.edited issues.closed]")
	w.get(widgets+"/issues/1/events").is(200).has("#", 5, "3.rename.from", "Bug")
	w.get(widgets+"/issues/1/labels").is(200).has("0.name", "bug")
	w.get(widgets+"/labels").is(200).has("#", 2)
	w.get(widgets + "/labels/BUG").is(200)
	w.get(widgets+"/issues").is(200, "[]")
}

func TestSizeLimitsAreExact(t *testing.T) {
	w := newWorld(t)
	w.openPull("")
	edit := func(field string, n int) answer {
		return w.do("PATCH", widgets+"/pulls/1", obj{field: strings.Repeat("é", n)})
	}
	edit("body", 65536).is(200)
	edit("body", 65537).is(422, "body is too long (maximum is 65536 characters)")
	edit("title", 256).is(200)
	edit("title", 257).is(422, "title is too long")
	w.post(widgets+"/issues/1/comments", obj{"body": strings.Repeat("é", 131072)}).is(201)
	w.post(widgets+"/issues/1/comments", obj{"body": strings.Repeat("é", 131072) + "!"}).is(422, "65536 characters")
}

func TestContents(t *testing.T) {
	w := newWorld(t)
	w.repo.Push(fakegithub.Change{Branch: "a/b#c", Files: files{"big": strings.Repeat("x", 1<<20+1)}, Symlinks: files{"link": "a.txt"}})
	w.get(widgets+"/contents/dir/b.txt").is(200).has("content", "Ygo=\n", "size", 2)
	w.get(widgets+"/contents/dir").is(200).has("0.path", "dir/b.txt")
	w.get(widgets + "/contents/big").is(404)
	w.get(widgets+"/contents/big?ref=nowhere").is(404, "No commit found")
	w.get(widgets+"/contents/big?ref=a/b%23c").is(200).has("encoding", "none")
	w.get(widgets+"/contents/link?ref=a/b%23c").is(200).has("target", "a.txt")
	w.get(widgets+"/branches/a/b%23c").is(200).has("commit.sha", w.repo.SHA("a/b#c"))
	w.get(widgets+"/commits/main").is(200).has("author.login", "acme")
	w.get(widgets+"/compare/main...a/b%23c").is(200).has("status", "ahead", "files.#", 2)
	w.accept = "application/vnd.github.raw+json"
	equal(t, w.get(widgets+"/contents/dir/b.txt").is(200).text, "b\n")
}

func TestPrivateImagesNeedAFreshSignedURL(t *testing.T) {
	w := newWorld(t)
	plain := w.repo.Attach("shot.png", []byte("not really a PNG"))
	w.repo.OpenIssue("bob", "Look", "![screen]("+plain+")\n\n<!-- hidden -->")
	w.accept = "application/vnd.github.full+json"
	html := w.get(widgets + "/issues/1").is(200).at("body_html")
	equal(t, strings.Contains(html, "hidden"), false)
	signed := regexp.MustCompile(`src="([^"]*)"`).FindStringSubmatch(html)[1]

	w.get(plain).is(404)
	equal(t, w.as("").get(signed).is(200, "not really").header.Get("Content-Type"), "image/png")
	w.gh.Advance(6 * time.Minute)
	w.get(signed).is(404)
}

func TestJobLogsAreBehindAShortLivedRedirect(t *testing.T) {
	w := newWorld(t)
	pull := w.openPull("")
	run := pull.FailCI("ok\nFAIL TestAdd\n")
	w.repo.CompleteRun(fakegithub.RunSpec{Jobs: []fakegithub.Job{{Name: "test"}}})
	payload(t, run.Event).has("action", "completed", "workflow_run.conclusion", "failure",
		"workflow_run.head_sha", pull.HeadSHA, "workflow_run.pull_requests.0.number", 1)

	w.get(widgets+"/actions/workflows/ci.yml/runs?branch=main").is(200).has("total_count", 1, "workflow_runs.0.conclusion", "success")
	self := w.get(widgets + "/actions/runs?head_sha=" + pull.HeadSHA).is(200).at("workflow_runs.0.url")
	logs := w.get(w.get(self).is(200).at("jobs_url")).is(200).at("jobs.0.url") + "/logs"
	w.as(w.repo.ActionsToken(fakegithub.Permissions{"actions": "none"})).get(logs).is(403)
	link := w.get(logs).is(302).header.Get("Location")
	w.as("").get(link).is(200, "Z ok\n", "Z FAIL TestAdd\n")
	w.gh.Advance(61 * time.Second)
	w.get(link).is(404)
}

func payload(t *testing.T, e *fakegithub.Event) answer { return answer{T: t, text: string(e.Payload)} }

func TestPayloadsAndVariablesDescribeTheAct(t *testing.T) {
	w := newWorld(t)
	pull := w.openPull("")
	payload(t, pull.Comment("alice", "/resolver").Event).has("comment.body", "/resolver", "issue.pull_request.html_url", pull.URL)
	equal(t, w.gh.EventsOf(func() {
		note := fakegithub.Note{Path: "a.txt", Line: 5, Body: "here"}
		payload(t, pull.Review("alice", fakegithub.RequestChanges, "", note, note).Event).has("review.state", "changes_requested", "review.body", nil)
		thread := pull.Threads()[0]
		payload(t, thread.Reply("bob", "why?").Event).has("comment.in_reply_to_id", thread.Comments[0].ID)
	}), "[pull_request_review.submitted pull_request_review_comment.created pull_request_review_comment.created "+
		"pull_request_review.submitted pull_request_review_comment.created]")

	event := pull.AddLabel("alice", "review-me")
	payload(t, event).has("label.name", "review-me", "sender.login", "alice", "repository.full_name", "acme/widgets")
	env := event.ActionEnv(w.token)
	equal(t, env["GITHUB_EVENT_NAME"], "pull_request")
	w.as(env["GITHUB_TOKEN"]).get(env["GITHUB_API_URL"] + "/repos/" + env["GITHUB_REPOSITORY"]).is(200)
}
