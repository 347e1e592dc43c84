package resolver_test

import (
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

var fromTheBase = fakegithub.Files{"mul.sh": "expr $1 '*' $2\n", "CODEOWNERS": "* @maintainer\n"}

func conflictingPull(s *story.Story) *fakegithub.Pull {
	pull := personsPull(s)
	s.Repo.Commit(story.Maintainer, "main", "Multiply too", fromTheBase)
	return pull
}

func wantMerge(t *testing.T, s *story.Story, pull *fakegithub.Pull) fakegithub.Commit {
	t.Helper()
	merge := s.Repo.Log(topic)[0]
	if !slices.Equal(merge.Parents, []string{pull.HeadSHA, s.Repo.SHA("main")}) {
		t.Errorf("%+v", merge)
	}
	return merge
}

func TestAConflictIsResolvedInAMergeCommitThatKeepsTheBasesProtectedFiles(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := conflictingPull(s)
	run := s.Run(command(pull, "/resolver"), story.Finish("Merged."), story.Bash("cat mul.sh"), multiply, story.Finish("Merged.")).Want(record.Updated)
	story.Holds(t, run.Seen(), "intent of both sides, in: mul.sh", "Conflict markers are left in: mul.sh", "=======\nexpr")
	story.Holds(t, wantMerge(t, s, pull).Message, "Merge main into topic")
	wantFiles(t, s, topic, fromTheBase, fakegithub.Files{"mul.sh": multiplied})
}

func TestAMergeThatKeepsOnlyTheHeadsSideIsStillPushed(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	s.Repo.Commit(story.Maintainer, "main", "Multiply too", fakegithub.Files{"mul.sh": multiplied})
	s.Run(command(pull, "/resolver"), story.Write("mul.sh", multiplying), story.Finish("Ours.")).Want(record.Updated)
	wantMerge(t, s, pull)
}

func TestConflictMarkersNeverReachThePullRequestAndTheMergeGoesOn(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := conflictingPull(s)
	first := s.Run(command(pull, "/resolver"), story.Write("README", "Begun.\n"), llmtest.Say("Done."), llmtest.Say("Done.")).Want(record.Stopped)
	if story.Holds(t, first.Reason, "conflict markers are left in mul.sh"); s.Repo.SHA(topic) != pull.HeadSHA {
		t.Error("the head has moved")
	}
	second := s.Run(command(pull, "/resolver"), story.Finish("Merged."), multiply, story.Finish("Merged.")).Want(record.Updated)
	story.Holds(t, second.Seen(), "Conflict markers are left in: mul.sh")
	wantMerge(t, s, pull)
	wantFiles(t, s, topic, fromTheBase, fakegithub.Files{"mul.sh": multiplied, "README": "Begun.\n"})
	wantBranches(t, s, "main", topic)
}

func TestAConflictInAProtectedFileIsLeftToPeople(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s, fakegithub.Files{"CODEOWNERS": "* @reporter\n"})
	s.Repo.Commit(story.Maintainer, "main", "Own it", fakegithub.Files{"CODEOWNERS": "* @maintainer\n"})
	run := s.Run(command(pull, "/resolver"), story.Finish("Nothing is asked.")).Want(record.Answered)
	story.Holds(t, run.Summary(pull.Issue), "was not merged: the bot may not change `CODEOWNERS`")
}

func TestOnlyTheTestsThatTheBotDeletedAreFlagged(t *testing.T) {
	t.Parallel()
	const test = "def test_it():\n    assert 1\n"
	s := story.New(t, fakegithub.Files{"test_theirs.py": test, "test_ours.py": test + "    assert 2\n"})
	s.Set("setup", "none") // else pip would be asked for pytest
	pull := conflictingPull(s)
	s.Repo.Push(fakegithub.Change{Delete: []string{"test_theirs.py"}})
	summary := s.Run(command(pull, "/resolver"), multiply, story.Bash("rm test_ours.py"), story.Finish("Merged.")).Want(record.Updated).Summary(pull.Issue)
	story.Holds(t, summary, "- `test_ours.py`: ")
	story.Lacks(t, summary, "- `test_theirs.py`: ")
}
