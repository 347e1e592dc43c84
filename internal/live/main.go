// Live puts small bugs through the whole pipeline with the model that the LLM_
// variables name, against a fake GitHub, and prints a Markdown table. Settings
// come from the RESOLVER_ variables.
//
//	go run ./internal/live [-require N] [BUG...]
//
// It fails if an outcome is untrue, or fewer than N bugs are fixed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

func main() {
	required := flag.Int("require", 0, "how many bugs must be fixed")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := live(ctx, flag.Args(), *required)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "live:", text.Printable(err.Error()))
		os.Exit(1)
	}
}

func live(ctx context.Context, names []string, required int) error {
	bugs, err := loadBugs(names)
	if err != nil {
		return err
	}
	spec, err := provider.FromEnv(os.Getenv)
	if err != nil {
		return err
	}
	pipeline := resolver.Pipeline{Credentials: spec.Keys()}
	pipeline.Model, err = provider.Open(spec)
	if err != nil {
		return err
	}
	err = pipeline.Settings.SetFrom(func(s config.Setting) (string, []string) {
		return s.Variable(), []string{os.Getenv(s.Variable())}
	})
	if err != nil {
		return err
	}
	return tryAll(ctx, os.Stdout, pipeline, bugs, required)
}

func tryAll(ctx context.Context, out io.Writer, pipeline resolver.Pipeline, bugs []bug, required int) error {
	fmt.Fprintln(out, "| Bug | Outcome | Proof | Steps | Time | Cost | Hidden test | Reason |")
	fmt.Fprintln(out, "|---|---|---|---|---|---|---|---|")
	var failures []error
	fixed := 0
	for _, b := range bugs {
		t, err := try(ctx, pipeline, b)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		hidden := "fails"
		if t.fixed {
			hidden, fixed = "passes", fixed+1
		}
		took := t.Last.Sub(t.Began).Round(time.Second)
		reason := markdown.Inline(text.Line(t.outcome.Reason, 100))
		fmt.Fprintf(out, "| %s | %s | %s | %d | %s | %s | %s | %s |\n",
			b.name, t.outcome.Kind, t.outcome.Proof, t.Steps, took, t.Dollars(), hidden, reason)
		if t.untruth != "" {
			failures = append(failures, fmt.Errorf("%s ended as %s, but %s", b.name, t.outcome.Kind, t.untruth))
		}
	}
	fmt.Fprintf(out, "\nThe hidden test passes for %d of %d.\n", fixed, len(bugs))
	if fixed < required {
		failures = append(failures, fmt.Errorf("%d bugs had to be fixed", required))
	}
	return errors.Join(failures...)
}
