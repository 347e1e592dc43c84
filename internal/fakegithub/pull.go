package fakegithub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Pull is a pull request as it was when it was returned. Its methods act on
// the present state.
type Pull struct {
	*Issue
	Head, Base          string // branch names
	HeadSHA             string
	Draft, Merged       bool
	MaintainerCanModify bool
	Reviewers           []string // whose review is requested

	headRepo *Repo
	headGone bool // the fork was deleted
	baseSHA  string
	mergedBy string
	mergeSHA string
	reviews  []*Review
	threads  []*Thread
}

// PullSpec describes a new pull request.
type PullSpec struct {
	Author      string
	Head        string // a branch, or "owner:branch" for one in a fork
	Base        string // the default branch if empty
	Title, Body string
	Draft       bool
	// MaintainerCanModify is only reported: nobody but a fork's own
	// collaborators can push to it.
	MaintainerCanModify bool
}

// OpenPull opens a pull request from a branch that has commits.
func (r *Repo) OpenPull(spec PullSpec) *Pull {
	defer r.server.lock()()
	spec.Base, spec.Title = cmp.Or(spec.Base, r.DefaultBranch), cmp.Or(spec.Title, "Merge "+spec.Head)
	return must(r.openPull(spec)).snapshot()
}

// Pulls returns all pull requests as they are now, closed ones too, oldest first.
func (r *Repo) Pulls() []*Pull {
	defer r.server.lock()()
	return each(r.pulls(), (*Pull).snapshot)
}

// Pull returns a pull request as it is now, or nil.
func (r *Repo) Pull(number int) *Pull {
	defer r.server.lock()()
	if i := r.issue(number); i != nil && i.pull != nil {
		return i.pull.snapshot()
	}
	return nil
}

// Diff returns the pull request's patch, from the merge base.
func (p *Pull) Diff() string {
	defer p.repo.server.lock()()
	return p.pull.patch()
}

// Merge merges the pull request with a merge commit, and closes the issues it names.
func (p *Pull) Merge(login string) *Event { return p.merge(login, false) }

// Squash is Merge with one new commit, which does not have the head as a parent.
func (p *Pull) Squash(login string) *Event { return p.merge(login, true) }

func (p *Pull) merge(login string, squash bool) *Event {
	defer p.repo.server.lock()()
	p, r := p.pull, p.repo
	base, by := p.baseTip(), r.server.identity(login)
	tree := strings.TrimSpace(r.git("merge-tree", "--write-tree", base, p.HeadSHA))
	parents := []string{base, p.HeadSHA}
	if squash {
		parents = parents[:1]
	}
	p.mergeSHA = must(r.writeCommit(tree, parents, by, by, fmt.Sprint("Merge pull request #", p.Number)))
	p.Merged, p.mergedBy = true, login
	r.verified.Store(p.mergeSHA, true)
	event := p.setState(login, "closed")
	check(r.moveRef(login, refUpdate{old: base, new: p.mergeSHA, ref: heads + p.Base}))
	for _, i := range p.closes() {
		i.setState(login, "closed")
	}
	return event
}

// DeleteFork deletes the repository that the head is in, so that the head's
// repository is null and only the pull ref is left.
func (p *Pull) DeleteFork() {
	defer p.repo.server.lock()()
	if p.headRepo == p.repo {
		check(fmt.Errorf("#%d is not from a fork", p.Number))
	}
	p.pull.headGone = true
	delete(p.repo.server.repos, strings.ToLower(p.headRepo.FullName))
}

func (p *Pull) snapshot() *Pull {
	copied := snapshot(p)
	copied.Issue = snapshot(p.Issue)
	return copied
}

func (r *Repo) pulls() []*Pull {
	return each(where(r.issues, func(i *Issue) bool { return i.pull != nil }), func(i *Issue) *Pull { return i.pull })
}

// findHead resolves "branch" or "owner:branch" within the fork network.
func (r *Repo) findHead(head string) (*Repo, string) {
	owner, branch, qualified := strings.Cut(head, ":")
	if !qualified {
		return r, head
	}
	if fork := r.server.repos[strings.ToLower(owner+"/"+r.Name)]; fork != nil && fork.network == r.network {
		return fork, branch
	}
	return r, ""
}

