package address

import (
	"context"
	"errors"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

// Requests is what a finish may ask of the bot, besides taking the files.
type Requests struct {
	pull.Edit
	MergeBase bool `json:"merge_base,omitempty" jsonschema:"bring the branch up to date with its base"`
	Repair    bool `json:"repair,omitempty" jsonschema:"the change is only meant to mend the failing checks"`
}

// threadsFinish has no question of its own: one belongs in its thread.
type threadsFinish struct {
	Summary     string           `json:"summary" jsonschema:"what changed and why, or the answer"`
	Title       string           `json:"title,omitempty" jsonschema:"one imperative line"`
	TestCommand string           `json:"test_command,omitempty" jsonschema:"runs your new test; fails without your change"`
	Threads     []threads.Answer `json:"threads,omitempty" jsonschema:"one answer for each thread"`
	Requests
}

// Command implements attempt.Arguments.
func (f threadsFinish) Command() string { return f.TestCommand }

// conversationFinish is for a run in which no person's thread awaits an answer.
type conversationFinish struct {
	attempt.Finish
	Threads []threads.Answer `json:"threads,omitempty" jsonschema:"your findings that you acted on"`
	Requests
}

func (j Job) finishTool(scope job.Scope, task record.Task) attempt.FinishTool {
	if len(threads.Required(task.Threads)) > 0 {
		return attempt.NewFinishTool(func(ctx context.Context, finish threadsFinish, files attempt.ReadFiles) error {
			return j.accept(ctx, scope, task, finish.Threads, finish.Requests, files)
		})
	}
	return attempt.NewFinishTool(func(ctx context.Context, finish conversationFinish, files attempt.ReadFiles) error {
		if finish.Question != "" || !task.Updating && finish.Threads == nil && finish.Requests == (Requests{}) {
			return nil
		}
		return j.accept(ctx, scope, task, finish.Threads, finish.Requests, files)
	})
}

// accept sends the model back if its answers or its files will not do, or if it
// asks for what cannot be done. So its words never claim that.
func (j Job) accept(
	ctx context.Context, scope job.Scope, task record.Task,
	answers []threads.Answer, asked Requests, read attempt.ReadFiles,
) error {
	files, err := read(ctx)
	if err != nil {
		return err
	}
	conflicted, err := unresolved(ctx, scope.Git, task, files.Tree)
	if err != nil {
		return err
	}
	var impossible []string
	if err := j.CheckEdit(scope, asked.Edit); err != nil {
		impossible = append(impossible, err.Error())
	}
	if asked.MergeBase && !task.Updating {
		if _, _, err := mergeBase(ctx, scope, task, files.Tree); err != nil {
			impossible = append(impossible, prompts.Render("pull/not-merged", err))
		}
	}
	changed := files.Tree != scope.Git.TreeOf(task.Parent) || asked.MergeBase || asked.Parts() != ""
	faults := threads.Check(task.Threads, answers, changed)
	if faults == nil && len(conflicted) == 0 && impossible == nil {
		return nil
	}
	facts := map[string]any{
		"Impossible": impossible, "Threads": faults, "Unresolved": conflicted, "HeldBack": files.Omitted,
	}
	return errors.New(prompts.Render("pull/faults", facts))
}
