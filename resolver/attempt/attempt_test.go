package attempt_test

import (
	"io"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
)

func TestAttemptsOnOneSiteDoNotSeeEachOther(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	remote := story.New(t).Repo
	head := remote.SHA("main")
	repo, err := git.Open(ctx, git.Options{Dir: filepath.Join(dir, "git"), URL: remote.CloneURL})
	check(err)
	defer repo.Close()
	_, err = repo.Fetch(ctx, head)
	check(err)
	secrets := secret.NewRegistry()
	place, err := site.Open(ctx, site.Options{
		Git: repo, Trusted: head, Frozen: head, Check: "sh check.sh", Secrets: secrets,
		Sandbox: sandbox.Config{Kind: story.Sandbox, Dir: filepath.Join(dir, "repo"), ScratchDir: dir},
	})
	check(err)
	defer place.Close()

	var attempts sync.WaitGroup
	for name, verdict := range map[string]proof.Verdict{"add.sh": proof.Failing, "README": proof.Checked} {
		try, err := attempt.StartAll(ctx, attempt.Options{
			Site: place, Git: repo, Task: record.Task{Trusted: head, Frozen: head, Start: head, Before: head, Parent: head},
			Brief:    attempt.Brief{Request: event.Message{Text: "Go."}, Finish: attempt.NewFinishTool[attempt.Finish](nil)},
			Settings: config.Merge(), Secrets: secrets, Log: &event.Log{}, Deadline: time.Now().Add(time.Hour),
			Model:     llmtest.New(story.Write(name, "echo 7\n")).ThenAlways(story.Finish("Done.")),
			SavePatch: func(io.Reader) error { return nil },
		})
		check(err)
		attempts.Go(func() {
			defer try.Close()
			_, result, err := try.Best(ctx)
			change, _ := repo.Compare(ctx, head, result.Tree)
			if err != nil || result.Verdict() != verdict || !slices.Equal(change.Paths(), []string{name}) {
				t.Errorf("the attempt at %s has %v: %+v, %v", name, change.Paths(), result, err)
			}
		})
	}
	attempts.Wait()
}
