package resolver

import (
	"context"
	"fmt"

	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// stopOthers cancels the workflow runs in which the bot is at work on the issue
// or pull request. Each then saves its work and says so in its own comment. The
// server stops its runs itself.
func (r *run) stopOthers(ctx context.Context) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, graceTime)
	defer cancel()
	if err := r.authorize(ctx); err != nil {
		return Outcome{}, err
	}
	_, markers, _, err := r.approvedIssue(ctx, r.Trigger.Number)
	if err != nil {
		return Outcome{}, err
	}
	var cancelled []int64
	for _, marker := range markers {
		otherKind := r.Trigger.Stops != "" && marker.Kind != r.Trigger.Stops
		if marker.Outcome != "" || marker.WorkflowRun == 0 || marker.WorkflowRun == r.WorkflowRun || otherKind {
			continue
		}
		// A run that was killed has left its comment unfinished too.
		if running, err := r.writer.CancelWorkflowRun(ctx, marker.WorkflowRun); err != nil {
			return Outcome{}, err
		} else if running {
			cancelled = append(cancelled, marker.WorkflowRun)
		}
	}
	if len(cancelled) == 0 {
		return Outcome{}, trigger.Ignored("no run is under way")
	}
	return Outcome{Kind: report.Answered, Reason: fmt.Sprint("cancelled the workflow runs ", cancelled)}, nil
}
