package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     `run "TASK"`,
		Short:   "Hold one conversation in the current folder, without GitHub",
		Example: "  resolver run \"Fix the failing test\"\n  resolver run --resume last \"Also update the docs\"",
	}
	flags := command.Flags()
	resume := flags.String("resume", "",
		"Go on with the run that has this `ID`, or with the last. The limits start anew.")
	reveal := flags.StringSlice("reveal", nil, "Show the agent the files of secrets at this `PATH`.")
	asJSON := flags.Bool("json", false, "Print the result as JSON.")
	addSettings(command, "start", "tools", "max-iterations", "max-cost", "timeout", "protected-paths", "allow-hosts",
		"allow-commands", "deny-commands", "image", "env", "secrets", "mounts", "forward-ports", "registry-auth",
		"sandbox", "state-dir")
	command.RunE = func(command *cobra.Command, args []string) error {
		session := localRun{task: strings.TrimSpace(strings.Join(args, " "))}
		if err := session.configure(command, *resume, *reveal); err != nil {
			return err
		}
		result, err := session.run(command.Context())
		if result.Status == "" {
			return err
		}
		return session.report(command, result, err, *asJSON)
	}
	return command
}

// localRun is a conversation in the current folder.
type localRun struct {
	project
	task, id string
	folder   state.Folder
	model    llm.Model
	secrets  *secret.Registry
	hidden   []string // the project's files of secrets
}

// localResult is how a localRun ended.
type localResult struct {
	ID string `json:"id"`
	agentcore.State
	LogPath string          `json:"log-path"`
	Changes sandbox.Applied `json:"changes"`
	// unapplied is why the changes are still in the draft.
	unapplied error
}

func (l *localRun) configure(command *cobra.Command, resume string, reveal []string) (err error) {
	if l.task == "" && resume == "" {
		return wrong(errors.New(`say what to do: resolver run "TASK"`))
	}
	l.project, err = openProject(command)
	if err != nil {
		return err
	}
	l.folder, l.id = state.Folder(l.settings.StateDir), state.NewRunID()
	if resume != "" {
		l.id, err = l.folder.Find(resume)
		if err != nil {
			return wrong(err)
		}
	}
	l.hidden, err = secretFiles(l.dir, reveal)
	if err != nil {
		return wrong(err)
	}
	var keys []string
	l.model, keys, err = openModel(os.Getenv)
	if err != nil {
		return err
	}
	l.secrets = secret.NewRegistry()
	hideCredentials(l.secrets, os.Getenv, keys...)
	return wrong(l.settings.BindSecrets(l.secrets))
}

func (l *localRun) boundary() sandbox.Config {
	boundary := l.settings.SandboxFor(l.root, l.operator, slices.Concat(credentialFiles(os.Getenv), l.hidden)...)
	boundary.Dir = l.dir
	if l.dir != l.root && boundary.Start != "" && !l.operator.Has("start") {
		boundary.Start = "cd " + l.relative(l.root) + "\n" + boundary.Start
	}
	return boundary
}

// run holds the conversation in a draft, and applies that however the conversation ends.
func (l *localRun) run(ctx context.Context) (localResult, error) {
	log, err := openLog(l.folder, l.id) // which locks the draft too
	if err != nil {
		return localResult{}, err
	}
	defer log.Close()
	isNew := len(log.Since(0)) == 0
	if err := l.claim(log); err != nil {
		return localResult{}, err
	}
	draft := draftOf(l.folder, l.id)
	if _, err := l.apply(draft); err != nil { // what a killed run left
		return localResult{}, err
	}
	box, err := draft.Open(ctx, l.boundary())
	if err != nil {
		if isNew {
			_ = os.RemoveAll(string(draft)) // or it would be the last run
		}
		return localResult{}, wrong(err)
	}
	l.announce()
	result := localResult{ID: l.id, LogPath: l.folder.LogPath(l.id)}
	result.State, err = l.work(ctx, box, log)
	printRefusedHosts(box)
	if err := box.Close(); err != nil {
		notify("closing the sandbox: %v", err)
	}
	result.Changes, result.unapplied = l.apply(draft)
	return result, errors.Join(err, result.unapplied)
}

// announce says now what a killed run could not say later.
func (l *localRun) announce() {
	notify("the folder changes only when the run ends; if it is killed: resolver run --resume %s", l.id)
	if len(l.hidden) > 0 {
		notify("hidden from the agent, unless you pass --reveal PATH: %s", l.hiddenNames())
	}
}

func (l *localRun) apply(draft sandbox.Draft) (sandbox.Applied, error) {
	applied, err := draft.Apply()
	printApplied(applied)
	if changedAnything(applied) {
		notify("to take the changes back: resolver undo %s", l.id)
	}
	if err != nil {
		return applied, fmt.Errorf("applying the changes: %w; to try again: resolver run --resume %s", err, l.id)
	}
	return applied, nil
}

func printRefusedHosts(box workspace.Workspace) {
	if network, ok := box.(interface{ Refused() []egress.Refusal }); ok {
		for _, refusal := range network.Refused() {
			notify("%s", refusal.Error())
		}
	}
}

func (l *localRun) report(command *cobra.Command, result localResult, failure error, asJSON bool) (err error) {
	if asJSON {
		err = json.NewEncoder(command.OutOrStdout()).Encode(result)
	} else if result.Answer != "" {
		err = printResult(command.OutOrStdout(), result.Answer)
	}
	if result.unapplied != nil {
		return result.unapplied
	}
	if kind := llm.KindOf(failure); kind == llm.Unauthorized || kind == llm.Invalid && result.Steps == 0 {
		return wrong(errors.New(result.Detail))
	}
	if result.Status != event.Finished {
		return fmt.Errorf("%s; to go on: resolver run --resume %s", cmp.Or(result.Detail, fmt.Sprint(failure)), l.id)
	}
	fmt.Fprintf(os.Stderr, "run %s · %s · %s\n", l.id, english.Plural(result.Steps, "step", ""), result.Dollars())
	return err
}
