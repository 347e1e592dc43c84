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

// execute runs a command with the hooks on. Passing the limit, if there is one,
// is an outcome; reaching ctx's deadline is an error.
func (p *prover) execute(
	ctx context.Context, sandbox workspace.Workspace, s step, limit time.Duration,
) (outcome, error) {
	hooks, err := installHooks(ctx, sandbox)
	if err != nil {
		return outcome{}, err
	}
	defer hooks.remove(ctx)
	o, result, err := p.shell(ctx, sandbox, s, hooks.script(s.command), limit)
	if err == nil && !o.TimedOut {
		o.tests, err = readTests(ctx, hooks, s.command, result)
	}
	o.Passed = o.tests.Count(results.Passed)
	o.Failed = len(o.failures())
	o.Skipped = o.tests.Count(results.Skipped)
	if !o.OK() || o.Passed == 0 {
		o.Output = o.explain(o.failures())
	}
	p.report.Runs = append(p.report.Runs, o.Run)
	p.finished[s.key()] = o
	return o, err
}

func (p *prover) runSetup(ctx context.Context, sandbox workspace.Workspace) (outcome, error) {
	o, _, err := p.shell(ctx, sandbox, step{stage: Setup, command: p.Setup}, p.Setup, 0)
	if !o.OK() {
		o.Output = o.console
	}
	p.report.Runs = append(p.report.Runs, o.Run)
	return o, err
}

func (p *prover) shell(
	ctx context.Context, sandbox workspace.Workspace, s step, script string, limit time.Duration,
) (outcome, workspace.Result, error) {
	timeout := limit
	if deadline, ok := ctx.Deadline(); ok && limit == 0 {
		// Stopping a little early keeps the output, which shows where it hung.
		left := time.Until(deadline)
		timeout = max(left-min(left/10, 2*time.Second), time.Millisecond)
	}
	started := time.Now()
	command := workspace.Command{Args: []string{"bash", "-c", p.Script(script)}, Timeout: timeout}
	result, err := sandbox.Run(ctx, command)
	o := outcome{
		Run: Run{
			Stage:    s.stage,
			Command:  s.command,
			Retry:    s.retry,
			ExitCode: result.ExitCode,
			TimedOut: result.TimedOut,
			Duration: time.Since(started),
		},
		console: console(ctx, sandbox, result, p.Secrets),
		secrets: p.Secrets,
	}
	if (result.TimedOut && limit == 0) || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		o.TimedOut = true
		err = &outOfTime{s.command, o.console}
	} else if err == nil {
		err = ctx.Err()
	}
	if err != nil && o.ExitCode == 0 {
		o.ExitCode = -1
	}
	return o, result, err
}

// readTests believes the hooks first, then reports in the tree, and text last.
func readTests(ctx context.Context, hooks hooks, command string, result workspace.Result) (results.Set, error) {
	tests, err := hooks.reports(ctx)
	if err == nil && tests.Len() == 0 {
		tests, err = hooks.treeReports(ctx)
	}
	if err != nil || tests.Len() > 0 || printsText(command) {
		return tests, err
	}
	printed := io.NopCloser(bytes.NewReader(result.Output))
	if result.Omitted > 0 {
		printed, err = hooks.sandbox.Open(ctx, result.OutputPath)
		if err != nil {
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
		if word, ok := node.(*syntax.Word); ok && slices.Contains([]string{"echo", "printf", "cat"}, word.Lit()) {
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
