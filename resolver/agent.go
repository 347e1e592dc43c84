package resolver

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/bench"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

// AgentSpec returns the bot's agent: it never waits for a person, and keeps to
// the settings. Its instructions are system, then those of the project's files.
func AgentSpec(settings config.Config, system string, project fs.FS) agentcore.Spec {
	return agentcore.Spec{
		Instructions: prompts.Render("task/instructions", map[string]any{"System": system, "Project": briefing.Instructions(project)}),
		Rules:        settings.Rules(),
		Unattended:   true,
		Limits:       agentcore.Limits{MaxIterations: settings.MaxIterations, MaxCost: float64(settings.MaxCost)},
	}
}

// converse starts the run's conversation, or resumes the one in its log.
func (r *run) converse(ctx context.Context) (*agentcore.Conversation, error) {
	trusted, err := r.git.FS(r.task.Trusted)
	if err != nil {
		return nil, err
	}
	agent, err := agentcore.NewAgent(AgentSpec(r.config, r.job.instructions(r), trusted),
		agentcore.WithModel(r.Model), agentcore.WithTool(r.job.finishTool(r)))
	if err != nil {
		return nil, &SettingError{err}
	}
	var conversation *agentcore.Conversation
	desk := r.bench.Desk(bench.Watch{
		Changed: r.checkpoint,
		SetupFailed: func(failure bench.Failure) {
			r.notice("Set-up failed (%s): %s.", code(failure.Command), failure.Summary())
			if conversation != nil && r.sent(causeSetup) == 0 {
				_ = conversation.SendMessage(event.Message{Cause: causeSetup, Text: prompts.Render("task/setup-failed", failure)}) // during a run it is only queued
			}
		},
	})
	conversation, err = agentcore.NewConversation(ctx, agent, agentcore.WithWorkspace(desk), agentcore.WithLog(r.Log), agentcore.WithSecrets(r.secrets))
	if err != nil || r.sent("") > 0 {
		return conversation, err
	}
	brief, err := r.job.brief(ctx, r)
	if err == nil {
		err = conversation.SendMessage(r.oriented(brief))
	}
	if err != nil {
		return nil, errors.Join(err, conversation.Close())
	}
	return conversation, nil
}

// briefing gathers what the first message of every job holds.
func (r *run) briefing(ctx context.Context) (briefing.Facts, []llm.Image, error) {
	earlier, err := r.git.Compare(ctx, r.task.Before, r.task.Start)
	if err != nil {
		return briefing.Facts{}, nil, err
	}
	facts := briefing.Facts{
		Repository: r.client.FullName(), Sender: r.Trigger.Sender, Instruction: r.Trigger.Instruction,
		Commands: r.bench.Commands(), Secrets: r.secrets.Names(), EarlierFiles: briefing.Paths(earlier),
	}
	for _, marker := range r.markers {
		if marker.Note != "" {
			facts.Note = marker.Note
		}
	}
	// A run that learns nothing passes the note on.
	r.marker.Note = facts.Note
	linked, images := r.references(ctx, r.issue)
	facts.SetIssues(r.issue, linked, r.Model.Info().ContextWindow)
	return facts, images, nil
}

// references fetches what an issue links to and shows. The run can do without either.
func (r *run) references(ctx context.Context, issue github.Issue) (linked []github.Issue, images []llm.Image) {
	var fetching sync.WaitGroup
	fetching.Go(func() {
		found, err := r.client.LinkedIssues(ctx, issue, cmp.Or(r.Trigger.At, time.Now().Add(time.Hour)))
		if err != nil {
			r.notice("The linked issues could not be read: %s", plain(err.Error()))
		}
		for _, other := range found {
			other, _, _ = r.withoutStatus(ctx, other) // the identity is known by now
			linked = append(linked, other)
		}
	})
	fetched, skipped := r.client.Images(ctx, issue)
	for _, image := range fetched {
		images = append(images, llm.Image{MediaType: image.MediaType, Data: image.Data})
	}
	for _, why := range skipped {
		r.notice("An image was skipped: %s", plain(why))
	}
	fetching.Wait()
	return linked, images
}
