package resolver

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Task fixes, before the model says a word, where the work starts and where it
// may go. All ids are those of commits, except that Start may be a tree.
type Task struct {
	// Trusted is the default branch, the only source of settings and instructions.
	Trusted string `json:"trusted"`
	// Frozen is what is checked out and set up: Trusted, or the configured base.
	Frozen string `json:"frozen"`
	// Start holds the files that the agent finds.
	Start string `json:"start"`
	// Before is what the proof compares the result with.
	Before string `json:"before"`

	// Parent is what the new commit follows, and Merged its other parents.
	Parent string   `json:"parent"`
	Merged []string `json:"merged,omitempty"`

	// Target takes the finished work. It has no name if that can only be offered.
	Target Branch `json:"target"`
	// Aside takes the work that is unfinished or failing. It is Target until a
	// pull request is open, and has no name if nothing may be pushed.
	Aside Branch `json:"aside"`
	// Base is the branch that the pull request is for.
	Base string `json:"base"`
	// Pull is the open pull request, if there is one.
	Pull int `json:"pull,omitempty"`

	// Previous is the pull request for the issue that was closed or merged last, if there is one.
	Previous int `json:"previous,omitempty"`

	// MergeBase is where the diff of a pull request begins.
	MergeBase string `json:"merge_base,omitempty"`
	// Updating is set if the work is to merge the base, Merged[0], into Parent.
	Updating bool `json:"updating,omitempty"`
	// Threads are those to answer, and Heard the other feedback to act on.
	Threads []threads.Ask `json:"threads,omitempty"`
	Heard   report.Heard  `json:"heard,omitzero"`
}

// Branch is a branch as the run found it.
type Branch struct {
	Name string `json:"name,omitempty"`
	Head string `json:"head,omitempty"` // empty if it did not exist
}

// Topic implements report.Fact.
func (Task) Topic() string { return "task" }

func (t Task) hasPullRequest() bool { return t.Pull != 0 }

func (t Task) commits() []string {
	commits := slices.Concat([]string{t.Trusted, t.Frozen, t.MergeBase, t.Before, t.Parent, t.Target.Head, t.Aside.Head}, t.Merged)
	slices.Sort(commits)
	return slices.DeleteFunc(slices.Compact(commits), func(id string) bool { return id == "" })
}

// job is all that differs between the kinds of request. The pipeline calls its
// methods in this order.
type job interface {
	// refs are fetched with the default branch.
	refs(request trigger.Trigger) []string
	// pushes says whether the agent's files are the result.
	pushes() bool
	// read asks GitHub what the request is about, while the sender is checked.
	read(ctx context.Context, r *run) error
	// onFork says whether the result can only be offered, which takes no push access.
	onFork() bool
	// admit returns a trigger.Ignored if there is no call for a run.
	admit(ctx context.Context, r *run) error
	// plan fills in r.task, of which Trusted is set, or returns settled.
	plan(ctx context.Context, r *run, heads map[string]string) error
	// resume brings back the objects that an r.task from the log names.
	resume(ctx context.Context, r *run) error
	// instructions is the system prompt, and finishTool the way to end the work.
	instructions(r *run) string
	finishTool(r *run) tool.Tool
	// brief is the first message.
	brief(ctx context.Context, r *run) (event.Message, error)
	// deliver publishes work that the model has finished.
	deliver(ctx context.Context, r *run, done *result) (Outcome, error)
}

func jobFor(request trigger.Trigger) job {
	switch {
	case request.Kind == trigger.Review:
		return &reviewJob{}
	case request.Kind == trigger.Repair:
		return &repairJob{}
	case request.IsPullRequest:
		return &addressJob{}
	}
	return &issueJob{}
}

// settled is the error with which a plan ends a run that needs no model.
type settled Outcome

func (s settled) Error() string { return s.Reason }
