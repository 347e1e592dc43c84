//go:build integration

package main

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/rehearse"
)

func TestARehearsalSharesDownloadsAndShowsNothingOfTheClone(t *testing.T) {
	t.Parallel()
	upstream, _, fix, _ := calculator(t)
	visible := t.TempDir()
	clone := filepath.Join(visible, "clone")
	upstream.Sh("git clone -q . " + clone)
	gittest.Files{"beside": "shown\n", "clone/.env": "private"}.Write(t, visible)
	env := fakegithub.Env{
		"HOME": t.TempDir(), "DEPLOY_KEY": "private", "RESOLVER_MOUNTS": visible,
		// The first commit to be set up leaves its id.
		"RESOLVER_SETUP": "test -e ~/download || git rev-parse HEAD > ~/download",
		// The proof keeps the output of a check that fails.
		"RESOLVER_CHECK": "echo saw $(cat " + visible + "/beside " + clone + "/.env ~/download) $DEPLOY_KEY.; false",
	}
	var result rehearse.Result
	gittest.Check(t, json.Unmarshal(rehearsal(t, clone, "|--json", env).exits(1).stdout.Bytes(), &result))
	gittest.Equal(t, "replays", len(result.Replays), 2)
	for _, replay := range result.Replays {
		story.Holds(t, replay.Proof.Problem.Output, "saw shown "+fix+" .")
	}
}
