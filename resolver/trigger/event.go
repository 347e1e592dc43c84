package trigger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A decider sets the fields that are particular to its event, and a Key that
// tells the act from others on the same issue.
type decider func(*payload, Rules) (Trigger, error)

// handling is the actions of an event that can start or stop a run, and how they are read.
type handling struct {
	actions []string
	decide  decider
}

func handlings() map[string]handling {
	subject := handling{[]string{"opened", "labeled", "unlabeled", "closed"}, fromSubject}
	pull := handling{slices.Concat(subject.actions, []string{"reopened", "ready_for_review", "synchronize"}), fromPull}
	return map[string]handling{
		"issues":                      subject,
		"pull_request":                pull,
		"pull_request_target":         pull,
		"issue_comment":               {[]string{"created"}, fromComment},
		"pull_request_review":         {[]string{"submitted"}, fromReview},
		"pull_request_review_comment": {[]string{"created"}, fromReviewComment},
		"workflow_run":                {[]string{"completed"}, fromWorkflowRun},
	}
}

// Events returns the webhook events that can start or stop a run, each with the actions that can.
func Events() map[string][]string {
	events := map[string][]string{}
	for name, h := range handlings() {
		events[name] = h.actions
	}
	delete(events, "pull_request_target") // only a workflow gets pull_request under this name
	return events
}

// FromEvent decides what an event asks for. The error is an [Ignored] if the event
// is not for the bot; any other means that the payload is malformed. Ask
// [CommandSender] first whose text it would parse.
func FromEvent(name string, data []byte, rules Rules) (Trigger, error) {
	p, err := parseEvent(name, data)
	if err != nil {
		return Trigger{}, err
	}
	return p.trigger(name, rules)
}

// parseEvent reads only the events that can start something.
func parseEvent(name string, data []byte) (*payload, error) {
	h, handled := handlings()[name]
	if !handled {
		return nil, OtherEvent
	}
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return nil, fmt.Errorf("the %s payload is not GitHub's JSON: %w", name, err)
	}
	if missing := p.missing(name); missing != "" {
		return nil, fmt.Errorf("the payload has no %s; check that it is from a %s event", missing, name)
	}
	if !slices.Contains(h.actions, p.Action) {
		return nil, OtherEvent
	}
	return &p, nil
}

func (p *payload) trigger(name string, rules Rules) (Trigger, error) {
	t, err := handlings()[name].decide(p, rules.withDefaults())
	switch {
	case err != nil:
		return Trigger{}, err
	case t.Kind == Repair:
	case p.Sender.isBot() && t.Cause != BotLabeled:
		return Trigger{}, FromBot
	case t.Kind != Stop && t.Kind != Help && p.subject().State == "closed":
		return Trigger{}, TargetClosed
	case t.Kind == Review && !p.onPullRequest():
		return Trigger{}, NotPullRequest
	default:
		t.Number, t.IsPullRequest = p.subject().Number, p.onPullRequest()
		t.HeadSHA = cmp.Or(t.HeadSHA, p.subject().Head.SHA)
		t.HeadBranch = p.subject().Head.Ref
		t.Key = fmt.Sprintf("%d/%s", t.Number, t.Key)
	}
	t.Owner = p.Repository.Owner.Login
	t.Repository = p.Repository.Name
	t.RepositoryID = p.Repository.ID
	t.DefaultBranch = p.Repository.DefaultBranch
	t.InstallationID = p.Installation.ID
	t.Sender = p.Sender.Login
	t.Key = strings.ToLower(fmt.Sprintf("%s/%s/%s/%s", t.Owner, t.Repository, t.Kind, t.Key))
	return t, nil
}

func (p *payload) missing(event string) string {
	switch {
	case p.Repository.Name == "" || p.Repository.Owner.Login == "":
		return "repository"
	case p.Sender.Login == "":
		return "sender"
	case event != "workflow_run" && (p.subject() == nil || p.subject().Number <= 0):
		return "issue or pull request"
	}
	return ""
}

func fromSubject(p *payload, rules Rules) (Trigger, error) {
	t := Trigger{At: p.subject().UpdatedAt}
	switch p.Action {
	case "opened":
		return fromDescription(p, rules)
	case "labeled":
		t.Kind, t.Cause = rules.kindOfLabel(p.Label), Labeled
		if p.labelsIssue() && rules.trusts(p.Sender) {
			t.Cause = BotLabeled
		}
	case "unlabeled":
		t.Kind, t.Cause = Stop, Unlabeled
		t.Stops = rules.kindOfLabel(p.Label)
	case "closed":
		t.Kind, t.Cause = Stop, Closed
	}
	if t.Cause != Closed && rules.kindOfLabel(p.Label) == "" {
		return t, OtherLabel
	}
	t.Key = fmt.Sprintf("%s:%s:%s:%d", t.Cause, p.Label.Name, p.Sender.Login, t.At.Unix())
	return t, nil
}

