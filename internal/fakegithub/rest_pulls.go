package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	maxListedFiles   = 3000
	maxListedCommits = 250
	maxDiffFiles     = 300
	maxDiffLines     = 20000
)

// listPulls ignores a "head" without "owner:", as GitHub does.
func listPulls(c *call) (any, error) {
	owner, branch, byHead := strings.Cut(c.query("head"), ":")
	base := c.query("base")
	issues := where(c.inState(c.repo.issues), func(i *Issue) bool {
		p := i.pull
		if p == nil || base != "" && p.Base != base {
			return false
		}
		return !byHead || p.Head == branch && strings.EqualFold(p.headRepo.Owner, owner)
	})
	return page(c, issues, func(i *Issue) object { return i.pull.json() }), nil
}

func createPull(c *call, in struct {
	Title, Body, Head, Base string
	Draft                   bool
	MaintainerCanModify     *bool `json:"maintainer_can_modify"`
}) (any, error) {
	r := c.repo
	headRepo, _ := r.findHead(in.Head)
	shared := in.MaintainerCanModify == nil || *in.MaintainerCanModify
	switch {
	case c.Login == ActionsBot && r.noActionsPulls:
		return nil, refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case headRepo != r && shared && c.who.may(headRepo, "contents:write") != nil:
		return nil, unprocessable("Validation Failed", object{
			"resource": "PullRequest", "field": "fork_collab", "code": "custom",
			"message": "fork_collab Fork collab can't be granted by someone without permission",
		})
	}
	p, err := r.openPull(PullSpec{
		Author: c.Login, Head: in.Head, Base: in.Base, Title: in.Title,
		Body: in.Body, Draft: in.Draft, MaintainerCanModify: shared,
	})
	if err != nil {
		return nil, err
	}
	return created(p.fullJSON())
}

func getPull(c *call) (any, error) {
	p := c.pull
	if c.accepts("diff") {
		patch := p.patch()
		if len(p.changes().files) > maxDiffFiles || strings.Count(patch, "\n") > maxDiffLines {
			const reason = "Sorry, the diff exceeded the maximum number of files (300) or lines (20000)."
			return nil, refuse(http.StatusNotAcceptable, reason)
		}
		return rawBody{"application/vnd.github.diff", patch}, nil
	}
	o := c.withHTML(p.fullJSON())
	if p.State == "open" {
		o["mergeable"], o["mergeable_state"] = !p.conflicts(), p.mergeState()
	}
	return o, nil
}

func (p *Pull) mergeState() string {
	if p.conflicts() {
		return "dirty"
	}
	return "clean"
}

// updatePull ignores "draft", as GitHub does: only GraphQL changes that.
func updatePull(c *call, in struct {
	issueEdit
	Base string
}) (any, error) {
	baseSHA := c.repo.ref(heads + in.Base)
	if in.Base != "" && baseSHA == "" {
		return nil, invalidField("PullRequest", "base", "invalid")
	}
	if err := c.applyEdit(in.issueEdit); err != nil {
		return nil, err
	}
	if in.Base != "" {
		c.pull.Base, c.pull.baseSHA = in.Base, baseSHA
	}
	return c.pull.fullJSON(), nil
}

func listPullFiles(c *call) (any, error) {
	return page(c, upTo(c.pull.changes().files, maxListedFiles), c.repo.fileJSON(c.pull.HeadSHA)), nil
}

func listPullCommits(c *call) (any, error) {
	return page(c, upTo(c.pull.changes().commits, maxListedCommits), c.repo.commitJSON), nil
}

func listReviewers(c *call) (any, error) {
	return object{"users": each(c.pull.Reviewers, c.userJSON), "teams": []object{}}, nil
}

func requestReviewers(c *call, in struct{ Reviewers []string }) (any, error) {
	p := c.pull
	if err := c.who.has(c.repo, Triage); err != nil {
		return nil, err
	}
	reviewers := each(in.Reviewers, c.existingUser)
	for _, u := range reviewers {
		switch {
		case u != nil && u.Login == p.Author:
			return nil, unprocessable("Review cannot be requested from pull request author.")
		case u == nil || u.Type != "User" || c.repo.association(u.Login) == "NONE":
			return nil, unprocessable(fmt.Sprintf("Reviews may only be requested from collaborators. "+
				"One or more of the users or teams you specified is not a collaborator of the %s repository.", c.repo.FullName))
		}
	}
	for _, u := range reviewers {
		if !slices.Contains(p.Reviewers, u.Login) {
			p.Reviewers = append(p.Reviewers, u.Login)
			p.emit("review_requested", c.Login, object{"requested_reviewer": c.userJSON(u.Login)})
		}
	}
	return created(p.json())
}
