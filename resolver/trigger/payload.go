package trigger

import (
	"strings"
	"time"
)

// payload holds the fields that any of the bot's events may carry.
type payload struct {
	Action       string
	Sender       user
	Repository   repository
	Installation struct{ ID int64 }
	Label        label
	Issue        *subject
	PullRequest  *subject `json:"pull_request"`
	Comment      comment
	Review       review
	WorkflowRun  workflowRun `json:"workflow_run"`
}

type user struct{ Login, Type string }

const botSuffix = "[bot]"

func (u user) isBot() bool { return u.Type == "Bot" || strings.HasSuffix(u.Login, botSuffix) }

type repository struct {
	ID            int64
	Name          string
	Owner         user
	DefaultBranch string `json:"default_branch"`
}

type label struct{ Name string }

// subject is an issue or a pull request.
type subject struct {
	Number      int
	State       string
	Body        string
	User        user
	Draft       bool
	Labels      []label
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	PullRequest *struct{} `json:"pull_request"` // set on the issue of a pull request
	Head        branch
}

type branch struct {
	Ref, SHA string
	Repo     repository
}

type comment struct {
	ID        int64
	Body      string
	CreatedAt time.Time `json:"created_at"`
	CommitID  string    `json:"commit_id"`
	ReviewID  int64     `json:"pull_request_review_id"`
	InReplyTo int64     `json:"in_reply_to_id"`
}

type review struct {
	ID          int64
	Body, State string
	SubmittedAt time.Time `json:"submitted_at"`
	CommitID    string    `json:"commit_id"`
}

type workflowRun struct {
	ID                int64
	Attempt           int `json:"run_attempt"`
	Event, Conclusion string
	HeadBranch        string     `json:"head_branch"`
	HeadSHA           string     `json:"head_sha"`
	HeadRepository    repository `json:"head_repository"`
	UpdatedAt         time.Time  `json:"updated_at"`
	PullRequests      []struct {
		Number int
		Base   branch
	} `json:"pull_requests"`
}

func (p *payload) subject() *subject {
	if p.PullRequest != nil {
		return p.PullRequest
	}
	return p.Issue
}

// text is where an event may hold a command, or nil.
func (p *payload) text() *string {
	switch p.Action {
	case "opened":
		return &p.subject().Body
	case "submitted":
		return &p.Review.Body
	case "created":
		return &p.Comment.Body
	}
	return nil
}

func (p *payload) onPullRequest() bool {
	return p.PullRequest != nil || p.Issue != nil && p.Issue.PullRequest != nil
}

func (p *payload) labelsIssue() bool { return p.Action == "labeled" && !p.onPullRequest() }

// isOwnBranch also checks the repository, since a fork can use any branch name.
func (p *payload) isOwnBranch(name string, in repository, rules Rules) bool {
	return strings.HasPrefix(name, rules.BranchPrefix) && in.ID == p.Repository.ID
}

// approvedHead is the commit that a reviewer vouched for. A fork's head may have
// moved while they wrote; only people with write access can move any other.
func (p *payload) approvedHead(reviewed string) string {
	if head := p.subject().Head; head.Repo.ID == p.Repository.ID || reviewed == "" {
		return head.SHA
	}
	return reviewed
}
