package main

import (
	"context"
	"errors"
	"os/exec"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// newPipeline checks all that can be checked without the network.
func newPipeline(get getenv, settings config.Layer) (*resolver.Pipeline, error) {
	host, err := github.New(gitHubOptions(get))
	if err != nil {
		return nil, wrong(err)
	}
	model, keys, err := openModel(get)
	if err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil, wrong(errors.New("git is not on PATH: install it"))
	}
	pipeline := &resolver.Pipeline{
		GitHub:          host,
		Model:           model,
		Credentials:     credentials(get, keys...),
		CredentialFiles: credentialFiles(get),
		Settings:        settings,
	}
	return pipeline, pipeline.Check(context.Background())
}

// newStopper makes a pipeline that has no model, and so can only stop other runs.
func newStopper(get getenv, settings config.Layer) (*resolver.Pipeline, error) {
	host, err := github.New(gitHubOptions(get))
	return &resolver.Pipeline{GitHub: host, Credentials: credentials(get), Settings: settings}, wrong(err)
}

// ended is a run of the pipeline that is over.
type ended struct {
	*report.Run
	outcome record.Outcome
	// proposal is the pull request that a dry run would have opened.
	proposal record.Proposal
	folder   state.Folder
	id       string
	// status is what the command returns, once it has reported the outcome.
	status error
}

// carryOut runs a request with a log in the state folder, and shows each event.
func carryOut(
	ctx context.Context, pipeline *resolver.Pipeline, request resolver.Request, show func(event.Event),
) (ended, error) {
	end := ended{folder: state.Folder(config.Merge(pipeline.Settings).StateDir), id: state.NewRunID()}
	log, err := openLog(end.folder, end.id)
	if err != nil {
		return end, err
	}
	defer log.Close()
	log.Subscribe(show)
	request.ID, request.Log = end.id, log
	result, err := pipeline.Run(ctx, request)
	end.outcome = result.Outcome
	end.outcome.LogPath, end.Run = end.folder.LogPath(end.id), report.Summarize(log.Since(0))
	if pipeline.DryRun {
		end.proposal, _ = record.Last[record.Proposal](log)
		err = errors.Join(err, record.Append(log, record.DryRun{}))
	}
	if end.outcome.Withheld {
		err = errors.Join(err, writeShortLog(end))
	}
	if !end.outcome.Succeeded() {
		end.status = exit(max(exitStatus(err), exitFailed))
	}
	return end, nil
}

func openLog(folder state.Folder, id string) (*event.Log, error) {
	log, err := event.OpenFile(folder.LogPath(id))
	if err != nil {
		return nil, wrong(errors.New("the log cannot be opened in the state-dir: " + err.Error()))
	}
	return log, nil
}

// writeShortLog stands in for a log that was withheld. It has none of the model's text.
func writeShortLog(end ended) error {
	log, err := openLog(end.folder, end.id)
	if err != nil {
		return err
	}
	return errors.Join(record.Append(log, end.Header), record.Append(log, end.outcome), log.Close())
}
