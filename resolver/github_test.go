package resolver_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// meanwhile does something while the model thinks about a step.
func meanwhile(act func(), step llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		act()
		return step(request)
	}
}

func wantNoWrites(t *testing.T, s *story.Story) {
	t.Helper()
	for _, request := range s.GitHub.Requests() {
		if request.Writes {
			t.Errorf("%s wrote to GitHub", request)
		}
	}
}

func wantSettingError(t *testing.T, run story.Run, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*config.SettingError](run.Want(record.Failed).Err); !ok || len(run.Model.Requests()) > 0 {
		t.Errorf("%v, after %d model calls", run.Err, len(run.Model.Requests()))
	}
	story.Holds(t, run.Reason, parts...)
}

func TestAPlainFixTakesAtMostTwentyOneCallsAndThreeForTheHistory(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	if requests := s.GitHub.Requests(); len(requests) > 21+3 {
		t.Errorf("%d calls: %v", len(requests), requests)
	}
}

func TestHundredsOfCommentsAreReadAndFitted(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	for i := range 330 {
		s.Issue.Comment(story.Reporter, fmt.Sprintf("Remark %d. %s", i, strings.Repeat("word ", 200)))
	}
	run := s.Run(s.Label(), story.Finish("Nothing to do.")).Want(record.Answered)
	if story.Holds(t, run.Seen(), "Remark 0.", "Remark 329.", "comments are left out here"); len(run.Seen()) > 130_000 {
		t.Errorf("the prompt has %d bytes", len(run.Seen()))
	}
}

func TestADeletedUserANullBodyAndALabelInCapitals(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	linked := s.Repo.OpenIssue("gone", "Background", "The sign is wrong.")
	s.Issue = s.Repo.OpenIssue("gone", "No body", "")
	s.Issue.Comment("gone", fmt.Sprintf("See #%d.", linked.Number))
	s.GitHub.DeleteUser("gone")
	s.GitHub.Advance(2 * time.Second)
	story.Holds(t, s.Run(s.Issue.AddLabel(story.Maintainer, "FIX-ME"), story.Fix()...).Want(record.Opened).Seen(), "ghost", "The sign is wrong.")
}

func TestOneActIsOneRunAndTheBotsOwnActsAreNone(t *testing.T) {
	t.Parallel()
	for name, token := range map[string]func(*story.Story) string{
		"the Actions token": func(s *story.Story) string { return s.Repo.ActionsToken() },
		"a personal token":  func(s *story.Story) string { return s.GitHub.UserToken(story.Maintainer) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, seen := story.New(t), 1
			s.Connect(github.Options{Token: token(s)})
			s.Repo.OpenIssue(story.Maintainer, "Again", "/resolver please", "fix-me")
			var outcomes []record.Kind
			for ; seen < len(s.GitHub.Events()); seen++ {
				script := []llmtest.Step{story.Write("add.sh", story.Fixed), story.Finish("/resolver again\n\n/resolver stop")}
				if run := s.Run(s.GitHub.Events()[seen], script...); run.Kind != record.Ignored {
					outcomes = append(outcomes, run.Kind)
				}
				if len(outcomes) > 1 {
					break
				}
			}
			if fmt.Sprint(outcomes) != "[opened]" {
				t.Errorf("%v from %v", outcomes, s.GitHub.Events()[:seen])
			}
		})
	}
}

func TestAnAppsRunOutlastsItsToken(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	app := s.GitHub.NewApp("fixer")
	app.Install("acme")
	s.GitHub.SetTokenLifetime(4 * time.Minute) // a longer leap would void the App's own signature
	s.Connect(github.Options{AppID: fmt.Sprint(app.ID), PrivateKey: app.PrivateKey})
	s.Run(s.Say("@fixer please"), story.Write("add.sh", story.Fixed), meanwhile(func() { s.GitHub.Advance(4*time.Minute + time.Second) }, story.Finish("Done."))).Want(record.Opened)
	if author := s.Repo.Log(issueBranch)[0].Author; author.Email != s.GitHub.User(app.Login).Email {
		t.Errorf("%+v", author)
	}
}

func TestWhenGitHubWillNotHaveThePullRequestAsAsked(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.ForbidActionsPulls()
	run := s.Run(s.Label(), story.Fix()...).Want(record.Pushed)
	story.Holds(t, run.Summary(s.Issue), "/compare/main...resolver/issue-1", "Allow GitHub Actions to create")

	s.Repo.ForbidDrafts()
	s.Connect(github.Options{Token: s.GitHub.UserToken(story.Maintainer)})
	s.Run(s.Say("/resolver"), story.Finish("It is fixed.")).Want(record.Opened)
	if pulls := s.Repo.Pulls(); len(pulls) != 1 || len(s.Repo.Log("main.."+issueBranch)) != 1 {
		t.Errorf("%+v", pulls)
	}
}

