package fakegithub_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func (w world) graphQL(query string, variables obj) answer {
	w.Helper()
	return w.post(w.gh.GraphQLURL, obj{"query": query, "variables": variables})
}

// inRepo asks for one field of the repository, and narrows a good answer to it.
func (w world) inRepo(field string) answer {
	w.Helper()
	a := w.graphQL(`{ repository(owner: "acme", name: "widgets") { it: `+field+` } }`, nil).is(200)
	if inner, found := strings.CutPrefix(a.text, `{"data":{"repository":{"it":`); found && !strings.Contains(inner, `"errors"`) {
		a.text = inner
	}
	return a
}

func TestGraphQLTakesAliasesFragmentsVariablesAndDirectives(t *testing.T) {
	w := newWorld(t)
	w.repo.OpenIssue("helper[bot]", "First", "")
	w.openPull("Closes acme/widgets#1")
	w.graphQL(`query($name: String!, $n: Int = 2, $more: Boolean!) {
		viewer { login }
		repository(owner: "acme", name: $name) {
			a: issueOrPullRequest(number: 1) { ...either }
			b: issueOrPullRequest(number: $n) { ...either }
			b: issueOrPullRequest(number: $n) { ... on Comment { body } }
			c: issue(number: 2) { title }
			name @include(if: $more)
		}
	}
	fragment either on IssueOrPullRequest {
		__typename
		... on Issue { author { __typename login } }
		... on PullRequest { mergeable closingIssuesReferences(first: 5) { edges { node { title } } } }
	}`, obj{"name": "widgets", "more": false}).is(200, `"c":null}`).has(
		"data.viewer.login", "github-actions[bot]",
		"data.repository.a", "map[__typename:Issue author:map[__typename:Bot login:helper]]",
		"data.repository.b.body", "Closes acme/widgets#1", "data.repository.b.mergeable", "MERGEABLE",
		"data.repository.b.closingIssuesReferences.edges.0.node.title", "First",
		"errors.0.type", "NOT_FOUND", "errors.0.path", "[repository c]")

	w.repo.Commit("alice", "main", "Clash", files{"a.txt": "other\n"})
	w.inRepo(`pullRequest(number: 2) { mergeable }`).has("mergeable", "CONFLICTING")
}

func TestGraphQLPagesByCursorAndKeepsTheLimit(t *testing.T) {
	w := newWorld(t)
	issue := w.repo.OpenIssue("bob", "Long", "")
	for i := range 130 {
		issue.Comment("bob", fmt.Sprint("comment ", i))
	}
	comments := func(paging string) answer {
		return w.inRepo(`issue(number: 1) { comments` + paging + ` { nodes { body } pageInfo { hasNextPage endCursor } } }`)
	}
	page := comments(`(first: 100)`).has("comments.nodes.#", 100, "comments.pageInfo.hasNextPage", true)
	comments(fmt.Sprintf(`(first: 100, after: %q)`, page.at("comments.pageInfo.endCursor"))).
		has("comments.nodes.#", 30, "comments.nodes.0.body", "comment 100", "comments.pageInfo.hasNextPage", false)
	comments(`(last: 1)`).has("comments.nodes.0.body", "comment 129")
	comments(`(first: 101)`).has("errors.0.type", "EXCESSIVE_PAGINATION")
	comments(``).has("errors.0.type", "MISSING_PAGINATION_BOUNDARIES")
	comments(`(first: 1, after: "")`).has("errors.0.type", "INVALID_CURSOR_ARGUMENTS")
	w.inRepo(`issue(number: 1) { comments { totalCount } }`).has("comments.totalCount", 130)
}

