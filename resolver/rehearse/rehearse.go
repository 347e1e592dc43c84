// Package rehearse replays a clone's commits through the bot's site and proof, with no
// model and no GitHub, to show whether fixes can be proven in that repository.
package rehearse

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// Options describe a rehearsal.
type Options struct {
	// Clone is the absolute path of a repository's root. Nothing is written there.
	Clone string
	// Commits name those to replay. Without any, the Last that change both source and tests are taken.
	Commits []string
	Last    int

	// Settings hold for every commit, and Operator is the part that the person gave.
	Settings config.Config
	Operator config.Layer
	Secrets  tool.Secrets
	// Hide are paths that no sandbox may show, beside the clone.
	Hide []string
}

// Display is told of a rehearsal as it goes.
type Display interface {
	Notice(text string)
	// Began announces the commit with that number, counted from 1.
	Began(commit Commit, number, total int)
	// Prepared gives a replay that has its recipe, and no verdict yet.
	Prepared(Replay)
	Ended(Replay)
}

// Result is a rehearsal, or as much of it as was done.
type Result struct {
	// Works says that the recipe gave a verdict on the newest commit. An older one may
	// need tools that are gone, which says nothing about fixes to come.
	Works   bool     `json:"works"`
	Notice  string   `json:"notice,omitempty"`
	Replays []Replay `json:"replays"`
}

// Run replays the commits one after another, newest first. With an error, it returns those that had ended.
func Run(ctx context.Context, options Options, display Display) (result Result, err error) {
	result.Replays = []Replay{}
	scratch, err := state.Folder(options.Settings.StateDir).NewScratch()
	if err != nil {
		return result, &config.SettingError{Err: err}
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	commits, notice, err := choose(ctx, options, scratch.Path)
	if err != nil {
		return result, err
	}
	if notice != "" {
		result.Notice = notice
		display.Notice(notice)
	}
	player := player{Options: options, display: display}
	if len(commits) > 1 {
		// It ends with the rehearsal, so that no old commit's set-up leaves anything to a real run.
		player.downloads = filepath.Join(scratch.Path, "downloads")
	}
	for i, commit := range commits {
		display.Began(commit, i+1, len(commits))
		replay, err := player.replay(ctx, commit)
		if err != nil {
			return result, err
		}
		display.Ended(replay)
		result.Replays = append(result.Replays, replay)
	}
	result.Works = result.Replays[0].Verdict != proof.Unverified
	return result, nil
}
