package repair

import (
	"errors"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestWhichFailuresAreRepairedAndCounted(t *testing.T) {
	counted := record.Marker{Counted: true}
	for name, test := range map[string]struct {
		change  func(*Job)
		want    error
		counted bool
	}{
		"the first":        {func(*Job) {}, nil, true},
		"the second":       {func(j *Job) { j.About.Earlier = []record.Marker{counted, {}} }, nil, true},
		"the third":        {func(j *Job) { j.About.Earlier = []record.Marker{counted, counted} }, trigger.Ignored("the pull request has had its two repairs"), false},
		"only on the base": {func(j *Job) { j.Failed = nil }, nil, false},
		"a person's":       {func(j *Job) { j.Author.Login = "ada" }, pull.ErrNotOwn, false},
		"a fork's":         {func(j *Job) { j.Fork = true }, pull.ErrNotOwn, false},
		"an old head":      {func(j *Job) { j.HeadSHA = "newer" }, errOldHead, false},
		"resumed":          {func(j *Job) { j.HeadSHA, j.Request.Resumed = "newer", true }, nil, true},
		"green by now":     {func(j *Job) { j.workflow.Failed = false }, trigger.NotFailed, false},
	} {
		j := Job{workflow: github.WorkflowRun{Failed: true}}
		j.Failed = []github.Job{{}}
		j.About.Self.Login, j.Author.Login = "fixer[bot]", "fixer[bot]"
		j.Head, j.HeadSHA = "bot/issue-1", "head"
		j.Request.Trigger = trigger.Trigger{HeadBranch: j.Head, HeadSHA: j.HeadSHA}
		test.change(&j)
		admitted, err := j.admitted(trigger.Rules{BranchPrefix: "bot/"})
		if !errors.Is(err, test.want) || admitted.About.Counted != test.counted {
			t.Errorf("%s: %v, counted %t", name, err, admitted.About.Counted)
		}
	}
}

func TestNoWriterStandsForWhatAnAppHadPushed(t *testing.T) {
	opened := record.Marker{Requester: "ada", Outcome: record.Opened}
	for outcome, want := range map[record.Kind]string{record.Updated: "linear[bot]", "": "linear[bot]", record.Answered: "ada"} {
		if got := opener([]record.Marker{opened, {Requester: "linear[bot]", Outcome: outcome}}); got.Requester != want {
			t.Errorf("after %q, the repair is %s's", outcome, got.Requester)
		}
	}
}
