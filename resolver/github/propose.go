package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v66/github"
)

// Proposal is a pull request as the bot wants it, between two branches of the
// repository.
type Proposal struct {
	Head, Base string
	// Title is for a new pull request only.
	Title string
	// Body gives the description, from the one that is there or from "".
	Body  func(current string) string
	Draft bool
	// OnlyDraft opens none where drafts are unsupported. Otherwise a ready one takes the draft's place.
	OnlyDraft bool
	// NewHead says that the branch was only just made, so none is looked for first.
	NewHead bool
	// Exists says that the pull request was open. If it is no longer, none is opened in its place.
	Exists bool
}

// ErrClosed reports that the pull request to be updated is no longer open.
var ErrClosed = errors.New("the pull request is no longer open")

// ErrNoDrafts reports that a pull request which must be a draft was not opened.
var ErrNoDrafts = errors.New("the repository has no draft pull requests")

// PullSummary is a pull request in brief.
type PullSummary struct {
	Number  int
	NodeID  string
	URL     string
	Author  Actor
	State   State
	Base    string
	HeadSHA string
	Draft   bool // as it is, which is not as asked where drafts are unsupported

	body string
}

// PullRequestsForbiddenError reports that the branch is pushed, but that the
// repository does not let Actions open a pull request for it.
type PullRequestsForbiddenError struct {
	CompareURL  string // where a person can open it
	Setting     string // what to turn on
	SettingsURL string
}

func (e *PullRequestsForbiddenError) Error() string {
	const advice = "GitHub Actions may not open pull requests here; open it at %s, and turn on %q at %s"
	return fmt.Sprintf(advice, e.CompareURL, e.Setting, e.SettingsURL)
}

// FindPullRequest gives the open pull request from a branch of this repository,
// or nil.
func (c *Client) FindPullRequest(ctx context.Context, head string) (*PullSummary, error) {
	pull, err := c.LastPullRequest(ctx, head)
	if pull != nil && pull.State != Open {
		return nil, nil
	}
	return pull, err
}

// LastPullRequest gives the open pull request from a branch of this repository,
// or else the newest that was closed, or nil.
func (c *Client) LastPullRequest(ctx context.Context, head string) (last *PullSummary, err error) {
	filter := &gh.PullRequestListOptions{State: "all", Head: c.owner + ":" + head}
	pulls, _, err := c.rest.PullRequests.List(ctx, c.owner, c.name, filter)
	if err != nil {
		return nil, explain(err, "look for the pull request from "+head, "pull-requests: read")
	}
	for _, pull := range pulls {
		// GitHub ignores a filter that it cannot resolve, and an owner can also hold a fork.
		if pull.GetHead().GetRef() != head || pull.GetHead().GetRepo().GetID() != pull.GetBase().GetRepo().GetID() {
			continue
		}
		if found := brief(pull); found.State == Open {
			return found, nil
		} else if last == nil || found.Number > last.Number {
			last = found
		}
	}
	return last, nil
}

func brief(pull *gh.PullRequest) *PullSummary {
	author := &actorNode{Type: pull.GetUser().GetType(), Login: pull.GetUser().GetLogin()}
	return &PullSummary{
		Number: pull.GetNumber(), NodeID: pull.GetNodeID(), URL: pull.GetHTMLURL(), Author: author.actor(),
		Base: pull.GetBase().GetRef(), HeadSHA: pull.GetHead().GetSHA(), Draft: pull.GetDraft(), body: pull.GetBody(),
		State: StateOf(pull.GetState() == "closed", pull.MergedAt != nil),
	}
}

