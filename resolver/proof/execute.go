package proof

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// outputBudget bounds the output that a Run or a Problem keeps.
const outputBudget = 6000

// outcome is a run and the tests in it.
type outcome struct {
	Run
	tests results.Set
	// passedOnce holds the first try's tests, in the outcome of a second.
	passedOnce results.Set
	// console explains a failure that no test does.
	console string
	secrets output.Masker
}

func (o outcome) failures() []string {
	return append(o.tests.Named(results.Broken), o.tests.Named(results.Failed)...)
}

// with returns those of names that have the status.
func (o outcome) with(status results.Status, names []string) []string {
	var found []string
	for _, name := range names {
		if o.tests.Status(name) == status {
			found = append(found, name)
		}
	}
	return found
}

// ranNothing recognises the status that pytest and unittest give when no test matches.
func (o outcome) ranNothing() bool { return o.ExitCode == 5 && o.tests.Len() == 0 }

func (o outcome) problem(cause Cause, tests []string) *Problem {
	return &Problem{Cause: cause, Command: o.Command, Tests: tests, Output: o.explain(tests)}
}

// explain returns what the tests said, or else what the command did.
func (o outcome) explain(tests []string) string {
	var text strings.Builder
	for _, name := range tests {
		if said := strings.TrimSpace(o.tests.Output(name)); said != "" && text.Len() < outputBudget {
			text.WriteString(name + "\n" + said + "\n\n")
		}
	}
	if text.Len() == 0 {
		return o.console
	}
	return shorten(text.String(), o.secrets)
}

// execute runs a command with the hooks on. Passing the limit, if there is one,
// is an outcome; reaching ctx's deadline is an error.
func (p *prover) execute(ctx context.Context, sandbox workspace.Workspace, a attempt, limit time.Duration) (outcome, error) {
	hooks, err := instrument(ctx, sandbox)
	if err != nil {
		return outcome{}, err
	}
	defer hooks.remove(ctx)
	o, result, err := p.shell(ctx, sandbox, a, hooks.script(a.command), limit)
	if err == nil && !o.TimedOut {
		o.tests, err = p.readTests(ctx, hooks, a.command, result)
	}
	o.Passed, o.Failed, o.Skipped = o.tests.Count(results.Passed), len(o.failures()), o.tests.Count(results.Skipped)
	if !o.OK() || o.Passed == 0 {
		o.Output = o.explain(o.failures())
	}
	p.report.Runs = append(p.report.Runs, o.Run)
	p.finished[a.key()] = o
	return o, err
}

func (p *prover) runSetup(ctx context.Context, sandbox workspace.Workspace) (outcome, error) {
	o, _, err := p.shell(ctx, sandbox, attempt{stage: Setup, command: p.Setup}, p.Setup, 0)
	if !o.OK() {
		o.Output = o.console
	}
	p.report.Runs = append(p.report.Runs, o.Run)
	return o, err
}

func (p *prover) shell(ctx context.Context, sandbox workspace.Workspace, a attempt, script string, limit time.Duration) (outcome, workspace.Result, error) {
	timeout := limit
	if deadline, ok := ctx.Deadline(); ok && limit == 0 {
		// Stopping a little early keeps the output, which shows where it hung.
		left := time.Until(deadline)
		timeout = max(left-min(left/10, 2*time.Second), time.Millisecond)
	}
	started := time.Now()
	result, err := sandbox.Run(ctx, workspace.Command{Args: []string{"bash", "-c", p.Script(script)}, Timeout: timeout})
	o := outcome{
		Run:     Run{Stage: a.stage, Command: a.command, Retry: a.retry, ExitCode: result.ExitCode, TimedOut: result.TimedOut, Duration: time.Since(started)},
		console: console(ctx, sandbox, result, p.Secrets),
		secrets: p.Secrets,
	}
	if (result.TimedOut && limit == 0) || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		o.TimedOut, err = true, &outOfTime{a.command, o.console}
	} else if err == nil {
		err = ctx.Err()
	}
	if err != nil && o.ExitCode == 0 {
		o.ExitCode = -1
	}
	return o, result, err
}

// readTests believes the hooks first, then reports in the tree, and text last.
func (p *prover) readTests(ctx context.Context, hooks instruments, command string, result workspace.Result) (results.Set, error) {
	tests, err := hooks.collect(ctx, false)
	if err == nil && tests.Len() == 0 {
		tests, err = hooks.collect(ctx, true)
	}
	if err != nil || tests.Len() > 0 || printsText(command) {
		return tests, err
	}
	printed := io.NopCloser(bytes.NewReader(result.Output))
	if result.Omitted > 0 {
		if printed, err = hooks.sandbox.Open(ctx, result.OutputPath); err != nil {
			return tests, err
		}
	}
	defer printed.Close()
	err = tests.ReadTAP(io.LimitReader(printed, maxReport))
	return tests, err
}

// printsText reports whether a command writes text of its own, which could be
// taken for a runner's.
func printsText(command string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return true
	}
	for node := range syntax.Preorder(file) {
		if word, ok := node.(*syntax.Word); ok && oneOf(word.Lit(), "echo printf cat") {
			return true
		}
	}
	return strings.Contains(command, "not ok")
}

// console shapes what a command printed. The file with all of it is not named,
// since it goes with the sandbox.
func console(ctx context.Context, sandbox workspace.Workspace, result workspace.Result, secrets output.Masker) string {
	printed := string(result.Output)
	if plain := withoutGoEvents(printed); result.Omitted == 0 || result.ExitCode == 0 || len(plain) < len(printed) {
		return shorten(plain, secrets)
	}
	shaped := output.Of(ctx, sandbox, result, output.Options{Limit: outputBudget, Secrets: secrets})
	return strings.TrimSpace(strings.TrimSuffix(shaped, "[full output: "+result.OutputPath+"]"))
}

// withoutGoEvents drops the lines that only the hooks asked for.
func withoutGoEvents(printed string) string {
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(printed, "\n"), func(line string) bool {
		return strings.HasPrefix(line, `{"Time":"`) || strings.HasPrefix(line, `{"ImportPath":"`)
	}), "")
}

func shorten(text string, secrets output.Masker) string {
	return strings.TrimSpace(output.Text(text, "", output.Options{Limit: outputBudget, Secrets: secrets}))
}
