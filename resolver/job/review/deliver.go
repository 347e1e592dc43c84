package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Deliver implements job.Job. A review is posted even if the pull request has
// ended meanwhile, since its findings may still matter.
func (j Job) Deliver(ctx context.Context, scope job.Scope, work publish.Work) (record.Outcome, error) {
	if work.Arguments == nil {
		return record.Outcome{Kind: record.Failed, Reason: "the model stopped without handing in a review"}, nil
	}
	var finish reviewFinish
	decoded := json.Unmarshal(work.Arguments, &finish)
	shown, compared := pull.ShownDiff(ctx, scope, work.Task)
	head, read := scope.Git.FS(work.Task.Before)
	if err := errors.Join(decoded, compared, read); err != nil {
		return record.Outcome{}, err
	}
	arranged := findings.Arrange(finish.Findings, shown, head, j.History.Said)
	if arranged.Repeats > 0 {
		record.Tellf(scope.Log, "Findings that were left out, because an earlier review has them: %d.", arranged.Repeats)
	}
	if ended, _ := scope.Publisher.Ended(ctx, j.Number); ended != "" {
		record.Tellf(scope.Log, "%s.", ended)
	}
	posted, err := publish.Do(ctx, scope.Publisher.Writer, func(client *github.Client) (github.PostedReview, error) {
		return client.PostReview(ctx, j.Number, arranged.Post(finish.Summary, j.Request.RunID, work.Task.Before))
	})
	outcome := j.Named(record.Outcome{Kind: record.Reviewed, Reason: "Findings: " + cmp.Or(arranged.Tally(), "none")})
	if err != nil {
		outcome.Kind, outcome.Reason = record.Failed, err.Error()
	}
	if posted.URL == "" {
		outcome.Message = arranged.Text(finish.Summary) // it is nowhere else to be read
	}
	return outcome, err
}
