package fix

import (
	"context"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxPromptTitle, maxDataBytes = 240, 64_000

// promptJob carries out a workflow's prompt, which takes the place of an issue.
type promptJob struct{ Job }

// AdmitPrompt returns the job for a request that has no issue.
func AdmitPrompt(ctx context.Context, forge Forge, request job.Request) (job.Job, error) {
	self, err := forge.Identity(ctx)
	subject := job.Subject{Trigger: request.Trigger, Self: self}
	subject.Issue.Title = text.Line(request.Trigger.Instruction, maxPromptTitle)
	return promptJob{Job{forge, request, subject}}, err
}

// Brief implements job.Job. It shows the open pull request, with what writers have said there.
func (j promptJob) Brief(
	ctx context.Context, scope job.Scope, task record.Task, facts briefing.Facts,
) (attempt.Brief, error) {
	if task.HasPull() {
		open, err := job.ReadSubject(ctx, j.forge, j.request, task.Pull)
		if err != nil {
			return attempt.Brief{}, err
		}
		facts.Note = open.Note()
		facts.SetIssues(open.Issue, nil, scope.ContextTokens)
	}
	t := j.request.Trigger
	data := text.Middle(t.Data, min(maxDataBytes, scope.ContextTokens/2))
	if data != t.Data {
		record.Tellf(scope.Log, "The middle of the dispatch's payload was left out for length.")
	}
	facts.Instruction = ""
	return briefWith(scope, task, facts, func(facts briefing.Facts) string {
		request := prompts.Render("task/prompt", map[string]any{"Facts": facts, "Prompt": t.Instruction, "Data": data})
		return request + j.describePrevious(ctx, scope, task.Previous)
	})
}
