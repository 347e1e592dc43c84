// Demo runs the real pipeline on a small buggy repository, against a fake
// GitHub on loopback, and prints the pull request, its diff and the summary.
// Its model is scripted unless LLM_MODEL is set.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/sample"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := demo(ctx, os.Stdout, os.Getenv)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(ctx context.Context, out io.Writer, getenv func(string) string) error {
	server, err := fakegithub.Start()
	if err != nil {
		return err
	}
	defer server.Close()
	repo := server.NewRepo("acme/stats", sample.Files())
	repo.Grant(fakegithub.Write, "maintainer")
	issue := repo.OpenIssue("reporter", sample.Title, sample.Body)
	labeled := issue.AddLabel("maintainer", "fix-me")

	folder, err := os.MkdirTemp("", "resolver-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	host, err := github.New(github.Options{Endpoints: github.Endpoints{API: server.APIURL}, Token: repo.ActionsToken()})
	if err != nil {
		return err
	}
	pipeline := &resolver.Pipeline{GitHub: host}
	if err := pipeline.Settings.Set("state-dir", folder); err != nil {
		return err
	}
	if err := chooseModel(out, pipeline, getenv); err != nil {
		return err
	}

	fmt.Fprintf(out, "A maintainer adds the label fix-me to %q.\n", sample.Title)
	request, err := pipeline.ForEvent(ctx, labeled.Name, labeled.Payload)
	if err != nil {
		return err
	}
	request.ID, request.Log = state.NewRunID(), &event.Log{}
	outcome, err := pipeline.Run(ctx, request)
	for _, pull := range repo.Pulls() {
		section(out, fmt.Sprintf("Pull request #%d: %s", pull.Number, pull.Title), pull.Body)
		section(out, "Its diff", pull.Diff())
	}
	for _, comment := range issue.Comments() {
		summary, _, _ := strings.Cut(comment.Body, "<!-- resolver")
		section(out, "The comment on the issue", summary)
	}
	if err == nil && !outcome.Succeeded() {
		return errors.New(outcome.String())
	}
	return err
}

func chooseModel(out io.Writer, pipeline *resolver.Pipeline, getenv func(string) string) error {
	if getenv("LLM_MODEL") != "" {
		spec, err := provider.FromEnv(getenv)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "The model is %s. It works in a sandbox.\n", spec.Model)
		pipeline.Credentials = spec.Keys()
		pipeline.Model, err = provider.Open(spec)
		return err
	}
	fmt.Fprintln(out, "The model is scripted; set LLM_MODEL and LLM_API_KEY for a real one. "+
		"It runs only this demo's own code, so it needs no sandbox.")
	pipeline.Model = llmtest.New(sample.Fix()...)
	// Without the machine's build cache, the standard library would be compiled anew.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	if err := pipeline.Settings.Set("sandbox", "none"); err != nil {
		return err
	}
	return pipeline.Settings.Set("env", "GOCACHE="+string(cache))
}

func section(out io.Writer, title, body string) {
	fmt.Fprint(out, text.Printable(fmt.Sprintf("\n━━ %s\n\n%s\n", title, strings.TrimSpace(body))))
}
