package address

import (
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestWhenAllFeedbackHasBeenAnswered(t *testing.T) {
	delivered := []record.Marker{{Kind: trigger.Fix, Delivered: true, Read: record.LastRead{Review: 10, Comment: 20}}}
	comment := func(id int64, bot bool) []github.Comment {
		return []github.Comment{{ID: id, Post: github.Post{Author: github.Actor{Bot: bot}}}}
	}
	for name, test := range map[string]struct {
		earlier  []record.Marker
		comments []github.Comment
		asked    trigger.Scope
		task     record.Task
		want     bool
	}{
		"nothing new":            {earlier: delivered, comments: comment(20, false), want: true},
		"only the command":       {earlier: delivered, comments: comment(30, false), want: true},
		"a bot has commented":    {earlier: delivered, comments: comment(21, true), want: true},
		"an answered thread":     {asked: trigger.Scope{Threads: []int64{1}}, want: true},
		"a first run":            {},
		"only a review so far":   {earlier: []record.Marker{{Kind: trigger.Review, Delivered: true}}},
		"a person has commented": {earlier: delivered, comments: comment(21, false)},
		"an instruction":         {earlier: delivered, asked: trigger.Scope{Instruction: "more"}},
		"a newer review":         {earlier: delivered, task: record.Task{Read: record.LastRead{Review: 11}}},
		"an open thread":         {earlier: delivered, task: record.Task{Threads: []threads.Ask{{}}}},
		"unfinished work":        {earlier: delivered, task: record.Task{Start: "merge", Parent: "head"}},
	} {
		var j Job
		j.Request.Trigger.CommentID, j.Asked = 30, test.asked
		j.About.Earlier, j.About.Issue.Comments = test.earlier, test.comments
		if j.isAnswered(test.task) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}

func TestWhatKeepsTheBaseFromBeingMerged(t *testing.T) {
	target, protected := record.Branch{Name: "topic"}, func(path string) bool { return path == "CODEOWNERS" }
	for want, test := range map[string]struct {
		task     record.Task
		conflict string
	}{
		"":                                    {record.Task{Target: target}, "a"},
		"the bot cannot push to its head":     {record.Task{}, "a"},
		"the bot may not change `CODEOWNERS`": {record.Task{Target: target}, "CODEOWNERS"},
		"the unfinished work comes first. Ask again for the merge": {record.Task{Target: target, Start: "merge"}, "a"},
	} {
		if got := obstacleToMerge(test.task, []string{test.conflict}, protected); got != want {
			t.Errorf("%q, not %q", got, want)
		}
	}
}
