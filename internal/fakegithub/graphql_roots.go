package fakegithub

import (
	"fmt"
	"net/http"
	"strings"
)

func unresolved(format string, args ...any) error {
	return refuse(http.StatusNotFound, "Could not resolve to "+fmt.Sprintf(format, args...)+".")
}

func (c *call) queryNode() node {
	return node{"Query", object{
		"viewer": c.accountNode("User", c.who.user), // a bot too, and here it keeps its suffix
		"repository": resolver(func(args object) (any, error) {
			name := args.text("owner") + "/" + args.text("name")
			if r := c.repos[strings.ToLower(name)]; r != nil && c.who.sees(r) {
				return c.repoNode(r), nil
			}
			return nil, unresolved("a Repository with the name '%s'", name)
		}),
		"search": resolver(c.search),
		"node":   resolver(func(args object) (any, error) { return c.nodeByID(args.text("id")) }),
	}}
}

func (c *call) nodeByID(id string) (any, error) {
	var found node
	var repo *Repo
	scope := "pull_requests"
	switch thing := c.nodes[id].(type) {
	case *User:
		return c.actorNode(thing.Login), nil
	case *Repo:
		found, repo, scope = c.repoNode(thing), thing, "metadata"
	case *Issue:
		found, repo, scope = c.issueNode(thing), thing.repo, thing.scope()
	case *Comment:
		found, repo, scope = c.commentNode(thing), thing.repo, thing.issue.scope()
	case *Review:
		found, repo = c.reviewNode(thing), thing.repo
	case *Thread:
		found, repo = c.threadNode(thing), thing.pull.repo
	case *ReviewComment:
		found, repo = c.reviewCommentNode(thing), thing.repo
	}
	if repo == nil || !c.who.sees(repo) {
		return nil, unknownID(id)
	}
	return found, c.who.may(repo, scope+":read")
}

func unknownID(id string) error { return unresolved("a node with the global id of '%s'", id) }

func (c *call) repoNode(r *Repo) node {
	byNumber := func(what string, fits func(*Issue) bool) resolver {
		return func(args object) (any, error) {
			number, _ := args.number("number")
			if i := r.issue(number); i != nil && fits(i) {
				return c.issueNode(i), c.who.may(r, i.scope()+":read")
			}
			return nil, unresolved("%s with the number of %d", what, number)
		}
	}
	var permission any // null for integrations
	if !c.who.isIntegration() {
		permission = strings.ToUpper(r.role(c.who.user).String())
	}
	ref := func(args object) (any, error) { return c.refNode(r, args.text("qualifiedName")), nil }
	return node{"Repository Node RepositoryInfo", object{
		"id": r.nodeID, "databaseId": r.ID, "name": r.Name,
		"nameWithOwner": r.FullName, "url": r.URL, "owner": c.actorNode(r.Owner),
		"isPrivate": r.Private, "isFork": r.parent != nil, "isArchived": false, "viewerPermission": permission,
		"defaultBranchRef":   lazy(func() any { return c.refNode(r, r.DefaultBranch) }),
		"ref":                resolver(ref),
		"issue":              byNumber("an Issue", func(i *Issue) bool { return i.pull == nil }),
		"pullRequest":        byNumber("a PullRequest", func(i *Issue) bool { return i.pull != nil }),
		"issueOrPullRequest": byNumber("an issue or pull request", func(*Issue) bool { return true }),
		"pullRequests": filtered("PullRequest", func(args object) []*Pull {
			return where(r.pulls(), func(p *Pull) bool {
				return c.who.may(r, "pull_requests:read") == nil &&
					args.admits("states", p.graphState()) && args.admits("headRefName", p.Head) && args.admits("baseRefName", p.Base)
			})
		}, func(p *Pull) node { return c.issueNode(p.Issue) }),
	}}
}

func (c *call) refNode(r *Repo, branch string) any {
	branch = strings.TrimPrefix(branch, heads)
	sha := r.ref(heads + branch)
	if sha == "" {
		return nil
	}
	target := lazy(func() node { return c.commitNode(r.log("-1", sha)[0]) })
	return node{"Ref Node", object{"name": branch, "prefix": heads, "target": target}}
}

func (c *call) mutationNode() node {
	return node{"Mutation", object{
		"resolveReviewThread":           c.setResolved("ResolveReviewThreadPayload", true),
		"unresolveReviewThread":         c.setResolved("UnresolveReviewThreadPayload", false),
		"markPullRequestReadyForReview": c.setDraft("MarkPullRequestReadyForReviewPayload", false),
		"convertPullRequestToDraft":     c.setDraft("ConvertPullRequestToDraftPayload", true),
	}}
}

// mayManage guards resolving threads and changing draft state. An integration
// needs contents:write besides pull_requests:write.
func (c *call) mayManage(p *Pull) error {
	if c.who.isIntegration() {
		if err := c.who.may(p.repo, "pull_requests:write"); err != nil {
			return err
		}
		return c.who.may(p.repo, "contents:write")
	}
	if p.Author == c.Login {
		return nil
	}
	return c.who.has(p.repo, Write)
}

func mutationInput(args object) object {
	in, _ := args["input"].(map[string]any)
	return in
}

func (c *call) setResolved(payload string, resolved bool) resolver {
	return func(args object) (any, error) {
		in := mutationInput(args)
		t, _ := c.nodes[in.text("threadId")].(*Thread)
		if t == nil || !c.who.sees(t.pull.repo) {
			return nil, unknownID(in.text("threadId"))
		}
		if err := c.mayManage(t.pull); err != nil {
			return nil, err
		}
		t.Resolved, t.resolvedBy = resolved, c.Login
		return node{payload, object{"thread": c.threadNode(t), "clientMutationId": in["clientMutationId"]}}, nil
	}
}

func (c *call) setDraft(payload string, draft bool) resolver {
	return func(args object) (any, error) {
		in := mutationInput(args)
		i, _ := c.nodes[in.text("pullRequestId")].(*Issue)
		if i == nil || i.pull == nil || !c.who.sees(i.repo) {
			return nil, unknownID(in.text("pullRequestId"))
		}
		if err := c.mayManage(i.pull); err != nil {
			return nil, err
		}
		if err := i.pull.setDraft(c.Login, draft); err != nil {
			return nil, err
		}
		return node{payload, object{"pullRequest": c.issueNode(i), "clientMutationId": in["clientMutationId"]}}, nil
	}
}
