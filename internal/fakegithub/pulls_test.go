package fakegithub_test

import (
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestWhyAPullIsRefused(t *testing.T) {
	w := newWorld(t)
	w.repo.Commit("bob", "topic", "Change", files{"c.txt": "c"})
	w.repo.Fork("bob").Commit("bob", "forked", "Change", files{"d.txt": "d"})
	create := func(head string, more obj) answer {
		more["title"], more["head"], more["base"] = "Title", head, "main"
		return w.post(widgets+"/pulls", more)
	}
	create("nowhere", obj{}).is(422).has("errors.0.field", "head")
	create("main", obj{}).is(422, "No commits between main and main")
	create("bob:forked", obj{}).is(422, "fork_collab")
	create("bob:forked", obj{"maintainer_can_modify": false}).is(201)
	w.repo.ForbidDrafts()
	create("topic", obj{"draft": true}).is(422, "Draft pull requests are not supported")
	create("acme:topic", obj{}).is(201)
	create("topic", obj{}).is(422, "A pull request already exists for acme:topic.")
	w.repo.ForbidActionsPulls()
	create("topic", obj{}).is(403, "GitHub Actions is not permitted to create or approve pull requests")

	w.get(widgets+"/pulls?head=acme:topic").is(200).has("#", 1, "0.number", 2)
	w.get(widgets+"/pulls?head=topic").is(200).has("#", 2)
	w.repo.DeleteBranch("bob", "topic")
	w.get(widgets+"/pulls?state=closed").is(200).has("0.number", 2)
}

func TestReviewersMustBeCollaboratorsOtherThanTheAuthor(t *testing.T) {
	w := newWorld(t)
	w.openPull("")
	request := func(login string) answer {
		return w.post(widgets+"/pulls/1/requested_reviewers", obj{"reviewers": []string{login}})
	}
	request("bob").is(422, "pull request author")
	request("stranger").is(422, "only be requested from collaborators")
	request("alice").is(201)
	w.get(widgets+"/pulls/1/requested_reviewers").is(200).has("users.0.login", "alice")
}

func TestAPullListsEveryKindOfChange(t *testing.T) {
	w := newWorld(t)
	w.repo.Push(fakegithub.Change{
		Branch: "topic", Delete: []string{"a.txt"}, Symlinks: files{"dir/b.txt": "x"},
		Files: files{"moved.txt": numbered(40, nil), "y.bin": "\x00", "z.txt": "diff --git a b\n@@ -1 +1 @@"},
	})
	w.repo.OpenPull(fakegithub.PullSpec{Author: "bob", Head: "topic"})
	w.get(widgets+"/pulls/1/files").is(200).has("#", 4, "0.status", "changed", "1.previous_filename", "a.txt", "2.changes", 0,
		"3.patch", "@@ -0,0 +1,2 @@\n+diff --git a b\n+@@ -1 +1 @@\n\\ No newline at end of file")
	w.get(widgets+"/pulls/1/commits").is(200).has("0.sha", w.repo.SHA("topic"))

	many := files{}
	for i := range 3001 {
		many[fmt.Sprint("many/", i)] = "x\n"
	}
	w.repo.Commit("bob", "topic", "Many", many)
	w.get(widgets+"/pulls/1").is(200).has("changed_files", 3005, "mergeable", true)
	w.get(widgets+"/pulls/1/files?per_page=100&page=31").is(200, "[]")
	w.accept = "application/vnd.github.diff"
	w.get(widgets + "/pulls/1").is(406)
}

func TestOneBadAnchorFailsTheWholeReview(t *testing.T) {
	w := newWorld(t)
	pull := w.openPull("")
	review := func(note obj) answer {
		note["body"] = "Look"
		good := obj{"path": "a.txt", "line": 5, "body": "Fine"}
		return w.post(widgets+"/pulls/1/reviews", obj{"event": "COMMENT", "body": "Summary", "comments": []obj{good, note}})
	}
	review(obj{"path": "a.txt", "line": 9}).is(422).has("errors", "[Line could not be resolved]")
	review(obj{"path": "dir/b.txt", "line": 1}).is(422, "Path could not be resolved")
	review(obj{"path": "a.txt", "start_line": 8, "line": 30}).is(422, "same hunk")
	review(obj{"path": "a.txt", "start_line": 5, "line": 5}).is(422, "must precede")
	equal(t, len(pull.Reviews())+len(pull.Threads()), 0)

	review(obj{"path": "a.txt", "start_line": 2, "line": 8}).is(200)
	id := review(obj{"path": "a.txt", "line": 30, "side": "LEFT"}).is(200).at("id")
	w.get(widgets+"/pulls/1/reviews/"+id).is(200).has("state", "COMMENTED")
	w.get(widgets+"/pulls/1/comments").is(200).has("#", 4, "1.start_line", 2, "3.diff_hunk", "@@ -27,7 +27,7 @@\n 27\n 28\n 29\n-30")
}

func TestAPendingReviewBlocksItsAuthor(t *testing.T) {
	w := newWorld(t)
	pull := w.openPull("")
	note := fakegithub.Note{Path: "a.txt", Line: 5, Body: "Here"}
	root := pull.Review("alice", fakegithub.Commented, "Hm", note).Comments[0]
	pending := fmt.Sprint(widgets, "/pulls/1/reviews/", pull.Review(fakegithub.ActionsBot, fakegithub.Pending, "", note).ID)
	reply := func(id any) answer {
		return w.post(fmt.Sprint(widgets, "/pulls/1/comments/", id, "/replies"), obj{"body": "Fixed"})
	}

	w.post(widgets+"/pulls/1/reviews", obj{"event": "COMMENT", "body": "Again"}).is(422, "one pending review")
	reply(root.ID).is(422, "one pending review")
	w.as(w.gh.UserToken("alice")).get(widgets+"/pulls/1/reviews").is(200).has("#", 1)
	w.get(pending+"/comments").is(200).has("#", 1)
	w.do("DELETE", pending, nil).is(200)
	equal(t, len(pull.Threads()), 1)

	answer := reply(root.ID).is(201).has("in_reply_to_id", root.ID)
	reply(answer.at("id")).is(422, "Replies to replies")
	w.do("PATCH", answer.at("url"), obj{"body": "Fixed in abc"}).is(200)
	w.get(answer.at("url")).is(200).has("body", "Fixed in abc")

	draft := w.post(widgets+"/pulls/1/reviews", obj{"body": "Later"}).is(200).has("state", "PENDING").at("id")
	w.post(widgets+"/pulls/1/reviews/"+draft+"/events", obj{"event": "APPROVE"}).is(200).has("state", "APPROVED")
	w.repo.Grant(fakegithub.Write, "bob")
	w.as(w.gh.UserToken("bob")).post(widgets+"/pulls/1/reviews", obj{"event": "APPROVE"}).is(422, "your own pull request")
	w.post(widgets+"/pulls/1/comments", obj{"body": "Whole file", "path": "a.txt", "commit_id": pull.HeadSHA, "subject_type": "file"}).is(201)
}

func TestOnlyABotsPlainCommitIsVerified(t *testing.T) {
	w := newWorld(t)
	w.repo.RequireSignatures()
	const classic = widgets + "/branches/main/protection/required_signatures"
	w.get(classic).is(403)
	w.as(w.gh.UserToken("acme")).get(classic).is(404, "Branch not protected")
	w.get(widgets+"/rules/branches/any/branch").is(200).has("0.type", "required_signatures")
	blob := w.post(widgets+"/git/blobs", obj{"content": "AP8=", "encoding": "base64"}).is(201).at("sha")
	w.get(widgets+"/git/blobs/"+blob).is(200).has("size", 2)
	newTree := func(entries ...obj) answer {
		return w.post(widgets+"/git/trees", obj{"base_tree": w.repo.TreeSHA("main"), "tree": entries})
	}
	newTree(obj{"path": "absent", "mode": "100644", "type": "blob", "sha": nil}).is(422)
	newTree(obj{"path": "x", "mode": "100644", "type": "blob", "sha": w.repo.SHA("main")[1:] + "0"}).is(422)
	tree := newTree(
		obj{"path": "bin/run", "mode": "100755", "type": "blob", "sha": blob},
		obj{"path": "link", "mode": "120000", "type": "blob", "content": "bin/run"},
		obj{"path": "dir/b.txt", "mode": "100644", "type": "blob", "sha": nil},
	).is(201).at("sha")
	w.get(widgets+"/git/trees/"+tree+"?recursive=1").is(200).has("tree.#", 4, "tree.2.mode", "100755")

	commit := obj{"message": "Fix", "tree": tree, "parents": []string{w.repo.SHA("main")}}
	w.as(w.gh.UserToken("alice")).post(widgets+"/git/commits", commit).is(201).has("verification.verified", false)
	signed := w.post(widgets+"/git/commits", commit).is(201).at("sha")
	w.get(widgets+"/git/commits/"+signed).is(200).has("verification.verified", true, "author.name", fakegithub.ActionsBot)
	commit["author"] = obj{"name": "Someone", "email": "someone@example.com"}
	unsigned := w.post(widgets+"/git/commits", commit).is(201).has("verification.verified", false).at("sha")

	w.post(widgets+"/git/refs", obj{"ref": "refs/heads/a/fix", "sha": unsigned}).is(422, "verified signatures")
	w.post(widgets+"/git/refs", obj{"ref": "refs/heads/a/fix", "sha": signed}).is(201)
	w.post(widgets+"/git/refs", obj{"ref": "refs/heads/a/fix", "sha": signed}).is(422, "already exists")
	equal(t, w.repo.Files("a/fix")["bin/run"], "\x00\xff")
	w.do("PATCH", widgets+"/git/refs/heads/a/fix", obj{"sha": w.repo.SHA("main")}).is(422, "not a fast forward")
	w.do("PATCH", widgets+"/git/refs/heads/a/fix", obj{"sha": w.repo.SHA("main"), "force": true}).is(200)
	w.get(widgets+"/git/ref/heads/a/fix").is(200).has("object.sha", w.repo.SHA("main"))
	w.do("DELETE", widgets+"/git/refs/heads/a/fix", nil).is(204)
	w.get(widgets + "/git/ref/heads/a/fix").is(404)
}
