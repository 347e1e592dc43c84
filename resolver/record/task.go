package record

import (
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

// Task fixes, before the model says a word, where the work starts and where it
// may go. All ids are those of commits, except that Start may be a tree. A task
// is passed by value, and the one in the log never changes.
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
	// Unfinished takes the work that is cut short or failing. It is Target until
	// a pull request is open, and has no name if nothing may be pushed.
	Unfinished Branch `json:"aside"`
	// Signed says that the base demands signed commits.
	Signed bool `json:"signed,omitempty"`
	// Protected holds patterns that the settings allow and the token could not push.
	Protected []string `json:"protected,omitempty"`

	// Base is the branch that the pull request is for.
	Base string `json:"base"`
	// Pull is the open pull request, if there is one.
	Pull int `json:"pull,omitempty"`
	// Previous is the last pull request for the issue that was closed or merged.
	Previous int `json:"previous,omitempty"`

	// MergeBase is where the diff of a pull request begins.
	MergeBase string `json:"merge_base,omitempty"`
	// Updating is set if the work is to merge the base, Merged[0], into Parent.
	Updating bool `json:"updating,omitempty"`
	// Threads are those to answer, and Read how much of the other feedback is acted on.
	Threads []threads.Ask `json:"threads,omitempty"`
	Read    LastRead      `json:"heard,omitzero"`
}

// Topic implements Fact.
func (Task) Topic() string { return "task" }

// Branch is a branch as the run found it.
type Branch struct {
	Name string `json:"name,omitempty"`
	// Head is empty if the branch did not exist.
	Head  string       `json:"head,omitempty"`
	Rules github.Rules `json:"rules,omitempty"`
}

// HasPull reports whether a pull request is open.
func (t Task) HasPull() bool { return t.Pull != 0 }

// Parents are those of the commit that the work becomes.
func (t Task) Parents() []string { return slices.Concat([]string{t.Parent}, t.Merged) }

// Commits lists every commit that the task names.
func (t Task) Commits() []string {
	named := []string{t.Trusted, t.Frozen, t.MergeBase, t.Before, t.Target.Head, t.Unfinished.Head}
	commits := slices.Concat(named, t.Parents())
	slices.Sort(commits)
	return slices.DeleteFunc(slices.Compact(commits), func(id string) bool { return id == "" })
}
