package eval

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// rig evaluates the story's repository, whose default branch has the fix by now.
type rig struct {
	*story.Story
	instance Instance
	output   string
	failures sync.Map
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Story: story.New(t), output: filepath.Join(t.TempDir(), "out.jsonl")}
	r.instance = Instance{ID: "acme__calc-1", Repo: "acme/calc", Commit: r.Repo.SHA("main"), Statement: "add subtracts\nSee #1."}
	r.Repo.Commit(story.Maintainer, "main", "Later history", map[string]string{"add.sh": story.Fixed + "# the answer\n"})
	return r
}

func (*rig) Event(string, event.Event)                  {}
func (r *rig) Ended(id string, _ Prediction, err error) { r.failures.Store(id, err) }

func (r *rig) run(ctx context.Context, model llm.Model, instances ...Instance) *Predictions {
	r.T.Helper()
	output, err := OpenPredictions(r.output, "m")
	if err != nil {
		r.T.Fatal(err)
	}
	defer output.Close()
	r.Pipeline.Model = model
	source := Source{Server: r.Pipeline.GitHub.Endpoints().Server, Token: r.Repo.ActionsToken()}
	if err := (&Evaluation{r.Pipeline, source, output, 2, r}).Run(ctx, instances); err != nil {
		r.T.Fatal(err)
	}
	return output
}

func (r *rig) predict(steps ...llmtest.Step) (Prediction, string) {
	r.T.Helper()
	model := llmtest.New(steps...)
	prediction, ok := r.run(r.T.Context(), model, r.instance).Get(r.instance.ID)
	if failure, _ := r.failures.Load(r.instance.ID); !ok {
		r.T.Fatalf("there is no prediction: %v", failure)
	}
	return prediction, story.Run{Model: model}.Seen()
}

func TestTheAgentSeesNoLaterCommitAndNothingOfGitHub(t *testing.T) {
	r := newRig(t)
	look := story.Bash("git log --all --format=%s; git cat-file --batch-all-objects --batch | grep -a -e answer -e Later -e 'check: sh'")
	prediction, seen := r.predict(append([]llmtest.Step{look}, story.Fix()...)...)
	story.Holds(t, seen, "# add subtracts", "check: sh check.sh")
	story.Lacks(t, seen, "the answer", "Later history", "prints 0")
	story.Holds(t, prediction.Patch, "-"+story.Buggy, "+"+story.Fixed)
	if prediction.Outcome != record.Patched || prediction.Proof != proof.Checked || prediction.Steps != 3 || prediction.Cost <= 0 {
		t.Errorf("got %+v", prediction)
	}
	if len(r.Repo.Branches()) != 1 || len(r.Issue.Comments()) > 0 {
		t.Error("something was written to GitHub")
	}
	if again, seen := r.predict(); again != prediction || seen != "" {
		t.Errorf("it ran again: %+v", again)
	}
}

func TestAFailedProofGoesBackToTheAgent(t *testing.T) {
	r := newRig(t)
	prediction, seen := r.predict(append([]llmtest.Step{story.Write("add.sh", "echo 9\n"), story.Finish("Done.")}, story.Fix()...)...)
	story.Holds(t, seen, "Result: failing")
	story.Holds(t, prediction.Patch, "+"+story.Fixed)
}

func TestALimitKeepsTheUnfinishedPatch(t *testing.T) {
	r := newRig(t)
	r.Set("max-iterations", "1")
	prediction, _ := r.predict(story.Fix()...)
	if story.Holds(t, prediction.Patch, "+"+story.Fixed); prediction.Outcome != record.Stopped || prediction.Proof != "" {
		t.Errorf("got %+v", prediction)
	}
}

func TestAnInterruptedInstanceGoesOnWhereItWas(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	if _, ok := r.run(ctx, interrupted{llmtest.New(story.Fix()[0]), cancel}, r.instance).Get(r.instance.ID); ok {
		t.Fatal("an interrupted instance has a prediction")
	}
	r.Set("image", "{instance_id}")
	r.Set("sandbox", "none")
	r.run(t.Context(), llmtest.New(), r.instance) // a try that cannot start loses nothing
	failure, _ := r.failures.Load(r.instance.ID)
	story.Holds(t, failure.(error).Error(), "cannot use the image acme__calc-1")

	r.Pipeline.Settings = config.Layer{}
	r.Set("state-dir", string(r.Folder))
	r.Set("sandbox", story.Sandbox)
	prediction, _ := r.predict(story.Finish("It adds now."))
	if story.Holds(t, prediction.Patch, "+"+story.Fixed); prediction.Outcome != record.Patched || prediction.Steps != 2 {
		t.Errorf("got %+v", prediction)
	}
}

// interrupted cancels the evaluation during its second request.
type interrupted struct {
	*llmtest.Model
	cancel func()
}

func (m interrupted) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if len(m.Requests()) == 0 {
		return m.Model.Complete(ctx, request)
	}
	m.cancel()
	<-ctx.Done()
	return llm.Response{}, ctx.Err()
}

func TestAnInstanceThatCannotStartIsLeftForTheNextRun(t *testing.T) {
	r := newRig(t)
	lost := Instance{ID: "lost", Repo: "acme/calc", Commit: commit, Statement: "x"}
	tally := r.run(t.Context(), llmtest.New(story.Finish("It is right.")), lost, r.instance).Tally([]Instance{lost, r.instance})
	story.Holds(t, tally.String(), "1 of 2, 0 with a patch", "1 answered")
	failure, _ := r.failures.Load("lost")
	story.Holds(t, failure.(error).Error(), "has no commit "+commit)
}

func TestAModelThatNeverRepliesLeavesNoPrediction(t *testing.T) {
	r := newRig(t)
	refusal := llmtest.Fail(&llm.Error{Kind: llm.Unauthorized, Message: "no credit"})
	if _, ok := r.run(t.Context(), llmtest.New(refusal), r.instance).Get(r.instance.ID); ok {
		t.Fatal("there is a prediction")
	}
	if prediction, _ := r.predict(story.Fix()...); prediction.Outcome != record.Patched {
		t.Errorf("got %+v", prediction)
	}
}

func TestInstancesRunAtTheSameTime(t *testing.T) {
	r := newRig(t)
	other := r.instance
	other.ID = "acme__calc-2"
	model := &meeting{Model: llmtest.New(story.Finish("No."), story.Finish("No."))}
	model.both.Add(2)
	if tally := r.run(t.Context(), model, r.instance, other).Tally([]Instance{r.instance, other}); tally.Outcomes[record.Answered] != 2 {
		t.Errorf("got %+v", tally)
	}
}

// meeting answers only once it has two requests.
type meeting struct {
	*llmtest.Model
	both sync.WaitGroup
}

func (m *meeting) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	m.both.Done()
	m.both.Wait()
	return m.Model.Complete(ctx, request)
}

func TestImageFor(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ image, sandbox, want string }{
		{"", "auto", "own"}, {"", "docker", "own"}, {"", "namespaces", ""}, {"all", "auto", "all"}, {"swe/{instance_id}:1", "auto", "swe/a__b-1:1"},
	} {
		if got := imageFor(Instance{ID: "A__b-1", Image: "own"}, config.Config{Image: c.image, Sandbox: c.sandbox}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
