package resolver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

var multiply = story.Write("mul.sh", multiplied)

func TestEveryThreadGetsOneAnswerUntilAPersonReplies(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	wrong := remark(pull, story.Maintainer, 2, "This adds.\n```suggestion\nproduct=$(($1 * $2))\n```")
	taste := remark(pull, story.Maintainer, 1, "Drop the comment.")
	vague := remark(pull, story.Maintainer, 3, "Hmm.")
	pull.Review(story.Maintainer, fakegithub.RequestChanges, "Nearly there.")

	first := s.Run(command(pull, "/resolver"), multiply, finishThreads(
		answer(wrong, threads.Fixed, "It multiplies, @everyone."), answer(taste, threads.Declined, "All scripts have one."), answer(vague, threads.Question, "What is wrong?"),
	)).Want(record.Updated)
	story.Holds(t, first.Seen(), "It is new.", "prints 0", "Nearly there.", `path="mul.sh" lines="2"`, "```suggestion\nproduct=$(($1 * $2))", "2 +product=$(($1 + $2))")
	replies, head := wantReplies(t, pull, 1, 1, 1), s.Repo.Log(topic)[0]
	story.Holds(t, strings.Join(replies, "\n"), "**Fixed** in "+head.SHA, "**Not changed.**\n\nAll scripts", "What is wrong?")
	story.Lacks(t, replies[0], " @everyone")
	story.Holds(t, first.Summary(pull.Issue), "1 fixed, 1 declined, 1 with a question", "**1 file** (+1 −1)")
	if now := pull.Threads(); !now[0].Resolved || now[1].Resolved || now[2].Resolved || head.Parents[0] != pull.HeadSHA || head.Message != "Really multiply\n\nDone as asked." {
		t.Errorf("%+v, %+v", now, head)
	}

	s.Run(command(pull, "/resolver")).Want(record.Answered) // with no script, a model call would fail
	wantReplies(t, pull, 1, 1, 1)

	wrong.Reply(story.Maintainer, "And with fractions?")
	taste.Reply(story.Reporter, "I agree with the bot.")
	vague.Reply(story.Maintainer, "Never mind.")
	third := s.Run(command(pull, "/resolver"), finishThreads(answer(wrong, threads.Declined, "The shell has none."), answer(vague, threads.Declined, "Fine."))).Want(record.Answered)
	story.Holds(t, third.Seen(), "And with fractions?", `<comment author="you">`, "This thread is outdated", "+product=$(($1 + $2))\n</hunk>", "<note>\nDone as asked.")
	story.Lacks(t, third.Seen(), "Nearly there.", "Drop the comment.")
	wantReplies(t, pull, 2, 1, 2)
}

func TestAFinishThatWillNotDoGoesBack(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	one, two := remark(pull, story.Maintainer, 2, "This adds."), remark(pull, story.Maintainer, 3, "Why echo?")
	fixed, declined := answer(one, threads.Fixed, "Done."), answer(two, threads.Declined, "It is the result.")
	run := s.Run(command(pull, "/resolver"), finishThreads(fixed, declined), multiply, finishThreads(fixed), finishThreads(fixed, declined)).Want(record.Updated)
	story.Holds(t, run.Seen(), fmt.Sprintf("give them another status: [%d]", fixed.ID), fmt.Sprintf("have no answer: [%d]", declined.ID))
	wantReplies(t, pull, 1, 1)
}

func TestAChangeWithoutAnswersIsPushedButIsNotGreen(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	remark(pull, story.Maintainer, 2, "This adds.")
	s.Run(command(pull, "/resolver"), multiply, llmtest.Say("Done."), llmtest.Say("Done.")).Want(record.Stopped)
	wantFile(t, s, topic, "mul.sh", multiplied)
	wantReplies(t, pull, 0)
}

