package fakegithub

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Verdict is the "event" with which a review is submitted.
type Verdict string

// The verdicts. A Pending review is seen by its author only.
const (
	Pending        Verdict = ""
	Commented      Verdict = "COMMENT"
	Approve        Verdict = "APPROVE"
	RequestChanges Verdict = "REQUEST_CHANGES"
)

// Review is a review as it was when it was returned. Its Event field holds the
// pull_request_review event; each comment has its own.
type Review struct {
	Post
	State     string // PENDING, COMMENTED, APPROVED or CHANGES_REQUESTED
	CommitSHA string
	Comments  []*ReviewComment

	pull        *Pull
	submittedAt time.Time
}

// Review submits a review of the present head. Each note starts a thread.
func (p *Pull) Review(author string, verdict Verdict, body string, notes ...Note) *Review {
	defer p.repo.server.lock()()
	return must(p.pull.addReview(author, verdict, body, "", notes)).snapshot()
}

// Reviews returns all reviews as they are now, with pending ones and the empty
// ones that carry replies.
func (p *Pull) Reviews() []*Review {
	defer p.repo.server.lock()()
	return each(p.pull.reviews, (*Review).snapshot)
}

func (r *Review) snapshot() *Review {
	copied := snapshot(r)
	copied.Comments = each(r.Comments, snapshot)
	return copied
}

func reviewRefused(reason string) error { return unprocessable("Unprocessable Entity", reason) }

func (p *Pull) addReview(author string, verdict Verdict, body, commit string, notes []Note) (*Review, error) {
	commit = cmp.Or(commit, p.HeadSHA)
	if err := p.checkReviewable(author, commit); err != nil {
		return nil, reviewRefused(err.Error())
	}
	if err := p.checkVerdict(author, verdict, body, len(notes)); err != nil {
		return nil, reviewRefused(err.Error())
	}
	threads := make([]*Thread, len(notes))
	for i, note := range notes {
		var err error
		threads[i], err = p.anchor(commit, note)
		if err != nil {
			return nil, reviewRefused(err.Error())
		}
	}
	r := p.newReview(author, body, commit)
	for i, t := range threads {
		r.startThread(t, notes[i].Body)
	}
	r.submit(verdict)
	return r, nil
}

func (p *Pull) checkReviewable(author, commit string) error {
	if p.pendingReview(author) != nil {
		return unprocessable("User can only have one pending review per pull request")
	}
	if commit != p.HeadSHA && (p.repo.SHA(commit) != commit || !p.repo.isAncestor(commit, p.HeadSHA)) {
		return unprocessable("The commitOID is not part of the pull request")
	}
	return nil
}

func (p *Pull) checkVerdict(author string, verdict Verdict, body string, comments int) error {
	own := strings.EqualFold(author, p.Author)
	switch {
	case reviewState(verdict) == "":
		return unprocessable(fmt.Sprintf("%s is not a review event", verdict))
	case own && verdict == Approve:
		return unprocessable("Review Can not approve your own pull request")
	case own && verdict == RequestChanges:
		return unprocessable("Review Can not request changes on your own pull request")
	case verdict == Approve && author == ActionsBot && p.repo.noActionsPulls:
		return unprocessable("GitHub Actions is not permitted to approve pull requests.")
	case (verdict == Commented || verdict == RequestChanges) && body == "" && comments == 0:
		return unprocessable("Review body is required")
	case len(body) > maxCommentBytes:
		return unprocessable(bodyTooLong)
	}
	return nil
}

const bodyTooLong = "Body is too long (maximum is 65536 characters)"

func reviewState(v Verdict) string {
	states := map[Verdict]string{
		Pending: "PENDING", Commented: "COMMENTED", Approve: "APPROVED", RequestChanges: "CHANGES_REQUESTED",
	}
	return states[v]
}

func (p *Pull) pendingReview(author string) *Review {
	return first(p.reviews, func(r *Review) bool { return r.State == "PENDING" && strings.EqualFold(r.Author, author) })
}

func (p *Pull) newReview(author, body, commit string) *Review {
	r := &Review{State: "PENDING", CommitSHA: commit, pull: p}
	r.Post = p.repo.newPost("PRR", r, author, body)
	r.URL = p.URL + "#pullrequestreview-" + decimal(r.ID)
	p.reviews = append(p.reviews, r)
	return r
}

func (r *Review) submit(verdict Verdict) {
	if verdict == Pending {
		return
	}
	p := r.pull
	r.State, r.submittedAt = reviewState(verdict), r.repo.server.Now()
	p.Reviewers = where(p.Reviewers, func(login string) bool { return login != r.Author })
	review := r.json().with(object{"state": strings.ToLower(r.State), "body": orNull(r.Body)})
	r.Event = r.repo.emit("pull_request_review", "submitted", r.Author, object{"review": review, "pull_request": p.json()})
	for _, c := range r.Comments {
		c.Event = c.emit("created", r.Author, object{})
	}
}

func (r *Review) discard() {
	for _, c := range r.Comments {
		c.remove()
	}
	r.pull.reviews = where(r.pull.reviews, func(other *Review) bool { return other != r })
	delete(r.repo.server.nodes, r.NodeID)
}

func (r *Review) visibleTo(login string) bool { return r.State != "PENDING" || r.Author == login }

func (p *Pull) reviewsFor(login string) []*Review {
	return where(p.reviews, func(r *Review) bool { return r.visibleTo(login) })
}
