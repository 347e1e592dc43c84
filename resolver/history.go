package resolver

import (
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// historyFor says what git is to know in the sandboxes: what a clone would, of the branches that matter.
func historyFor(request Request, repository fetched, task record.Task) git.HistoryOptions {
	if repository.nothingLater {
		return git.HistoryOptions{Until: task.Frozen}
	}
	options := git.HistoryOptions{
		Commits:  slices.Concat(task.Parents(), []string{task.Before}),
		Branches: git.Branches{}, DefaultBranch: request.Trigger.DefaultBranch,
	}
	for _, name := range []string{options.DefaultBranch, task.Base} {
		if head := repository.Branches[name]; head != "" {
			options.Branches[name] = head
		}
	}
	return options
}

func noticeNoHistory(log *event.Log, failure error) {
	if failure != nil {
		const notice = "The history could not be fetched, so git saw one commit and no tags: %s."
		record.Tellf(log, notice, record.Plain(failure.Error()))
	}
}