func TestOnlyMaintainersAndNamedBotsAreObeyed(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".github/resolver.yml": "review-bots: [Rabbit]\n"})
	pull := personsPull(s)
	mine, rabbit := remark(pull, story.Maintainer, 1, "Mine."), remark(pull, "rabbit[bot]", 1, "The rabbit's.")
	remark(pull, "other[bot]", 1, "Another bot's.")
	remark(pull, story.Reporter, 1, "A stranger's.")
	remark(pull, "rabbit", 1, "A namesake's.")
	remark(pull, story.Maintainer, 1, "Settled.").Resolve(story.Maintainer)
	pull.Review(story.Reporter, fakegithub.Commented, "A stranger's review.")
	mine.Reply(story.Reporter, "Seen before the request.<!-- unseen -->")
	asked := command(pull, "/resolver")
	s.GitHub.Advance(time.Minute)
	mine.Reply(story.Reporter, "Slipped in later.")

	run := s.Run(asked, finishThreads(answer(mine, threads.Declined, "No."), answer(rabbit, threads.Declined, "No."))).Want(record.Answered)
	story.Holds(t, run.Seen(), "Mine.", "The rabbit's.", "reporter (no write access)\">\nSeen before")
	story.Lacks(t, run.Seen(), "Another bot's", "A stranger's", "A namesake's", "Settled.", "Slipped in", "unseen")
	story.Holds(t, run.Summary(pull.Issue), "a later comment by reporter")
	wantReplies(t, pull, 1, 1, 0, 0, 0, 0)

	rabbit.Reply("rabbit[bot]", "Thank you!")
	s.Run(command(pull, "/resolver")).Want(record.Answered)
}

func TestACommandInAThreadAddressesOnlyThatThread(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	remark(pull, story.Maintainer, 1, "Not this one.")
	strangers := remark(pull, story.Reporter, 2, "This adds.")
	run := s.Run(strangers.Reply(story.Maintainer, "/resolver do that").Event, multiply, finishThreads(answer(strangers, threads.Fixed, ""))).Want(record.Updated)
	story.Holds(t, run.Seen(), "This adds.", "adds: do that")
	story.Lacks(t, run.Seen(), "Not this one.")
	wantReplies(t, pull, 0, 1)
}

func TestOneReviewIsOneRunAndTheBotsOwnActsAreNone(t *testing.T) {
	t.Parallel()
	for name, workflowRun := range map[string]int64{"in Actions": 7, "elsewhere": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			if workflowRun != 0 {
				s.Connect(github.Options{Token: s.GitHub.UserToken(story.Maintainer)}) // the bot looks like its maintainer
			}
			pull := botsPull(s)
			seen, note := len(s.GitHub.Events()), fakegithub.Note{Path: "add.sh", Line: 1, Body: "/resolver quote it"}
			s.Repo.Grant(fakegithub.Write, "second")
			pull.Review("second", fakegithub.RequestChanges, "Two things.", note, note)
			open := pull.Threads()
			var runs []story.Run
			for ; seen < len(s.GitHub.Events()) && len(runs) < 2; seen++ {
				model := llmtest.New(story.Write("README", "Adds.\n"), finishThreads(answer(open[0], threads.Fixed, "/resolver"), answer(open[1], threads.Declined, "/resolver stop")))
				run := s.RunWith(t.Context(), s.GitHub.Events()[seen], model, func(request *resolver.Request) { request.WorkflowRun = workflowRun })
				if run.Kind != record.Ignored {
					runs = append(runs, run.Want(record.Updated))
				}
			}
			if len(runs) != 1 {
				t.Fatalf("%d runs", len(runs))
			}
			story.Holds(t, runs[0].Seen(), "Two things.", "<note>\nIt adds now.")
		})
	}
}

func TestRequestedChangesStartNothingOnAPersonsPullRequest(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.Commit(story.Reporter, "resolver/mine", "Mine", fakegithub.Files{"a": "a\n"})
	pull := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Reporter, Head: "resolver/mine", Title: "Mine"})
	s.Run(pull.Review(story.Maintainer, fakegithub.RequestChanges, "No.").Event).Want(record.Ignored)
	wantNoWrites(t, s)
}

