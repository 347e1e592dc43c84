package resolver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const maxReviewedDiff = 300_000

// reviewJob reviews a pull request, and changes nothing.
type reviewJob struct{ discussedJob }

type reviewFinish struct {
	Summary  string             `json:"summary"`
	Findings []findings.Finding `json:"findings,omitempty"`
}

func (f reviewFinish) Validate() error {
	if strings.TrimSpace(f.Summary) == "" {
		return errors.New("summary is empty")
	}
	if slices.ContainsFunc(f.Findings, func(finding findings.Finding) bool { return strings.TrimSpace(finding.Body) == "" }) {
		return errors.New("a finding's body is empty")
	}
	return nil
}

func (reviewFinish) command() string { return "" }

func (*reviewJob) pushes() bool { return false }

func (*reviewJob) instructions(*run) string { return prompts.Render("pull/review-system", nil) }

func (*reviewJob) finishTool(*run) tool.Tool { return newFinishTool[reviewFinish](nil) }

func (j *reviewJob) history(r *run) findings.History {
	return findings.Recall(j.discussion.Reviews, r.identity, r.ID)
}

// lastReviewed returns the head of the bot's last review, or "".
func (j *reviewJob) lastReviewed(r *run) string {
	if reviews := j.history(r).Reviews; len(reviews) > 0 {
		return reviews[len(reviews)-1].CommitSHA
	}
	return ""
}

func (j *reviewJob) plan(ctx context.Context, r *run, heads map[string]string) error {
	if err := j.planHead(ctx, r, heads); err != nil {
		return err
	}
	if j.lastReviewed(r) == r.task.Before && j.scope.Instruction == "" && !r.DryRun {
		return settled(j.onPull(Outcome{Kind: report.Reviewed, Reason: "nothing has been pushed since the last review, which still stands"}))
	}
	return nil
}

// seen returns the files that the last review saw, moved onto today's merge
// base, so that what a merge or a rebase brought in does not count as new. It
// returns "" if the whole pull request is to be read.
func (j *reviewJob) seen(ctx context.Context, r *run) (string, error) {
	last := j.lastReviewed(r)
	if last == "" {
		return "", nil
	}
	if fetched, err := r.git.Fetch(ctx, last); err != nil || fetched[last] == "" {
		return "", err
	}
	base, err := r.git.MergeBase(ctx, r.task.MergeBase, last)
	if err != nil {
		return "", err
	}
	change, err := r.git.Compare(ctx, base, last)
	if err != nil {
		return "", err
	}
	moved, conflicts, err := r.git.Rebase(ctx, change, r.task.MergeBase)
	if err != nil || len(conflicts) > 0 || moved.Tree == r.tree(r.task.Before) {
		return "", err
	}
	return moved.Tree, nil
}

func (j *reviewJob) brief(ctx context.Context, r *run) (event.Message, error) {
	seen, err := j.seen(ctx, r)
	if err != nil {
		r.notice("The whole pull request was read, since it could not be compared with the last review: %s", plain(err.Error()))
	}
	facts, images, err := j.briefing(ctx, r, cmp.Or(seen, r.task.MergeBase), min(maxReviewedDiff, r.contextTokens()))
	if err != nil {
		return event.Message{}, err
	}
	if facts.Instruction, facts.ReadOnly = j.scope.Instruction, true; seen != "" {
		facts.Since = j.lastReviewed(r)
	}
	said := github.Discussion{Reviews: slices.Concat(j.history(r).Reviews, j.heardReviews(r))}
	said.Threads, _ = j.voices(r).AsOf(j.discussion.Threads, r.askedAt())
	said.Threads = said.Threads[max(len(said.Threads)-briefing.MaxThreads(r.contextTokens()), 0):]
	for i := range said.Threads {
		said.Threads[i].Hunk = ""
	}
	facts.SetDiscussion(said, r.contextTokens()/4, j.author(r))
	return event.Message{Text: prompts.Render("pull/review", facts), Images: images}, nil
}

func (j *reviewJob) deliver(ctx context.Context, r *run, done *result) (Outcome, error) {
	r.marker.Note = "" // the review speaks for itself, and the note on earlier changes still holds
	if done.raw == nil {
		return Outcome{Kind: report.Failed, Reason: "the model stopped without handing in a review"}, nil
	}
	var finish reviewFinish
	diff, compared := r.pullDiff(ctx)
	head, read := r.git.FS(r.task.Before)
	if err := errors.Join(json.Unmarshal(done.raw, &finish), compared, read); err != nil {
		return Outcome{}, err
	}
	review := findings.Arrange(finish.Findings, diff, head, j.history(r).Said)
	if review.Repeats > 0 {
		r.notice("Findings that were left out, because an earlier review has them: %d.", review.Repeats)
	}
	outcome := j.onPull(Outcome{Kind: report.Reviewed, Reason: "Findings: " + cmp.Or(review.Tally(), "none")})
	posted, err := r.writer.PostReview(ctx, j.pull.Number, review.Post(finish.Summary, r.ID, r.task.Before))
	if err != nil {
		outcome.Kind, outcome.Reason = report.Failed, err.Error()
	}
	if posted.URL == "" {
		outcome.Message = review.Text(finish.Summary) // it is nowhere else to be read
	}
	return outcome, err
}