func TestPRType(t *testing.T) {
	t.Parallel()
	for prType, want := range map[string]string{"auto": "[true]", "ready": "[false]", "branch": "[]"} {
		s := story.New(t)
		s.Set("pr-type", prType)
		s.Run(s.Label(), story.Fix()...)
		var drafts []bool
		for _, pull := range s.Repo.Pulls() {
			drafts = append(drafts, pull.Draft)
		}
		if wantFiles(t, s, issueBranch, fixedFile); fmt.Sprint(drafts) != want {
			t.Errorf("%s: drafts %v", prType, drafts)
		}
	}
}

func TestATokenThatCannotPushIsKnownBeforeTheFirstModelCall(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Connect(github.Options{Token: s.Repo.ActionsToken(fakegithub.Permissions{"contents": "read"})})
	run := s.Run(s.Label())
	wantSettingError(t, run, "contents: write")
	story.Holds(t, run.Summary(s.Issue), "**Failed.**", "contents: write")
}

func TestATypoInTheSettingsIsNamedOnTheIssue(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".github/resolver.yml": "label: fix-me\nmax-cots: 1\n"})
	run := s.Run(s.Label())
	wantSettingError(t, run)
	story.Holds(t, run.Summary(s.Issue), "line 2", `the nearest is "max-cost"`)
}

func TestARepositoryChoosesItsLabel(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".github/resolver.yml": "label: bot\n"})
	s.Run(s.Label()).Want(record.Ignored)
	if run := s.Run(s.Issue.AddLabel(story.Maintainer, "bot"), story.Fix()...).Want(record.Opened); run.Proof != "unverified" {
		t.Errorf("without a check, the proof is %s", run.Proof)
	}
}

func TestARefusedPushKeepsThePatchAndSaysWhere(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.Protect("resolver/*")
	run := s.Run(s.Label(), story.Fix()...).Want(record.Failed)
	patch, _ := os.ReadFile(s.Folder.PatchPath(run.ID))
	story.Holds(t, string(patch), "+"+story.Fixed)
	story.Holds(t, run.Summary(s.Issue), "he push failed", "runs/"+run.ID)
}

func TestTextPastGitHubsLimitsIsShortened(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	model := llmtest.New(story.Write("add.sh", story.Fixed), llmtest.Call("finish", map[string]string{
		"title": strings.Repeat("long ", 200), "summary": "```go\n" + strings.Repeat("é line\n", 20_000),
	})).WithInfo(llm.Info{ContextWindow: 1e6, MaxOutputTokens: 1e5})
	s.RunWith(t.Context(), s.Label(), model, func(*resolver.Request) {}).Want(record.Opened)
	if body := s.Repo.Pulls()[0].Body; strings.Count(body, "```")%2 != 0 || !strings.Contains(body, "**Checked:**") {
		t.Errorf("…%s", body[len(body)-900:])
	}
}

func TestImagesAreSniffedOrSkippedWithANote(t *testing.T) {
	t.Parallel()
	s := story.In(t, fakegithub.RepoSpec{Name: "acme/calc", Private: true, Files: story.Files()})
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	s.Issue.Comment(story.Reporter, fmt.Sprintf("![a](%s) ![b](%s)", s.Repo.Attach("really-a-png.jpg", picture.Bytes()), s.Repo.Attach("gone.png", nil)))
	s.GitHub.Advance(2 * time.Second)
	run := s.Run(s.Label(), story.Finish("Seen.")).Want(record.Answered)
	if images := run.Model.Requests()[0].Messages[0].Images; len(images) != 1 || images[0].MediaType != "image/png" {
		t.Errorf("%+v", images)
	}
	story.Holds(t, run.Summary(s.Issue), "answered with status 404")
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.GitHub.LimitRate(6, 2*time.Second)
	s.Run(s.Label(), story.Write("add.sh", story.Fixed), meanwhile(func() { s.GitHub.Throttle(2 * time.Second) }, story.Finish("Done."))).Want(record.Opened)
	story.Holds(t, s.Issue.Comments()[0].Body, "**Opened #2.**")
}

func TestADryRunWritesNothing(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Pipeline.DryRun = true
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	wantNoWrites(t, s)
}
