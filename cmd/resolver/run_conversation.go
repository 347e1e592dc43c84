package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func (l *localRun) work(ctx context.Context, box workspace.Workspace, log *event.Log) (agentcore.State, error) {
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
func (l *localRun) converse(
	ctx context.Context, box workspace.Workspace, log *event.Log,
) (*agentcore.Conversation, error) {
	subfolder := strings.TrimPrefix(strings.TrimPrefix(l.dir, l.root), "/")
	instructions := prompts.Render("agent/system", subfolder)
	if len(l.hidden) > 0 {
		instructions += "\n\n" + prompts.Render("agent/hidden", l.hiddenNames())
	}
	spec, problems, err := attempt.AgentSpec(ctx, l.settings, l.model, instructions, l.files)
	if err != nil {
		return nil, wrong(err)
	}
	for _, problem := range problems {
		notify("%v", problem)
	}
	spent := event.Sum(log.Since(0))
	spec.Limits.MaxIterations += spent.Steps
	spec.Limits.MaxCost += spent.Cost
	spec.Limits.Timeout = l.settings.Timeout
	var options []agentcore.Option
	if l.dir != l.root {
		box, options = inSubfolder(box, filepath.Join(box.Root(), l.relative(l.root)), spec.Skills)
	}
	agent, err := agentcore.NewAgent(spec, append(options, agentcore.WithModel(l.model))...)
	if err != nil {
		return nil, wrong(err)
	}
	return agentcore.NewConversation(ctx, agent,
		agentcore.WithWorkspace(box), agentcore.WithLog(log), agentcore.WithSecrets(l.secrets))
}

// workFolder is the folder that a conversation is about.
type workFolder string

func (workFolder) Topic() string { return "folder" }

// claim keeps a conversation from being resumed among other files than its own.
func (l *localRun) claim(log *event.Log) error {
	events := log.Since(0)
	if len(events) == 0 {
		return record.Append(log, workFolder(l.dir))
	}
	switch folder, ok := record.Read[workFolder](events[0]); {
	case !ok:
		return wrong(fmt.Errorf("run %s worked on GitHub: continue it with resolver fix", l.id))
	case string(folder) != l.secrets.Mask(l.dir):
		return wrong(fmt.Errorf("run %s worked in %s: resume it there", l.id, folder))
	}
	return nil
}
