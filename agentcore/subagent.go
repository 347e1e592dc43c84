package agentcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
)

// topicSubAgent is the topic of the note that the start of a sub-agent leaves.
const topicSubAgent = "sub-agent"

// spawn implements delegate.Spawn.
func (c *Conversation) spawn(
	ctx context.Context, kind delegate.Agent, task string,
) (report delegate.Report, err error) {
	id, log, err := c.openSubLog(kind.Name, task)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	asChild := func(child *Conversation) { child.parent, child.kind = c, kind.Name }
	child, err := NewConversation(ctx, c.subAgent(kind, id),
		WithWorkspace(c.workspace), WithLog(log), WithSecrets(c.secrets), asChild)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, child.Close()) }()

	// A sub-agent's failure is news for the model. If its cause lasts, the parent meets it next.
	state, failure := child.Ask(ctx, task)
	report = delegate.Report{ID: id, Agent: kind.Name, Answer: state.Answer, Totals: state.Totals}
	if state.Status != event.Finished {
		report.Stopped = c.secrets.Mask(cmp.Or(state.Detail, fmt.Sprint(failure)))
	}
	return report, ctx.Err()
}

// subAgent keeps the parent's analyzer and present policy, and waits for nobody.
func (c *Conversation) subAgent(kind delegate.Agent, id string) *Agent {
	child := &Agent{
		model:    billed{c.agent.model, c.log, id, kind.Cheap},
		analyzer: c.agent.analyzer, factories: maps.Clone(c.agent.factories),
		spec: Spec{
			Instructions: prompts.Render("delegate/system", kind.Instructions),
			Skills:       c.agent.spec.Skills, Condenser: c.agent.spec.Condenser,
			Policy: read(c, func(r *replay) security.Policy { return r.policy }), Unattended: true,
			Limits: Limits{MaxIterations: cmp.Or(kind.MaxIterations, delegate.DefaultMaxIterations)},
		},
	}
	wanted := kind.Tools
	if len(wanted) == 0 {
		wanted = delegate.ReadOnlyTools()
	}
	for i, name := range c.tools.names {
		isWanted := slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, name) })
		if !isWanted || slices.Contains([]string{delegate.Name, "finish", "skill"}, name) {
			continue
		}
		// A tool of its own has its own shell, processes or page. Any other is lent.
		if own := c.agent.toolIndex(name); own >= 0 && !slices.Contains(c.agent.given, name) {
			child.spec.Tools = append(child.spec.Tools, c.agent.spec.Tools[own])
		} else {
			WithTool(lent{c.tools.tools[i]})(child)
		}
	}
	if c.agent.toolIndex("bash") >= 0 && !slices.Contains(c.agent.given, "bash") {
		for _, name := range delegate.ReadOnlyTools() {
			if slices.Contains(wanted, name) && child.toolIndex(name) < 0 {
				child.spec.Tools = append(child.spec.Tools, tool.Spec{Name: name})
			}
		}
	}
	return child
}

// lent hides a tool's Close from its borrower.
type lent struct{ tool.Tool }

// billed records each call of a sub-agent in its parent's log.
type billed struct {
	llm.Model
	log   *event.Log
	id    string
	cheap bool
}

func (b billed) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if b.cheap {
		request.Purpose = cmp.Or(request.Purpose, llm.PurposeDelegate)
	}
	response, err := b.Model.Complete(ctx, request)
	unbilled := bill(b.log, b.id, response, err)
	return response, cmp.Or(unbilled, err)
}

func (b billed) Describe(ctx context.Context) llm.Info { return llm.Describe(ctx, b.Model) }

func (c *Conversation) openSubLog(kind, task string) (id string, log *event.Log, err error) {
	c.spawning.Lock()
	defer c.spawning.Unlock()
	id = c.nextSubAgentID()
	line := fmt.Sprintf("%s (%s): %s", id, kind, text.Line(c.secrets.Mask(task), 200))
	if err := c.log.Append(event.Note{Topic: topicSubAgent, Text: line}); err != nil {
		return "", nil, err
	}
	if path := c.subLogPath(id); path != "" {
		log, err = event.OpenFile(path)
		return id, log, err
	}
	log = &event.Log{}
	c.subLogs.Store(id, log)
	return id, log, nil
}

// nextSubAgentID numbers sub-agents by the parent's log, so that a resume goes
// on counting. It passes over the logs that an earlier conversation left.
func (c *Conversation) nextSubAgentID() string {
	for number := 1 + read(c, func(r *replay) int { return r.subAgents }); ; number++ {
		id := fmt.Sprintf("agent-%d", number)
		if _, err := os.Lstat(c.subLogPath(id)); err != nil {
			return id
		}
	}
}

// subLogPath turns events.jsonl into events.agent-1.jsonl.
func (c *Conversation) subLogPath(id string) string {
	path := c.log.Path()
	if path == "" || strings.ContainsAny(id, `/\`) {
		return ""
	}
	return strings.TrimSuffix(path, filepath.Ext(path)) + "." + id + filepath.Ext(path)
}

// SubAgentEvents returns the log of the sub-agent whose delegate.Report has this
// ID. It is a file beside the conversation's log, or else kept in memory.
func (c *Conversation) SubAgentEvents(id string) ([]event.Event, error) {
	if log, ok := c.subLogs.Load(id); ok {
		return log.(*event.Log).Since(0), nil
	}
	if path := c.subLogPath(id); path != "" {
		return event.ReadFile(path)
	}
	return nil, fmt.Errorf("there is no log of a sub-agent %q", id)
}