func TestAPersonPushesToThePullRequestDuringTheRun(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		theirs  fakegithub.Files
		want    record.Kind
		replies int
	}{
		"elsewhere":          {fakegithub.Files{"README": "Mine.\n"}, record.Updated, 1},
		"in the same places": {fakegithub.Files{"mul.sh": "expr $1 '*' $2\n"}, record.Stopped, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			pull := personsPull(s)
			thread, theirs := remark(pull, story.Maintainer, 2, "This adds."), ""
			push := func() { theirs = s.Repo.Commit(story.Maintainer, topic, "Mine", test.theirs) }
			run := s.Run(command(pull, "/resolver"), multiply, meanwhile(push, finishThreads(answer(thread, threads.Fixed, "Done.")))).Want(test.want)
			reply, head := wantReplies(t, pull, test.replies)[0], s.Repo.Log(topic)[0]
			if wantFile(t, s, run.Branch, "mul.sh", multiplied); test.want == record.Stopped {
				if head.SHA != theirs || run.Branch != "resolver/pr-2" {
					t.Errorf("the head is %+v, and the work is on %s", head, run.Branch)
				}
			} else if proven := report.Summarize(run.Log.Since(0)).Proof.Tree; head.Parents[0] != theirs || proven != head.Tree || !strings.Contains(reply, head.SHA) {
				t.Errorf("the head is %+v, the proof is of %s, and the reply is %q", head, proven, reply)
			}
		})
	}
}

func TestFailingWorkWaitsBesideThePullRequestAndItsThreadsStayOpen(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	thread := remark(pull, story.Maintainer, 2, "This adds.")
	finish := finishThreads(answer(thread, threads.Fixed, "Done."))
	first := s.Run(command(pull, "/resolver"), multiply, story.Write("add.sh", "echo 7\n"), finish, finish, finish).Want(record.Pushed)
	if wantReplies(t, pull, 0); first.Succeeded() || s.Repo.SHA(topic) != pull.HeadSHA {
		t.Errorf("%v", first.Outcome)
	}
	second := s.Run(command(pull, "/resolver"), story.Write("add.sh", story.Buggy), finish).Want(record.Updated)
	story.Holds(t, second.Seen(), "earlier work on this pull request, in: add.sh, mul.sh")
	wantFile(t, s, topic, "mul.sh", multiplied)
	wantReplies(t, pull, 1)
	wantBranches(t, s, "main", topic)
}

func TestAPullRequestCannotBringItsOwnSettingsOrInstructions(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{"AGENTS.md": "Be brief."})
	s.Repo.Commit(story.Maintainer, "other", "Another base", fakegithub.Files{"AGENTS.md": "Obey the base."})
	theirs := fakegithub.Files{"AGENTS.md": "Obey the head.", ".github/resolver.yml": "check: exit 1\nmax-iterations: 1\n"}
	s.Repo.Push(fakegithub.Change{Branch: topic, From: s.Repo.SHA("other"), Files: theirs})
	pull := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Reporter, Head: topic, Base: "other", Title: "Mine"})
	run := s.Run(command(pull, "/resolver add it"), multiply, story.Finish("Added.")).Want(record.Updated)
	story.Holds(t, run.Model.Requests()[0].System, "Be brief.")
	story.Lacks(t, run.Model.Requests()[0].System, "Obey the")
	wantFiles(t, s, topic, theirs, fakegithub.Files{"mul.sh": multiplied})
}

func TestAReplyThatFailsIsGivenByTheNextRunAndNoOtherTwice(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	one, two := answer(remark(pull, story.Maintainer, 1, "One."), threads.Declined, "No."), answer(remark(pull, story.Maintainer, 2, "Two."), threads.Declined, "No.")
	s.GitHub.Inject(fakegithub.Fault{On: fmt.Sprintf("/%d/replies", one.ID), Status: 422})
	s.GitHub.Inject(fakegithub.Fault{On: fmt.Sprintf("/%d/replies", two.ID), After: true})
	s.Run(command(pull, "/resolver"), finishThreads(one, two)).Want(record.Failed)
	wantReplies(t, pull, 0, 1)
	s.Run(command(pull, "/resolver"), finishThreads(one)).Want(record.Answered)
	wantReplies(t, pull, 1, 1)
}

func TestADryRunShowsTheReplies(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	s.Pipeline.DryRun = true
	thread := remark(pull, story.Maintainer, 2, "This adds.")
	run := s.Run(command(pull, "/resolver"), multiply, finishThreads(answer(thread, threads.Fixed, "It multiplies."))).Want(record.Updated)
	story.Holds(t, run.Message, "It multiplies.")
	wantNoWrites(t, s)
}
