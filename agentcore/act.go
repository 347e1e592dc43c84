package agentcore

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

const maxParallelReads = 8

// act answers the first pending call or, if it only reads, all the reads that
// follow it, at the same time. A call is assessed only when those before it
// have run, since they may have changed the shell's folder.
func (c *Conversation) act(ctx context.Context, pending []llm.Call) error {
	var group errgroup.Group
	group.SetLimit(maxParallelReads)
	for i, call := range pending {
		invocation := c.tools.bind(call)
		assessment, held := c.assess(call, invocation.Action)
		if i > 0 && (held || !invocation.ReadOnly) {
			break
		}
		if held {
			return c.hold(call, assessment)
		}
		group.Go(func() error { return c.execute(ctx, call, invocation) })
		if !invocation.ReadOnly {
			break
		}
	}
	return group.Wait()
}

// assess rates a call and says whether it needs a confirmation that it lacks.
func (c *Conversation) assess(call llm.Call, action security.Action) (security.Assessment, bool) {
	if action.Tool == "" || action.Tool == "finish" && action.Command == "" {
		return security.Assessment{}, false
	}
	action.Root = c.workspace.Root()
	action.Dir = cmp.Or(action.Dir, action.Root)
	assessment := c.agent.analyzer.Assess(action)
	assessment.Risk = cmp.Or(assessment.Risk, security.Unknown)
	held := read(c, func(r *replay) bool { return r.approved != call.ID && r.policy.Confirms(assessment.Risk) })
	return assessment, held
}

func (c *Conversation) hold(call llm.Call, assessment security.Assessment) error {
	if c.agent.spec.Unattended {
		return c.log.Append(event.Rejection{CallID: call.ID, Tool: call.Name, Assessment: assessment})
	}
	return halt{Status: event.Waiting, Reason: string(assessment.Risk), Detail: assessment.Reason}
}

// execute answers the call even when it fails, so that the history stays valid.
func (c *Conversation) execute(ctx context.Context, call llm.Call, invocation tool.Invocation) error {
	moment := intercept.Moment{Point: intercept.BeforeTool, Call: call, Action: invocation.Action}
	valid := invocation.Action.Tool != ""
	if valid {
		block, err := c.consult(ctx, moment)
		if err != nil {
			return err // the call stays pending, and has not run
		}
		if block != nil {
			assessment := security.Assessment{Rule: block.By, Reason: block.Reason}
			return c.log.Append(event.Rejection{CallID: call.ID, Tool: call.Name, Assessment: assessment})
		}
	}
	observation, err := safely(ctx, invocation)
	if err != nil {
		if err := c.observe(call, interrupted()); err != nil {
			return err
		}
		return fmt.Errorf("the %s tool: %w", call.Name, err)
	}
	if err := c.observe(call, observation); err != nil || !valid {
		return err
	}
	observation.Text = c.secrets.Mask(observation.Text)
	moment.Point, moment.Observation = intercept.AfterTool, observation
	_, err = c.consult(ctx, moment)
	return err
}

// safely keeps a panic in one tool from ending every conversation in the process.
func safely(ctx context.Context, invocation tool.Invocation) (observation tool.Observation, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return invocation.Execute(ctx)
}

func (c *Conversation) observe(call llm.Call, observation tool.Observation) error {
	return c.log.Append(event.Observation{
		CallID: call.ID, Tool: call.Name,
		Text: observation.Text, Images: observation.Images, IsError: observation.IsError,
		Data: observation.Data, Finished: observation.Finished,
	})
}
