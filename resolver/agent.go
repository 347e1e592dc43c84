package resolver

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/bench"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

// AgentSpec returns the bot's agent for a model: it never waits for a person,
// keeps to the settings, and has the skills, hooks and sub-agents of the
// project's files. Each problem names a file that it does without.
func AgentSpec(ctx context.Context, settings config.Config, model llm.Model, system string, project fs.FS) (spec agentcore.Spec, problems []error, err error) {
	spec = agentcore.Spec{
		Instructions: system,
		Rules:        settings.Rules(),
		Unattended:   true,
		Limits:       agentcore.Limits{MaxIterations: settings.MaxIterations, MaxCost: float64(settings.MaxCost)},
	}
	spec.Skills, problems = skill.Load(project)
	if slices.Contains(settings.Tools, delegate.Name) {
		agents, more := delegate.Load(project)
		spec.SubAgents, problems = agents, append(problems, more...)
	}
	if spec.Hooks, err = hook.Load(project); err == nil {
		spec.Tools, err = toolsFor(ctx, settings, model.Info().Name, project)
	}
	return spec, problems, err
}

// agent takes all that instructs it from the default branch.
func (r *run) agent(ctx context.Context, leftOut *leftOutNews) (*agentcore.Agent, error) {
	trusted, err := r.git.FS(r.task.Trusted)
	if err != nil {
		return nil, err
	}
	spec, problems, err := AgentSpec(ctx, r.config, r.Model, r.job.instructions(r), trusted)
	if err != nil {
		return nil, &SettingError{err}
	}
	for _, problem := range problems {
		r.notice("%s.", plain(problem.Error()))
	}
	if !r.job.pushes() {
		// A reviewer cannot mend what a stop hook objects to.
		spec.Hooks.Hooks = slices.DeleteFunc(spec.Hooks.Hooks, func(h hook.Hook) bool { return h.Event == hook.Stop })
	}
	if spec.Hooks, err = spec.Hooks.Pin(trusted); err != nil {
		return nil, &SettingError{err}
	}
	options := []agentcore.Option{agentcore.WithModel(r.Model)}
	if r.job.pushes() {
		options = append(options, agentcore.WithInterceptor(leftOut))
		for name, factory := range builtin.Factories() {
			options = append(options, agentcore.WithFactory(name, r.bench.Watched(factory)))
		}
	}
	agent, err := agentcore.NewAgent(spec, append(options, agentcore.WithTool(r.job.finishTool(r)))...)
	if err != nil {
		return nil, &SettingError{err}
	}
	return agent, nil
}

// converse starts the run's conversation, or resumes the one in its log.
func (r *run) converse(ctx context.Context) (*agentcore.Conversation, error) {
	leftOut := &leftOutNews{log: r.Log, export: r.export, toldAt: map[checkout.Omission]int{}}
	agent, err := r.agent(ctx, leftOut)
	if err != nil {
		return nil, err
	}
	news := setupNews{run: r}
	changed := func(ctx context.Context, export bench.Export) error {
		omitted, err := r.checkpoint(ctx, export)
		leftOut.update(omitted)
		return err
	}
	desk := r.bench.Desk(bench.Watch{Changed: changed, SetupFailed: news.failed})
	conversation, err := agentcore.NewConversation(ctx, agent, agentcore.WithWorkspace(desk), agentcore.WithLog(r.Log), agentcore.WithSecrets(r.secrets))
	if err != nil {
		return nil, err
	}
	if r.sent("") == 0 {
		err = r.begin(ctx, conversation)
	} else {
		err = r.nameUnsaved(ctx, conversation)
	}
	if err != nil {
		return nil, errors.Join(err, conversation.Close())
	}
	news.update(func() { news.conversation = conversation })
	return conversation, nil
}

// begin sends the map apart from the request, whose words alone call up skills.
func (r *run) begin(ctx context.Context, conversation *agentcore.Conversation) error {
	const causeMap = intercept.CausePrefix + "map"
	brief, err := r.job.brief(ctx, r)
	if err != nil {
		return err
	}
	if overview := r.overview(); overview != "" && r.sent(causeMap) == 0 {
		if err := conversation.SendContext(ctx, event.Message{Cause: causeMap, Text: overview}); err != nil {
			return err
		}
	}
	return conversation.SendContext(ctx, brief)
}

// setupNews tells the model of a failed set-up, which a hook or an MCP server
// may meet before the model is briefed.
type setupNews struct {
	run          *run
	mu           sync.Mutex
	failure      *bench.Failure
	conversation *agentcore.Conversation
}

func (n *setupNews) failed(failure bench.Failure) {
	n.run.notice("Set-up failed (%s): %s.", code(failure.Command), failure.Summary())
	n.update(func() { n.failure = &failure })
}

func (n *setupNews) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	// Once the agent has finished, as for an end hook, a message would reopen its work.
	if change(); n.failure != nil && n.conversation != nil && n.run.sent(causeSetup) == 0 && n.conversation.State().Status != event.Finished {
		_ = n.conversation.SendContext(context.Background(), event.Message{Cause: causeSetup, Text: prompts.Render("task/setup-failed", *n.failure)}) // during a run it is only queued
	}
}
