package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// trial is what became of one bug.
type trial struct {
	*report.Run
	outcome record.Outcome
	// fixed says that the hidden test passes on the pushed branch.
	fixed bool
	// untruth is where the outcome and GitHub disagree, if anywhere.
	untruth string
}

// try has a maintainer label the bug's issue on a fake GitHub of its own.
func try(ctx context.Context, pipeline resolver.Pipeline, b bug) (trial, error) {
	server, err := fakegithub.Start()
	if err != nil {
		return trial{}, err
	}
	defer server.Close()
	repo := server.NewRepo("acme/app", b.files)
	repo.Grant(fakegithub.Write, "maintainer")
	issue := repo.OpenIssue("reporter", b.title, b.body)
	labeled := issue.AddLabel("maintainer", "fix-me")
	options := github.Options{Endpoints: github.Endpoints{API: server.APIURL}, Token: repo.ActionsToken()}
	pipeline.GitHub, err = github.New(options)
	if err != nil {
		return trial{}, err
	}
	request, err := pipeline.ForEvent(ctx, labeled.Name, labeled.Payload)
	if err != nil {
		return trial{}, err
	}
	settings := config.Merge(pipeline.Settings)
	request.ID = state.NewRunID() + "-" + b.name
	request.Log, err = event.OpenFile(state.Folder(settings.StateDir).LogPath(request.ID))
	if err != nil {
		return trial{}, err
	}
	defer request.Log.Close()

	outcome, err := pipeline.Run(ctx, request)
	t := trial{Run: report.Summarize(request.Log.Since(0)), outcome: outcome.Outcome}
	if err != nil && t.Steps == 0 {
		return t, err
	}
	t.untruth = t.audit(repo, issue)
	files := b.files
	if outcome.Branch != "" {
		files = repo.Files(outcome.Branch)
	}
	t.fixed, err = b.passes(ctx, sandbox.Kind(settings.Sandbox), files)
	return t, err
}

// audit compares what the run says with what is on GitHub.
func (t trial) audit(repo *fakegithub.Repo, issue *fakegithub.Issue) string {
	pulls, opened := repo.Pulls(), t.outcome.Kind == record.Opened
	switch {
	case len(issue.Comments()) != 1:
		return fmt.Sprintf("the issue has %d comments", len(issue.Comments()))
	case opened != (len(pulls) == 1):
		return fmt.Sprintf("there are %d pull requests", len(pulls))
	case (t.outcome.Branch != "") != (len(repo.Branches()) == 2):
		return fmt.Sprintf("the branches are %v", repo.Branches())
	case opened && (t.Proof == nil || t.Proof.Tree != repo.TreeSHA(t.outcome.Branch)):
		return "the pushed tree was not tested"
	case opened && !pulls[0].Draft && t.outcome.Proof != proof.Proven:
		return "a pull request is ready without a proof"
	}
	return ""
}

// passes runs the hidden test on files, which a model may have written.
func (b bug) passes(ctx context.Context, kind sandbox.Kind, files map[string]string) (bool, error) {
	dir, err := os.MkdirTemp("", "resolver-live")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	box, err := sandbox.Open(ctx, sandbox.Config{Kind: kind, Dir: dir})
	if err != nil {
		return false, err
	}
	defer box.Close()
	files = maps.Clone(files)
	maps.Copy(files, b.hidden)
	for path, content := range files {
		if err := box.WriteFile(ctx, path, []byte(content)); err != nil {
			return false, err
		}
	}
	result, err := box.Run(ctx, workspace.Command{Args: []string{"sh", "run"}, Timeout: time.Minute})
	if err == nil && result.ExitCode == 127 {
		err = errors.New("the hidden test cannot run: " + string(result.Output))
	}
	return result.ExitCode == 0 && !result.TimedOut, err
}
