package resolver

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/address"
	"github.com/issueresolver/issue-resolver/resolver/job/fix"
	"github.com/issueresolver/issue-resolver/resolver/job/planning"
	"github.com/issueresolver/issue-resolver/resolver/job/repair"
	"github.com/issueresolver/issue-resolver/resolver/job/review"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// admitJob is the one place that knows which job a request is for.
func admitJob(ctx context.Context, client *github.Client, request job.Request) (job.Job, error) {
	switch t := request.Trigger; {
	case t.Kind == trigger.Review:
		return review.Admit(ctx, client, request)
	case t.Kind == trigger.Repair:
		return repair.Admit(ctx, client, request)
	case t.Cause == trigger.Prompted:
		return fix.AdmitPrompt(ctx, client, request)
	}
	change, err := admitChange(ctx, client, request)
	switch {
	case err != nil:
		return nil, err
	case request.Trigger.Kind == trigger.Plan:
		return planning.Job{Job: change}, nil
	case change.Subject().Plan != "":
		return planning.Follower{Job: change}, nil
	}
	return change, nil
}

func admitChange(ctx context.Context, client *github.Client, request job.Request) (job.Job, error) {
	if request.Trigger.IsPullRequest {
		return address.Admit(ctx, client, request)
	}
	return fix.Admit(ctx, client, request)
}
