// Package intercept is the one place where code takes part in an agent's loop.
// Hooks and skills are both interceptors.
package intercept

import (
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// Interceptor is asked at each Point. Calls that only read run in parallel, so
// it must be safe for concurrent use. An error fails the run.
type Interceptor interface {
	Intercept(ctx context.Context, moment Moment) (Verdict, error)
}

// Func makes an Interceptor of a function.
type Func func(ctx context.Context, moment Moment) (Verdict, error)

// Intercept implements Interceptor.
func (f Func) Intercept(ctx context.Context, moment Moment) (Verdict, error) { return f(ctx, moment) }

// Point is a place in a conversation.
type Point string

// The points.
const (
	Start      Point = "start"       // the conversation is opened or resumed
	Message    Point = "message"     // the user's words are about to be logged
	BeforeTool Point = "before-tool" // the policy has let a call through
	AfterTool  Point = "after-tool"  // the call's observation is in the log
	Stop       Point = "stop"        // the agent has had its last word
	End        Point = "end"         // the conversation is being closed
)

// CanBlock reports whether a Verdict's Block counts at this point.
func (p Point) CanBlock() bool { return p == Message || p == BeforeTool || p == Stop }

// Moment is what is happening.
type Moment struct {
	tool.Env
	// Note records something in the log that the model does not see.
	Note func(topic, text string)

	Point Point
	// SubAgent is the kind of sub-agent whose conversation this is, if any.
	SubAgent string
	// Text is the user's words at Message, and the agent's answer at Stop.
	Text string
	// Retries counts, at Stop, the stops blocked since the user last spoke.
	Retries int
	// Call and Action are set at BeforeTool and AfterTool, Observation at the latter.
	Call        llm.Call
	Action      security.Action
	Observation tool.Observation
}

// Verdict is an interceptor's answer. The zero Verdict changes nothing.
type Verdict struct {
	// Block drops a message, refuses a call, or sends the agent back to work.
	// Later interceptors are not asked.
	Block *Block
	// Context is for the model's next step. It never causes a step by itself.
	Context []Context
}

// Block is a refusal. It is also the error of a Send whose message is dropped.
type Block struct {
	// By names who refuses, such as "hook".
	By     string
	Reason string
}

func (b *Block) Error() string { return "blocked by a " + b.By + ": " + b.Reason }

// Context is text for the model, logged as a Message whose cause is
// CausePrefix and the Topic.
type Context struct {
	Topic, Text string
	// Once drops the text while the model still sees an earlier one on this topic.
	Once bool
}

// TopicLeftOut is the topic of a note that names something which could not be
// loaded, such as a hook or an MCP server, and says why.
const TopicLeftOut = "left out"

// CausePrefix starts the cause of each message that holds a Context.
const CausePrefix = "context:"