// EnsurePullRequest opens the pull request, or brings the body and the draft
// state of the open one up to date. One that a person opened is left as they
// wrote it. The error may be ErrClosed, ErrNoDrafts or a *PullRequestsForbiddenError.
func (c *Client) EnsurePullRequest(ctx context.Context, p Proposal) (PullSummary, error) {
	find := func() (*PullSummary, error) { return c.FindPullRequest(ctx, p.Head) }
	var pull *PullSummary
	var err error
	if !p.NewHead {
		pull, err = find()
		if err != nil {
			return PullSummary{}, err
		}
	}
	if pull == nil && p.Exists {
		return PullSummary{}, ErrClosed
	}
	if pull == nil {
		pull, err = writeOnce(ctx, func() (*PullSummary, error) { return c.createPullRequest(ctx, p) }, find)
		if err == nil {
			return *pull, nil
		}
		if !says(err, "already exists") {
			return PullSummary{}, c.explainCreation(err, p)
		}
		exists := err
		pull, err = find()
		if err != nil {
			return PullSummary{}, err
		}
		if pull == nil {
			return PullSummary{}, c.explainCreation(exists, p)
		}
	}
	err = c.updatePullRequest(ctx, pull, p)
	return *pull, err
}

const noDrafts = "draft pull requests are not supported"

func (c *Client) createPullRequest(ctx context.Context, p Proposal) (*PullSummary, error) {
	pull, _, err := c.rest.PullRequests.Create(ctx, c.owner, c.name, &gh.NewPullRequest{
		Head: &p.Head, Base: &p.Base, Title: &p.Title, Body: new(fit(p.Body(""))),
		Draft: &p.Draft, MaintainerCanModify: new(false),
	})
	if p.Draft && !p.OnlyDraft && says(err, noDrafts) {
		p.Draft = false
		return c.createPullRequest(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	return brief(pull), nil
}

func (c *Client) explainCreation(err error, p Proposal) error {
	switch {
	case says(err, "not permitted to create"):
		return &PullRequestsForbiddenError{
			CompareURL:  c.CompareURL(p.Base, p.Head),
			Setting:     "Allow GitHub Actions to create and approve pull requests",
			SettingsURL: c.URL() + "/settings/actions",
		}
	case says(err, noDrafts):
		return ErrNoDrafts
	case says(err, "no commits between"), says(err, "head invalid"), says(err, "already exists"):
		// The API may not have seen the push yet, or may not list the pull request yet.
		return lagging(err, "open a pull request from "+p.Head)
	}
	return explain(err, "open a pull request from "+p.Head, "pull-requests: write")
}

func (c *Client) updatePullRequest(ctx context.Context, pull *PullSummary, p Proposal) error {
	self, err := c.Identity(ctx)
	if err != nil || !self.Is(pull.Author) {
		return err
	}
	edit := &gh.PullRequest{Body: new(fit(p.Body(pull.body)))}
	if _, _, err := c.rest.PullRequests.Edit(ctx, c.owner, c.name, pull.Number, edit); err != nil {
		return explain(err, "update "+c.describe(pull.Number), "pull-requests: write")
	}
	if pull.Draft == p.Draft {
		return nil
	}
	changed, err := c.setDraft(ctx, pull.NodeID, p.Draft)
	if changed {
		pull.Draft = p.Draft
	}
	return err
}

// setDraft makes a pull request a draft, or ready for review. Where drafts are
// unsupported, it reports false without an error.
func (c *Client) setDraft(ctx context.Context, nodeID string, draft bool) (done bool, err error) {
	mutation := "markPullRequestReadyForReview"
	if draft {
		mutation = "convertPullRequestToDraft"
	}
	query := `mutation($id: ID!) { ` + mutation + `(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	err = c.graphQL(ctx, query, variables{"id": nodeID}, nil)
	if draft && statusOf(err) == http.StatusUnprocessableEntity {
		return false, nil
	}
	return err == nil, explain(err, "change the draft state of a pull request in "+c.FullName(), "contents: write")
}

// RequestReview asks a person to review. It does nothing if GitHub will not have
// them, as with the pull request's own author.
func (c *Client) RequestReview(ctx context.Context, number int, login string) error {
	request := gh.ReviewersRequest{Reviewers: []string{login}}
	_, _, err := c.rest.PullRequests.RequestReviewers(repeatable(ctx), c.owner, c.name, number, request)
	if statusOf(err) == http.StatusUnprocessableEntity {
		return nil
	}
	return explain(err, "ask "+login+" to review "+c.describe(number), "pull-requests: write")
}
