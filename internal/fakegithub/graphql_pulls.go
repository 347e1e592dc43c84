package fakegithub

import "strings"

func (p *Pull) graphState() string {
	if p.Merged {
		return "MERGED"
	}
	return strings.ToUpper(p.State)
}

func (c *call) pullFields(p *Pull) object {
	changes := p.changes()
	additions, deletions := changes.totals()
	fields := object{
		"state": p.graphState(), "isDraft": p.Draft, "merged": p.Merged,
		"mergedAt": p.mergedAt(), "maintainerCanModify": p.MaintainerCanModify,
		"headRefName": p.Head, "headRefOid": p.HeadSHA, "baseRefName": p.Base, "baseRefOid": p.baseSHA,
		"headRef": c.refNode(p.headRepo, p.Head), "baseRef": c.refNode(p.repo, p.Base),
		"isCrossRepository": p.headRepo != p.repo, "headRepositoryOwner": c.actorNode(p.headRepo.Owner),
		"headRepository": lazy(func() node { return c.repoNode(p.headRepo) }),
		"baseRepository": lazy(func() node { return c.repoNode(p.repo) }),
		"additions":      additions, "deletions": deletions, "changedFiles": len(changes.files),
		"mergeable": lazy(func() string { return map[bool]string{false: "MERGEABLE", true: "CONFLICTING"}[p.conflicts()] }),
		"files":     connection("PullRequestChangedFile", upTo(changes.files, maxListedFiles), fileNode),
		"commits": connection("PullRequestCommit", changes.commits, func(commit Commit) node {
			return node{"PullRequestCommit Node", object{"commit": c.commitNode(commit)}}
		}),
		"reviewRequests": connection("ReviewRequest", p.Reviewers, func(login string) node {
			return node{"ReviewRequest Node", object{"requestedReviewer": c.actorNode(login)}}
		}),
		"closingIssuesReferences": filtered("Issue", func(object) []*Issue {
			return where(p.closes(), func(i *Issue) bool { return c.who.may(i.repo, "issues:read") == nil })
		}, c.issueNode),
		"reviews": filtered("PullRequestReview", func(args object) []*Review {
			wanted := func(r *Review) bool { return args.admits("states", r.State) && args.admits("author", r.Author) }
			return where(p.reviewsFor(c.Login), wanted)
		}, c.reviewNode),
		"reviewThreads": filtered("PullRequestReviewThread", func(object) []*Thread {
			return where(p.threads, func(t *Thread) bool { return len(t.commentsFor(c.Login)) > 0 })
		}, c.threadNode),
	}
	if p.headGone {
		fields["headRepository"], fields["headRef"] = nil, nil
	}
	return fields
}

func fileNode(f fileDiff) node {
	change := strings.ToUpper(strings.Replace(f.status, "removed", "deleted", 1))
	fields := object{"path": f.path, "additions": f.additions, "deletions": f.deletions, "changeType": change}
	return node{"PullRequestChangedFile", fields}
}

func (c *call) commitNode(commit Commit) node {
	person := func(who Identity) node {
		fields := object{"name": who.Name, "email": who.Email, "date": who.Date, "user": nil}
		if login := c.loginOf(who); login != "" {
			fields["user"] = c.accountNode("User", c.user(login))
		}
		return node{"GitActor", fields}
	}
	headline, body, _ := strings.Cut(commit.Message, "\n")
	n := commitID(commit.SHA)
	n.fields.with(object{
		"message": commit.Message, "messageHeadline": headline, "messageBody": strings.TrimSpace(body),
		"authoredDate": commit.Author.Date, "committedDate": commit.Committer.Date,
		"author": person(commit.Author), "committer": person(commit.Committer),
		"authors": connection("GitActor", []Identity{commit.Author}, person),
	})
	return n
}

// commitID stands for a commit by its id alone, which spares a git process for each review comment.
func commitID(sha string) node {
	return node{"Commit Node GitObject", object{"id": "C_" + sha, "oid": sha}}
}

func (c *call) reviewNode(r *Review) node {
	return node{"PullRequestReview Node Comment Reactable", c.postFields(&r.Post).with(object{
		"state": r.State, "submittedAt": orNull(r.submittedAt),
		"publishedAt": orNull(r.submittedAt), "commit": commitID(r.CommitSHA),
		"comments":    connection("PullRequestReviewComment", r.Comments, c.reviewCommentNode),
		"pullRequest": lazy(func() node { return c.issueNode(r.pull.Issue) }),
	})}
}

func (t *Thread) placeFields() object {
	start, line := t.lines()
	return object{
		"path": t.Path, "line": line, "startLine": start,
		"originalLine": orNull(t.Line), "originalStartLine": orNull(t.StartLine),
		"subjectType": strings.ToUpper(t.subjectType()),
	}
}

func (c *call) threadNode(t *Thread) node {
	mayManage := c.mayManage(t.pull) == nil
	fields := t.placeFields().with(object{
		"id": t.NodeID, "isResolved": t.Resolved, "isCollapsed": t.Resolved, "isOutdated": t.outdated(), "resolvedBy": nil,
		"diffSide": t.Side, "startDiffSide": orNull(t.StartSide),
		"viewerCanResolve": mayManage && !t.Resolved, "viewerCanUnresolve": mayManage && t.Resolved,
		"viewerCanReply": c.who.may(t.pull.repo, "pull_requests:write") == nil,
		"comments":       connection("PullRequestReviewComment", t.commentsFor(c.Login), c.reviewCommentNode),
		"pullRequest":    lazy(func() node { return c.issueNode(t.pull.Issue) }),
	})
	if t.Resolved {
		fields["resolvedBy"] = c.accountNode("User", c.user(t.resolvedBy))
	}
	return node{"PullRequestReviewThread Node", fields}
}

func (c *call) reviewCommentNode(comment *ReviewComment) node {
	t := comment.thread
	fields := c.postFields(&comment.Post).with(t.placeFields()).with(object{
		"diffHunk": t.Hunk, "outdated": t.outdated(), "state": "SUBMITTED", "replyTo": nil,
		"commit": commitID(t.pull.HeadSHA), "originalCommit": commitID(t.commit),
		"publishedAt":       orNull(comment.review.submittedAt),
		"pullRequestReview": lazy(func() node { return c.reviewNode(comment.review) }),
		"pullRequest":       lazy(func() node { return c.issueNode(t.pull.Issue) }),
	})
	if comment.review.State == "PENDING" {
		fields["state"] = "PENDING"
	}
	if root := t.Comments[0]; root != comment {
		fields["replyTo"] = lazy(func() node { return c.reviewCommentNode(root) })
	}
	return node{"PullRequestReviewComment Node Comment Reactable Minimizable", fields}
}
