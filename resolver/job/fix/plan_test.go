package fix

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

var (
	bot    = github.Identity{Login: "fixer[bot]", Email: "fixer@example.com"}
	byBot  = git.Person{Name: "fixer[bot]", Email: bot.Email}
	person = git.Person{Name: "Ada", Email: "ada@example.com"}
)

func TestWhereTheWorkOnABranchStarts(t *testing.T) {
	existing := record.Branch{Name: "b", Head: "head"}
	unfinished := git.Commit{Tree: "t", Parents: []string{"below", "other"}, Message: "x\n\nResolver-Unfinished: t\n"}
	amended := git.Commit{Tree: "changed", Parents: unfinished.Parents, Message: unfinished.Message}
	open := &github.PullSummary{Number: 5, State: github.Open, Base: "release", HeadSHA: "head"}
	closed := &github.PullSummary{Number: 4, State: github.Closed, HeadSHA: "old"}
	type want struct {
		Start, Before, Parent, Base string
		Merged                      []string
		Pull, Previous              int
	}
	for name, test := range map[string]struct {
		branch branch
		want   want
	}{
		"new":          {branch{}, want{Start: "base", Before: "base", Parent: "base", Base: "main"}},
		"merged":       {branch{Branch: existing, fork: "head"}, want{Start: "base", Before: "base", Parent: "base", Base: "main"}},
		"squashed":     {branch{Branch: existing, fork: "fork", squashed: true}, want{Start: "base", Before: "base", Parent: "base", Base: "main", Merged: []string{"head"}}},
		"earlier work": {branch{Branch: existing, fork: "fork"}, want{Start: "head", Before: "fork", Parent: "head", Base: "main"}},
		"unfinished":   {branch{Branch: existing, fork: "fork", tip: unfinished}, want{Start: "head", Before: "fork", Parent: "below", Base: "main", Merged: []string{"other"}}},
		"amended":      {branch{Branch: existing, fork: "fork", tip: amended}, want{Start: "head", Before: "fork", Parent: "head", Base: "main"}},
		"open":         {branch{Branch: existing, fork: "fork", pull: open}, want{Start: "head", Before: "fork", Parent: "head", Base: "release", Pull: 5}},
		"dead": {
			branch{Branch: existing, fork: "fork", pull: closed, commits: map[string]git.Commit{"old": {}, "head": {}}},
			want{Start: "base", Before: "base", Parent: "base", Base: "main", Previous: 4},
		},
		"begun again since": {
			branch{Branch: existing, fork: "fork", pull: closed, commits: map[string]git.Commit{"head": {}}},
			want{Start: "head", Before: "fork", Parent: "head", Base: "main", Previous: 4},
		},
	} {
		task := onBranch(record.Task{Start: "base", Before: "base", Parent: "base", Base: "main"}, test.branch)
		got := want{task.Start, task.Before, task.Parent, task.Base, task.Merged, task.Pull, task.Previous}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestADeadBranchIsReplacedOnlyIfNothingOfAPersonIsLost(t *testing.T) {
	own := git.Commit{Author: byBot, Committer: byBot}
	for name, test := range map[string]struct {
		commit git.Commit
		head   string
		self   github.Identity
		rules  github.Rules
		want   bool
	}{
		"the bot's":             {own, "old", bot, nil, true},
		"signed by GitHub":      {git.Commit{Author: byBot, Committer: git.Person{Name: "GitHub"}}, "old", bot, nil, true},
		"a person's":            {git.Commit{Author: person, Committer: person}, "old", bot, nil, false},
		"amended":               {git.Commit{Author: byBot, Committer: person}, "old", bot, nil, false},
		"pushed to since":       {own, "newer", bot, nil, false},
		"with a person's token": {own, "old", github.Identity{Login: "ada", Email: bot.Email}, nil, false},
		"under a rule":          {own, "old", bot, github.Rules{{Type: github.RuleNoForcePush}}, false},
	} {
		b := branch{
			Branch: record.Branch{Head: test.head, Rules: test.rules}, pull: &github.PullSummary{HeadSHA: "old"},
			commits: map[string]git.Commit{"old": test.commit},
		}
		if b.isReplaceable(test.self) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}

func TestTheNewestBranchIsFoundAmongLookalikes(t *testing.T) {
	branches := git.Branches{}
	for _, name := range []string{"bot/issue-7", "bot/issue-7-3", "bot/issue-7-20270102-150405-abcdef", "bot/issue-7-09", "bot/issue-70-5", "issue-7-8"} {
		branches[name] = "x"
	}
	if got := newestBranch(branches, "bot/issue-7"); got != 3 {
		t.Error(got)
	}
}