// fromPull adds the reviews that nobody asks for. A command in a new pull request comes first.
func fromPull(p *payload, rules Rules) (Trigger, error) {
	switch p.Action {
	case "labeled", "unlabeled", "closed":
		return fromSubject(p, rules)
	case "opened":
		if t, err := fromDescription(p, rules); !rules.AutoReview || !errors.Is(err, NoCommand) {
			return t, err
		}
	}
	pull := p.subject()
	switch {
	case pull.Draft:
		return Trigger{}, StillDraft
	case !rules.AutoReview:
		return Trigger{}, NoAutoReview
	case p.isOwnBranch(pull.Head.Ref, pull.Head.Repo, rules):
		return Trigger{}, OwnPullRequest // with a personal token, its author is a writer
	case p.Action == "opened" && rules.hasLabelFor(pull, Review):
		return Trigger{}, LabelFollows
	}
	return Trigger{
		Kind: Review, Cause: AutoReview, At: pull.UpdatedAt, Author: pull.User.Login,
		Key: fmt.Sprintf("%s:%s:%d", p.Action, pull.Head.SHA, pull.UpdatedAt.Unix()),
	}, nil
}

func (r Rules) hasLabelFor(s *subject, kind Kind) bool {
	return slices.ContainsFunc(s.Labels, func(l label) bool { return r.kindOfLabel(l) == kind })
}

func (r Rules) kindOfLabel(l label) Kind {
	switch {
	case strings.EqualFold(l.Name, r.Label):
		return Fix
	case strings.EqualFold(l.Name, r.ReviewLabel):
		return Review
	}
	return ""
}

// fromDescription obeys a command in a new issue or pull request.
func fromDescription(p *payload, rules Rules) (Trigger, error) {
	t, err := rules.commandIn(p.subject().Body, p.onPullRequest())
	switch {
	case err != nil:
		return t, err
	case t.Kind == Stop:
		return t, NoCommand // nothing can be running yet
	case rules.hasLabelFor(p.subject(), t.Kind):
		return t, LabelFollows
	}
	t.At, t.Key = p.subject().CreatedAt, "opened"
	return t, nil
}

func fromComment(p *payload, rules Rules) (Trigger, error) {
	t, err := rules.commandIn(p.Comment.Body, p.onPullRequest())
	t.At, t.CommentID = p.Comment.CreatedAt, p.Comment.ID
	t.Key = fmt.Sprint("comment:", p.Comment.ID)
	return t, err
}

func fromReview(p *payload, rules Rules) (Trigger, error) {
	head := p.subject().Head
	requestsChanges := strings.EqualFold(p.Review.State, "changes_requested")
	t, err := rules.requestIn(p.Review.Body, requestsChanges && p.isOwnBranch(head.Ref, head.Repo, rules))
	t.At, t.ReviewID = p.Review.SubmittedAt, p.Review.ID
	t.Key = fmt.Sprint("review:", p.Review.ID)
	t.HeadSHA = p.approvedHead(p.Review.CommitID)
	return t, err
}

func fromReviewComment(p *payload, rules Rules) (Trigger, error) {
	c := p.Comment
	t, err := rules.commandIn(c.Body, true)
	t.At, t.CommentID = c.CreatedAt, c.ID
	t.ReviewID = c.ReviewID
	t.ThreadID = cmp.Or(c.InReplyTo, c.ID)
	t.HeadSHA = p.approvedHead(c.CommitID)
	t.Key = fmt.Sprint("review:", c.ReviewID)
	if c.ReviewID == 0 {
		t.Key = fmt.Sprint("review-comment:", c.ID)
	}
	return t, err
}

func fromWorkflowRun(p *payload, rules Rules) (Trigger, error) {
	run := p.WorkflowRun
	// A run started by a review or a comment, such as the bot's own, tests nothing.
	testing := []string{"push", "pull_request", "pull_request_target", "workflow_dispatch"}
	testsBranch := slices.Contains(testing, run.Event)
	switch {
	case run.Conclusion != "failure" && run.Conclusion != "timed_out":
		return Trigger{}, NotFailed
	case !testsBranch || !p.isOwnBranch(run.HeadBranch, run.HeadRepository, rules):
		return Trigger{}, NotOwnBranch
	}
	t := Trigger{
		Kind: Repair, Cause: WorkflowFailed, IsPullRequest: true, At: run.UpdatedAt,
		HeadSHA: run.HeadSHA, HeadBranch: run.HeadBranch, WorkflowRunID: run.ID,
		Key: fmt.Sprintf("run:%d:%d", run.ID, run.Attempt),
	}
	for _, pull := range run.PullRequests {
		if pull.Base.Repo.ID == p.Repository.ID { // others are in forks, from this branch
			t.Number = pull.Number
			break
		}
	}
	return t, nil
}
