package resolver

import (
	"context"
	"sync"

	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/lookup"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// jobBrief is the job's own brief. A run on GitHub also gets the tool that reads
// there, and the repository's conventions as its Overview.
func jobBrief(
	ctx context.Context, request Request, j job.Job, scope job.Scope, task record.Task, facts briefing.Facts,
) (attempt.Brief, error) {
	origin, ok := request.source.(onGitHub)
	if !ok {
		return j.Brief(ctx, scope, task, facts)
	}
	var titles []string
	var unread error
	var reading sync.WaitGroup
	reading.Go(func() { titles, unread = origin.client.CommitTitles(ctx, task.Frozen) })
	brief, err := j.Brief(ctx, scope, task, facts)
	reading.Wait()
	brief.Tools = append(brief.Tools, lookup.Tool(origin.client, j.Subject(), scope.ContextTokens))
	if err != nil || brief.ReadOnly {
		return brief, err
	}
	if unread != nil {
		record.Tellf(scope.Log, "Not read: how commits are titled here (%s).", record.Plain(unread.Error()))
	}
	trusted, err := scope.Git.FS(task.Trusted)
	if err == nil {
		brief.Overview = briefing.Conventions(trusted, titles)
	}
	return brief, err
}
