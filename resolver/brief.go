package resolver

import (
	"context"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// brief gives the job the facts that all share, and adds what the model is told
// of the sandbox and the repository.
func brief(
	ctx context.Context, request Request, admitted admission, scope job.Scope, task record.Task, commands recipe.Recipe,
) (attempt.Brief, error) {
	subject := admitted.job.Subject()
	earlier, err := scope.Git.Compare(ctx, task.Before, task.Start)
	if err != nil {
		return attempt.Brief{}, err
	}
	brief, err := jobBrief(ctx, request, admitted.job, scope, task, briefing.Facts{
		Repository: subject.Trigger.FullName(), Sender: subject.Trigger.Sender, Instruction: subject.Trigger.Instruction,
		Note: subject.Note(), EarlierFiles: briefing.Paths(earlier),
		Commands: commands, Secrets: request.secrets.Names(),
	})
	if err != nil {
		return attempt.Brief{}, err
	}
	files, err := scope.Git.FS(task.Start)
	if err != nil {
		return attempt.Brief{}, err
	}
	settings := scope.Settings.Protecting(task.Protected)
	brief.System += "\n\n" + briefing.Sandbox(settings, !admitted.forgetSetupHosts)
	overview := briefing.Overview(files, subject.Trigger.Instruction, subject.Issue, scope.ContextTokens)
	brief.Overview = strings.TrimSpace(overview + "\n" + brief.Overview)
	return brief, nil
}
