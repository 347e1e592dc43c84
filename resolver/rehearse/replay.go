package rehearse

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/site"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// Replay is what became of one commit. Its texts come from the repository, and are untrusted.
type Replay struct {
	Commit
	Subject string        `json:"subject"`
	Verdict proof.Verdict `json:"verdict"`
	Reason  string        `json:"reason"`
	// Ready says that the pull request would be no draft.
	Ready bool `json:"ready"`
	// Remedy says what to set, where the verdict is unverified.
	Remedy   string        `json:"remedy,omitempty"`
	Duration time.Duration `json:"duration_ns"`
	Recipe   recipe.Recipe `json:"recipe"`
	// PassedOver are the other recipes that were tried.
	PassedOver []Trial `json:"passed_over,omitempty"`
	// Lacking names what the checkout and the sandboxes had to do without.
	Lacking []string     `json:"lacking,omitempty"`
	Proof   proof.Report `json:"proof"`
}

// Trial is a recipe that does not work on a commit's parent. Reason follows the word "because".
type Trial struct {
	Recipe  recipe.Recipe `json:"recipe"`
	Reason  string        `json:"reason"`
	Command string        `json:"command,omitempty"`
	Output  string        `json:"output,omitempty"`
}

// player replays the commits of one rehearsal.
type player struct {
	Options
	display Display
	// downloads, if set, keeps dependencies from one commit to the next.
	downloads string
}

// replay gives a commit what a run has: a repository, a site and the timeout of its own.
func (p player) replay(ctx context.Context, commit Commit) (replay Replay, err error) {
	began := time.Now()
	scratch, err := state.Folder(p.Settings.StateDir).NewScratch()
	if err != nil {
		return Replay{}, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	repo, err := git.Open(ctx, git.Options{Dir: filepath.Join(scratch.Path, "git"), URL: p.Clone})
	if err != nil {
		return Replay{}, err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	if err := fetch(ctx, repo, commit); err != nil {
		return Replay{}, err
	}
	place, err := p.openSite(ctx, repo, commit.base(), scratch.Path)
	if err != nil {
		return Replay{}, err
	}
	defer func() { err = errors.Join(err, place.Close()) }()

	limited, cancel := context.WithTimeout(ctx, p.Settings.Timeout)
	defer cancel()
	if replay, err = prepare(limited, place, repo, commit); err != nil {
		return Replay{}, err
	}
	p.display.Prepared(replay)
	replay, err = prove(limited, place, replay, repo.TreeOf(commit.ID))
	replay.Duration = time.Since(began)
	return replay, err
}

func (p player) openSite(ctx context.Context, repo *git.Repository, base, scratch string) (*site.Site, error) {
	// The clone may hold what no commit does, such as a file of keys.
	hidden := slices.Concat(p.Hide, []string{p.Clone})
	box := p.Settings.SandboxFor(filepath.Join(scratch, "repo"), p.Operator, hidden...)
	box.ScratchDir, box.CacheDir = scratch, p.downloads
	place, err := site.Open(ctx, site.Options{
		Git: repo, Trusted: base, Frozen: base, Sandbox: box, Secrets: p.Secrets,
		Setup: string(p.Settings.Setup), Check: string(p.Settings.Check),
		History:       git.HistoryOptions{Until: base},
		SetupDeadline: time.Now().Add(p.Settings.Timeout / 2),
	})
	if _, fromSettings := errors.AsType[site.SandboxError](err); fromSettings {
		return nil, &config.SettingError{Err: err}
	}
	return place, err
}

// prepare waits until the site has chosen the recipe for a commit.
func prepare(ctx context.Context, place *site.Site, repo *git.Repository, commit Commit) (Replay, error) {
	written, read := repo.Commit(commit.ID)
	change, compared := repo.Compare(context.WithoutCancel(ctx), commit.base(), commit.ID)
	if err := errors.Join(read, compared); err != nil {
		return Replay{}, err
	}
	choice, err := place.Choose(ctx, change.Paths())
	if err != nil && !errors.Is(err, context.DeadlineExceeded) { // the proof says that time ran out
		return Replay{}, err
	}
	subject, _, _ := strings.Cut(written.Message, "\n")
	replay := Replay{Commit: commit, Subject: subject, Recipe: choice.Recipe}
	for _, trial := range choice.PassedOver {
		replay.PassedOver = append(replay.PassedOver, Trial{trial.Recipe, trial.Reason, trial.Command, trial.Output})
	}
	return replay, nil
}

// prove gives a prepared replay its verdict.
func prove(ctx context.Context, place *site.Site, replay Replay, tree string) (Replay, error) {
	commit := replay.Commit
	testCommand := proof.WholeCheck
	if lacksParent(commit) {
		testCommand = ""
	}
	report, err := place.Prove(ctx, commit.base(), tree, testCommand)
	replay.Proof, replay.Verdict, replay.Reason = report, report.Verdict, report.Reason
	replay.Ready, replay.Lacking = report.Ready(), lacking(place)
	if report.Verdict == proof.Unverified {
		replay.Remedy = report.Draft().Remedy
	} else if report.Verdict == proof.Checked && lacksParent(commit) {
		replay.Reason = "Set-up and the check work. There is no change to prove."
	}
	return replay, err
}

func lacking(place *site.Site) []string {
	sentences := slices.Clone(place.UnmetVersions())
	if err := place.HistoryError(); err != nil {
		sentences = append(sentences, fmt.Sprintf("Git saw one commit and no tags: %v.", err))
	}
	for _, file := range place.Missing() {
		sentences = append(sentences, fmt.Sprintf("%s is missing from the checkout: %s.", file.Path, file.Reason))
	}
	for _, refusal := range place.Refused() {
		const unreached = "The sandbox could not reach %s: %s; %s."
		sentences = append(sentences, fmt.Sprintf(unreached, refusal.Host, refusal.Reason, refusal.Remedy))
	}
	return sentences
}
