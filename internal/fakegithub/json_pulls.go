package fakegithub

import "net/url"

func (p *Pull) url() string { return p.repo.apiURL("/pulls/%d", p.Number) }

func (p *Pull) mergedAt() any {
	if !p.Merged {
		return nil
	}
	return p.closedAt
}

func (r *Repo) sideJSON(branch, sha string) object {
	owner := r.server.userJSON(r.Owner)
	return object{"label": r.Owner + ":" + branch, "ref": branch, "sha": sha, "repo": r.json(), "user": owner}
}

// json is the short form, as in lists.
func (p *Pull) json() object {
	head, statuses := p.headRepo.sideJSON(p.Head, p.HeadSHA), p.repo.apiURL("/statuses/%s", p.HeadSHA)
	if p.headGone {
		head["repo"] = nil
	}
	return p.sharedJSON().with(object{
		"url": p.url(), "issue_url": p.Issue.url(), "diff_url": p.URL + ".diff", "patch_url": p.URL + ".patch",
		"commits_url": p.url() + "/commits", "review_comments_url": p.url() + "/comments", "statuses_url": statuses,
		"review_comment_url": p.repo.apiURL("/pulls/comments{/number}"),
		"head":               head, "base": p.repo.sideJSON(p.Base, p.baseSHA), "draft": p.Draft, "auto_merge": nil,
		"merged_at": p.mergedAt(), "merge_commit_sha": orNull(p.mergeSHA),
		"requested_reviewers": each(p.Reviewers, p.repo.server.userJSON), "requested_teams": []object{},
		"_links": links(map[string]string{
			"self": p.url(), "html": p.URL, "issue": p.Issue.url(),
			"comments": p.Issue.url() + "/comments", "statuses": statuses,
			"commits": p.url() + "/commits", "review_comments": p.url() + "/comments",
			"review_comment": p.repo.apiURL("/pulls/comments{/number}"),
		}),
	})
}

// fullJSON leaves mergeability unknown, as GitHub does until someone reads the pull request.
func (p *Pull) fullJSON() object {
	changes := p.changes()
	additions, deletions := changes.totals()
	return p.json().with(object{
		"additions": additions, "deletions": deletions, "changed_files": len(changes.files), "commits": len(changes.commits),
		"comments": len(p.comments), "review_comments": len(p.reviewCommentsFor("")),
		"maintainer_can_modify": p.MaintainerCanModify,
		"merged":                p.Merged, "merged_by": p.repo.server.userOrNull(p.mergedBy),
		"mergeable": nil, "mergeable_state": "unknown",
	})
}

func (r *Review) json() object {
	o := object{
		"id": r.ID, "node_id": r.NodeID, "html_url": r.URL, "user": r.repo.server.userOrNull(r.Author), "body": r.Body,
		"state": r.State, "commit_id": r.CommitSHA, "author_association": r.repo.association(r.Author),
		"pull_request_url": r.pull.url(), "_links": links(map[string]string{"html": r.URL, "pull_request": r.pull.url()}),
	}
	if r.State != "PENDING" {
		o["submitted_at"] = r.submittedAt
	}
	return o
}

func (c *ReviewComment) json() object {
	t, self := c.thread, c.repo.apiURL("/pulls/comments/%d", c.ID)
	start, line := t.lines()
	o := c.Post.json().with(object{
		"url": self, "pull_request_url": t.pull.url(), "pull_request_review_id": c.review.ID,
		"path": t.Path, "diff_hunk": t.Hunk, "commit_id": t.pull.HeadSHA, "original_commit_id": t.commit,
		"position": t.position, "original_position": t.position, "subject_type": t.subjectType(),
		"side": t.Side, "line": line, "original_line": t.Line,
		"start_side": orNull(t.StartSide), "start_line": start, "original_start_line": orNull(t.StartLine),
		"_links": links(map[string]string{"self": self, "html": c.URL, "pull_request": t.pull.url()}),
	})
	if t.outdated() {
		o["commit_id"] = t.commit
	}
	if root := t.Comments[0]; root != c {
		o["in_reply_to_id"] = root.ID
	}
	return o
}

func (t *Thread) subjectType() string {
	if t.Line == 0 {
		return "file"
	}
	return "line"
}

// maxPatchLines is where a file's patch is left out as too large.
const maxPatchLines = 3000

func (r *Repo) fileJSON(head string) func(fileDiff) object {
	return func(f fileDiff) object {
		path := url.PathEscape(f.path)
		o := object{
			"sha": f.sha, "filename": f.path, "status": f.status, "additions": f.additions, "deletions": f.deletions,
			"changes": f.additions + f.deletions, "blob_url": r.URL + "/blob/" + head + "/" + path,
			"raw_url": r.URL + "/raw/" + head + "/" + path, "contents_url": r.apiURL("/contents/%s?ref=%s", path, head),
		}
		if f.oldPath != "" {
			o["previous_filename"] = f.oldPath
		}
		if len(f.lines) > 0 && len(f.lines) <= maxPatchLines {
			o["patch"] = joinLines(f.lines)
		}
		return o
	}
}

func (r *Repo) commitLink(sha string) object {
	return object{"sha": sha, "url": r.apiURL("/git/commits/%s", sha), "html_url": r.URL + "/commit/" + sha}
}

func (r *Repo) gitCommitJSON(c Commit) object {
	verification := object{"verified": false, "reason": "unsigned", "signature": nil, "payload": nil, "verified_at": nil}
	if c.Verified {
		verification.with(object{"verified": true, "reason": "valid", "verified_at": c.Committer.Date})
	}
	return r.commitLink(c.SHA).with(object{
		"node_id": "C_" + c.SHA, "author": c.Author, "committer": c.Committer,
		"message": c.Message, "verification": verification,
		"tree": object{"sha": c.Tree, "url": r.apiURL("/git/trees/%s", c.Tree)}, "parents": each(c.Parents, r.commitLink),
	})
}

func (r *Repo) commitJSON(c Commit) object {
	s := r.server
	return r.commitLink(c.SHA).with(object{
		"node_id": "C_" + c.SHA, "comments_url": r.apiURL("/commits/%s/comments", c.SHA),
		"parents": each(c.Parents, r.commitLink),
		"commit":  r.gitCommitJSON(c).with(object{"comment_count": 0}),
		"author":  s.userOrNull(s.loginOf(c.Author)), "committer": s.userOrNull(s.loginOf(c.Committer)),
	})
}

// loginOf finds the account behind a commit's address, or returns "".
func (s *Server) loginOf(who Identity) string {
	for _, u := range s.users {
		if u.Email == who.Email {
			return u.Login
		}
	}
	return ""
}