func (r *Repo) openPull(spec PullSpec) (*Pull, error) {
	p := &Pull{Base: spec.Base, Draft: spec.Draft, baseSHA: r.ref(heads + spec.Base)}
	p.headRepo, p.Head = r.findHead(spec.Head)
	p.HeadSHA = p.headRepo.ref(heads + p.Head)
	p.MaintainerCanModify = spec.MaintainerCanModify && p.headRepo != r
	if err := checkTitleAndBody(spec.Title, spec.Body); err != nil {
		return nil, err
	}
	if err := r.checkNewPull(p); err != nil {
		return nil, err
	}
	p.Issue = r.newIssue("PR", "pull", spec.Author, spec.Title, spec.Body)
	p.pull = p
	p.writeRef()
	p.Event = p.emit("opened", spec.Author, object{})
	return p, nil
}

func (r *Repo) checkNewPull(p *Pull) error {
	same := func(q *Pull) bool {
		return q.State == "open" && q.headRepo == p.headRepo && q.Head == p.Head && q.Base == p.Base
	}
	switch {
	case p.baseSHA == "":
		return invalidField("PullRequest", "base", "invalid")
	case p.HeadSHA == "":
		return invalidField("PullRequest", "head", "invalid")
	case slices.ContainsFunc(r.pulls(), same):
		return invalid("PullRequest", fmt.Sprintf("A pull request already exists for %s:%s.", p.headRepo.Owner, p.Head))
	case r.compare(p.baseSHA, p.HeadSHA).mergeBase == "":
		return invalid("PullRequest", fmt.Sprintf("The %s branch has no history in common with %s", p.Head, p.Base))
	case len(r.compare(p.baseSHA, p.HeadSHA).commits) == 0:
		return invalid("PullRequest", fmt.Sprintf("No commits between %s and %s", p.Base, p.Head))
	case p.Draft && r.noDrafts:
		return invalid("PullRequest", noDrafts)
	}
	return nil
}

const noDrafts = "Draft pull requests are not supported in this repository."

// writeRef needs no git process, since nothing else writes pull refs.
func (p *Pull) writeRef() {
	ref := filepath.Join(p.repo.Dir, "refs", "pull", strconv.Itoa(p.Number), "head")
	check(os.MkdirAll(filepath.Dir(ref), 0o700))
	check(os.WriteFile(ref+".lock", []byte(p.HeadSHA+"\n"), 0o600))
	check(os.Rename(ref+".lock", ref))
}

// followHead catches up with the head branch. Like GitHub's, baseSHA moves
// only then, so it can lag behind the base branch.
func (p *Pull) followHead(login string) {
	before, after := p.HeadSHA, p.headRepo.ref(heads+p.Head)
	if after == "" {
		p.setState(login, "closed")
	} else if after != before {
		p.HeadSHA, p.baseSHA, p.UpdatedAt = after, p.baseTip(), p.repo.server.Now()
		p.writeRef()
		p.emit("synchronize", login, object{"before": before, "after": after})
	}
}

func (p *Pull) stateChanged(login string) {
	if p.State == "open" {
		p.followHead(login)
	}
}

func (p *Pull) baseTip() string {
	if p.State == "closed" {
		return p.baseSHA
	}
	return cmp.Or(p.repo.ref(heads+p.Base), p.baseSHA)
}

func (p *Pull) changes() *comparison { return p.repo.compare(p.baseSHA, p.HeadSHA) }

func (p *Pull) conflicts() bool { return p.repo.conflict(p.baseTip(), p.HeadSHA) }

func (p *Pull) patch() string { return p.repo.git("diff", "-M", p.baseSHA+"..."+p.HeadSHA) }

func (p *Pull) setDraft(login string, draft bool) error {
	switch {
	case draft && p.repo.noDrafts:
		return unprocessable(noDrafts)
	case draft && !p.Draft:
		p.Draft = true
		p.emit("converted_to_draft", login, object{})
	case !draft && p.Draft:
		p.Draft = false
		p.emit("ready_for_review", login, object{})
	}
	return nil
}
