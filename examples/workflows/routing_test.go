//go:build integration

package workflows_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// probe is an example with the same triggers and conditions, in which each job
// only prints its name and its concurrency group.
func probe(t *testing.T, file string) []byte {
	var workflow struct {
		On   any                       `yaml:"on"`
		Jobs map[string]map[string]any `yaml:"jobs"`
	}
	source, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(source, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, job := range workflow.Jobs {
		if queue, ok := job["concurrency"].(map[string]any); ok {
			if name += "/" + queue["group"].(string); queue["queue"] != "max" || queue["cancel-in-progress"] == true {
				t.Errorf("a request could be dropped: %v", queue)
			}
		}
		delete(job, "concurrency")
		job["steps"] = []map[string]string{{"run": "echo ran=" + name}}
	}
	if source, err = yaml.Marshal(workflow); err != nil {
		t.Fatal(err)
	}
	return source
}

// jobsFor has act, with no network at all, run the workflow for an event.
func jobsFor(t *testing.T, workflow []byte, e *fakegithub.Event, variables ...string) string {
	dir := t.TempDir()
	for name, content := range map[string][]byte{"probe.yml": workflow, "event.json": e.Payload} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	act := exec.CommandContext(t.Context(), "unshare", append([]string{
		"--map-root-user", "--net", "act", e.Name, "--workflows=probe.yml", "--eventpath=event.json", "--platform=ubuntu-latest=-self-hosted",
		"--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-", "--artifact-server-addr=127.0.0.1",
	}, variables...)...)
	act.Dir, act.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + dir + "/no-engine"}
	log, err := act.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	var jobs []string
	for _, match := range regexp.MustCompile(`\| ran=(\S+)`).FindAllSubmatch(log, -1) {
		jobs = append(jobs, string(match[1]))
	}
	slices.Sort(jobs)
	return strings.Join(jobs, " ")
}

func TestEachEventReachesTheRightJob(t *testing.T) {
	t.Parallel()
	const person, bot = story.Maintainer, "fixer[bot]"
	s, workflow := story.New(t), probe(t, "resolver.yml")
	s.Repo.Commit(bot, "resolver/issue-1", "Fix", fakegithub.Files{"add.sh": story.Fixed})
	own := s.Repo.OpenPull(fakegithub.PullSpec{Author: bot, Head: "resolver/issue-1", Title: "Fix", Body: "/resolver"})
	s.Repo.Fork(story.Reporter).Commit(story.Reporter, "resolver/issue-1", "Mine", fakegithub.Files{"a": "a\n"})
	fork := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Reporter, Head: story.Reporter + ":resolver/issue-1", Title: "Mine"})
	review := own.Review(person, fakegithub.RequestChanges, "", fakegithub.Note{Path: "add.sh", Line: 1, Body: "Quote it."})
	s.Repo.Commit(person, "topic", "Mine", fakegithub.Files{"a": "a\n"})
	draft := s.Repo.OpenPull(fakegithub.PullSpec{Author: person, Head: "topic", Draft: true})
	ready := draft.MarkReady(person)
	pushed := s.GitHub.EventsOf(func() { s.Repo.Commit(person, "topic", "More", fakegithub.Files{"a": "b\n"}) })
	push := pushed[slices.IndexFunc(pushed, func(e *fakegithub.Event) bool { return e.Action == "synchronize" })]
	byApp := s.Repo.OpenIssue("sentry[bot]", "Crash", "").AddLabel("sentry[bot]", "fix-me")
	help := s.Issue.Comment(person, "/resolver help")
	autoReview := []string{"--var=RESOLVER_AUTO_REVIEW=true"}

	for _, test := range []struct {
		name, want string
		event      *fakegithub.Event
		variables  []string
	}{
		{"the label", "resolve/resolver-1", s.Label(), nil},
		{"another label", "", s.Issue.AddLabel(person, "bug"), nil},
		{"a chosen label", "resolve/resolver-1", s.Issue.AddLabel(person, "Robot"), []string{"--var=RESOLVER_LABEL=robot"}},
		{"a command", "resolve/resolver-1", s.Say("/resolver try again"), nil},
		{"a plan", "resolve/resolver-1", s.Say("/resolver plan"), nil},
		{"help", fmt.Sprint("resolve/resolver-help-", help.ID), help.Event, nil},
		{"an App's label", "", byApp, nil},
		{"a trusted App's label", "resolve/resolver-5", byApp, []string{"--var=RESOLVER_TRUSTED_BOTS=sentry"}},
		{"a push", "", push, nil},
		{"a push to review", "resolve/resolver-4", push, autoReview},
		{"a draft", "", draft.Event, autoReview},
		{"a draft made ready", "resolve/resolver-4", ready, autoReview},
		{"a fork to review", "", fork.Event, autoReview},
		{"talk", "", s.Say("Please stop by."), nil},
		{"a stop", "stop", s.Say("/resolver stop"), nil},
		{"what may be a stop", "resolve/resolver-1 stop", s.Say("/resolver stop subtracting"), nil},
		{"the label's removal", "stop", s.Issue.RemoveLabel(person, "fix-me"), nil},
		{"the bot's comment", "", s.Issue.Comment(bot, "Comment `/resolver` to go on, or stop.").Event, nil},
		{"the bot's pull request", "", own.Event, nil},
		{"requested changes", "resolve/resolver-2", review.Event, nil},
		{"a comment of that review", "", review.Comments[0].Event, nil},
		{"a command in a thread", "resolve/resolver-2", own.Threads()[0].Reply(person, "/resolver").Event, nil},
		{"the review label", "resolve/resolver-2", own.AddLabel(person, "review-me"), nil},
		{"failed CI", "resolve/resolver-2", own.FailCI("").Event, nil},
		{"passed CI", "", s.Repo.CompleteRun(fakegithub.RunSpec{Head: own.Head}).Event, nil},
		{"a fork's CI", "", fork.FailCI("").Event, nil},
		{"a fork's label", "", fork.AddLabel(person, "review-me"), nil},
		{"a comment on a fork", "resolve/resolver-3", fork.Comment(person, "/resolver review").Event, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if got := jobsFor(t, workflow, test.event, test.variables...); got != test.want {
				t.Errorf("%q ran, not %q", got, test.want)
			}
		})
	}
}

func TestTheShortWorkflowTakesOnlyRequests(t *testing.T) {
	t.Parallel()
	s, workflow := story.New(t), probe(t, "short.yml")
	for event, want := range map[*fakegithub.Event]string{
		s.Label(): "resolve/resolver-1-false",
		s.Issue.AddLabel(story.Maintainer, "bug"): "",
		s.Say("Use integers.\n/resolver"):         "resolve/resolver-1-false",
		s.Say("/resolver stop"):                   "resolve/resolver-1-true",
		s.Say("Thanks."):                          "",
	} {
		if got := jobsFor(t, workflow, event); got != want {
			t.Errorf("%s: %q ran, not %q", event, got, want)
		}
	}
}
