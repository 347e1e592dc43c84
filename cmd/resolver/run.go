package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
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
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     `run "TASK"`,
		Short:   "Hold one conversation in the current folder, without GitHub",
		Example: "  resolver run \"Fix the failing test\"\n  resolver run --resume last \"Also update the docs\"",
	}
	resume := command.Flags().String("resume", "", "Go on with the run that has this `ID`, or with the last. The limits start anew.")
	asJSON := command.Flags().Bool("json", false, "Print the result as JSON.")
	addSettings(command, "start", "tools", "max-iterations", "max-cost", "timeout", "protected-paths", "allow-hosts", "allow-commands",
		"deny-commands", "image", "env", "secrets", "mounts", "forward-ports", "registry-auth", "sandbox", "state-dir")
	command.RunE = func(command *cobra.Command, args []string) error {
		runtime.GOMAXPROCS(1) // one conversation mostly waits, and idle threads would spin on its commands' cores
		session := localRun{task: strings.TrimSpace(strings.Join(args, " "))}
		if err := session.configure(command, *resume); err != nil {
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
}

func (l *localRun) configure(command *cobra.Command, resume string) (err error) {
	if l.task == "" && resume == "" {
		return wrong(errors.New(`say what to do: resolver run "TASK"`))
	}
	if l.project, err = openProject(command); err != nil {
		return err
	}
	l.folder, l.id = state.Folder(l.settings.StateDir), state.NewRunID()
	if resume != "" {
		if l.id, err = l.folder.Find(resume); err != nil {
			return wrong(err)
		}
	}
	var keys []string
	if l.model, keys, err = openModel(os.Getenv); err != nil {
		return err
	}
	l.secrets = secret.NewRegistry()
	hideCredentials(l.secrets, os.Getenv, keys...)
	return wrong(l.settings.BindSecrets(l.secrets))
}

func (l *localRun) boundary() sandbox.Config {
	boundary := l.settings.SandboxFor(l.root, l.operator, credentialFiles(os.Getenv)...)
	if boundary.Dir = l.dir; l.dir != l.root && boundary.Start != "" && !l.operator.Has("start") {
		boundary.Start = "cd " + shellWord(l.root) + "\n" + boundary.Start
	}
	return boundary
}

func (l *localRun) run(ctx context.Context) (agentcore.State, error) {
	box, err := sandbox.Open(ctx, l.boundary())
	if err != nil {
		return agentcore.State{}, wrong(err)
	}
	defer box.Close()
	defer printRefusedHosts(box)
	log, err := openLog(l.folder, l.id)
	if err != nil {
		return agentcore.State{}, err
	}
	defer log.Close()
	if err := l.claim(log); err != nil {
		return agentcore.State{}, err
	}
	progress := newProgress(os.Stderr, log.Since(0))
	defer progress.close()
	log.Subscribe(progress.show)
	conversation, err := l.converse(ctx, box, log)
	if err != nil {
		return agentcore.State{}, err
	}
	defer conversation.Close()
	if l.task == "" {
		return conversation.Run(ctx)
	}
	return conversation.Ask(ctx, l.task)
}

// converse sets the limits on top of what earlier runs of the conversation have spent.
func (l *localRun) converse(ctx context.Context, box workspace.Workspace, log *event.Log) (*agentcore.Conversation, error) {
	subfolder := strings.TrimPrefix(strings.TrimPrefix(l.dir, l.root), "/")
	spec, problems, err := resolver.AgentSpec(ctx, l.settings, l.model, prompts.Render("agent/system", subfolder), l.files)
	if err != nil {
		return nil, wrong(err)
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "resolver:", text.Printable(problem.Error()))
	}
	spent := event.Sum(log.Since(0))
	spec.Limits.MaxIterations += spent.Steps
	spec.Limits.MaxCost += spent.Cost
	spec.Limits.Timeout = l.settings.Timeout
	var options []agentcore.Option
	if l.dir != l.root {
		box, options = inSubfolder(box, l.root, spec.Skills)
	}
	agent, err := agentcore.NewAgent(spec, append(options, agentcore.WithModel(l.model))...)
	if err != nil {
		return nil, wrong(err)
	}
	return agentcore.NewConversation(ctx, agent, agentcore.WithWorkspace(box), agentcore.WithLog(log), agentcore.WithSecrets(l.secrets))
}

// workFolder is the folder that a conversation is about.
type workFolder string

func (workFolder) Topic() string { return "folder" }

// claim keeps a conversation from being resumed among other files than its own.
func (l *localRun) claim(log *event.Log) error {
	events := log.Since(0)
	if len(events) == 0 {
		return report.Record(log, workFolder(l.dir))
	}
	switch folder, ok := report.Read[workFolder](events[0]); {
	case !ok:
		return wrong(fmt.Errorf("run %s worked on GitHub: continue it with resolver fix", l.id))
	case string(folder) != l.secrets.Mask(l.dir):
		return wrong(fmt.Errorf("run %s worked in %s: resume it there", l.id, folder))
	}
	return nil
}

func printRefusedHosts(box workspace.Workspace) {
	if network, ok := box.(interface{ Refused() []egress.Refusal }); ok {
		for _, refusal := range network.Refused() {
			fmt.Fprintln(os.Stderr, "resolver:", text.Printable(refusal.Error()))
		}
	}
}

func (l *localRun) report(command *cobra.Command, result agentcore.State, failure error, asJSON bool) (err error) {
	if asJSON {
		err = json.NewEncoder(command.OutOrStdout()).Encode(struct {
			ID string `json:"id"`
			agentcore.State
			LogPath string `json:"log-path"`
		}{l.id, result, l.folder.LogPath(l.id)})
	} else if result.Answer != "" {
		err = printResult(command.OutOrStdout(), result.Answer)
	}
	if kind := llm.KindOf(failure); kind == llm.Unauthorized || kind == llm.Invalid && result.Steps == 0 {
		return wrong(errors.New(result.Detail))
	}
	if result.Status != event.Finished {
		return fmt.Errorf("%s; to go on: resolver run --resume %s", cmp.Or(result.Detail, fmt.Sprint(failure)), l.id)
	}
	fmt.Fprintf(os.Stderr, "run %s · %s · $%.2f\n", l.id, english.Plural(result.Steps, "step", ""), result.Cost)
	return err
}