func TestGraphQLShowsWhatChangedAfterALabel(t *testing.T) {
	w := newWorld(t)
	issue := w.repo.OpenIssue("bob", "Old title", "as approved")
	issue.AddLabel("alice", "fix-me")
	issue.Comment("gone", "hello")
	w.gh.DeleteUser("gone")
	w.gh.Advance(time.Hour)
	issue.Edit("bob", "changed")
	issue.Rename("bob", "New title")

	a := w.inRepo(`issue(number: 1) {
		createdAt lastEditedAt editor { login }
		userContentEdits(first: 5) { nodes { diff editedAt } }
		comments(first: 1) { nodes { author { login } lastEditedAt fullDatabaseId } }
		timelineItems(first: 5, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) { nodes {
			... on LabeledEvent { actor { login } label { name } }
			... on RenamedTitleEvent { previousTitle }
		} }
	}`)
	a.has("editor.login", "bob", "userContentEdits.nodes.0.diff", "changed", "userContentEdits.nodes.1.diff", "as approved",
		"userContentEdits.nodes.0.editedAt", a.at("lastEditedAt"), "userContentEdits.nodes.1.editedAt", a.at("createdAt"),
		"comments.nodes.0.author", nil, "comments.nodes.0.lastEditedAt", nil,
		"timelineItems.nodes", "[map[actor:map[login:alice] label:map[name:fix-me]] map[previousTitle:Old title]]")
	equal(t, a.at("lastEditedAt") > a.at("createdAt"), true)
}

func TestThreadsFollowTheirLinesUntilThoseChange(t *testing.T) {
	w := newWorld(t)
	pull := w.openPull("")
	pull.Review("alice", fakegithub.RequestChanges, "Two things",
		fakegithub.Note{Path: "a.txt", Line: 5, Body: "this"}, fakegithub.Note{Path: "a.txt", StartLine: 29, Line: 30, Body: "that"})
	pull.Review("carol", fakegithub.Pending, "", fakegithub.Note{Path: "a.txt", Line: 5, Body: "not yet"})
	w.repo.Commit("bob", "topic", "Redo", files{"a.txt": numbered(40, map[int]string{5: "V\nand\nmore\n", 30: "thirty\n"})})

	a := w.inRepo(`pullRequest(number: 1) { reviews(first: 9) { totalCount } reviewThreads(first: 9) { nodes {
		id isOutdated line startLine originalLine viewerCanResolve comments(first: 9) { nodes { diffHunk } }
	} } }`).has("reviews.totalCount", 1, "reviewThreads.nodes.#", 2,
		"reviewThreads.nodes.0.isOutdated", true, "reviewThreads.nodes.0.line", nil, "reviewThreads.nodes.0.originalLine", 5,
		"reviewThreads.nodes.0.comments.nodes.0.diffHunk", "@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+five",
		"reviewThreads.nodes.1.isOutdated", false, "reviewThreads.nodes.1.startLine", 31, "reviewThreads.nodes.1.line", 32)

	const resolve = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }`
	id := obj{"id": a.at("reviewThreads.nodes.0.id")}
	w.as(w.repo.ActionsToken(fakegithub.Permissions{"contents": "read"})).graphQL(resolve, id).
		is(200, "Resource not accessible by integration").has("errors.0.type", "FORBIDDEN")
	equal(t, pull.Threads()[0].Resolved, false)
	w.graphQL(resolve, id).has("data.resolveReviewThread.thread.isResolved", true)
	equal(t, pull.Threads()[0].Resolved, true)
	w.as(w.gh.UserToken("stranger")).graphQL(`query($id: ID!) { node(id: $id) { id } }`, id).has("errors.0.type", "NOT_FOUND")
}

func TestGraphQLChangesDraftState(t *testing.T) {
	w := newWorld(t)
	id := obj{"id": w.openPull("").NodeID}
	const toDraft = `mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	w.graphQL(toDraft, id).is(200, `"isDraft":true`)
	w.do("PATCH", widgets+"/pulls/1", obj{"title": "New"}).is(200).has("draft", true, "title", "New")
	w.graphQL(`mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`, id).is(200, `"isDraft":false`)
	w.repo.ForbidDrafts()
	w.graphQL(toDraft, id).is(200, "Draft pull requests are not supported")
	equal(t, w.repo.Pull(1).Draft, false)
}
