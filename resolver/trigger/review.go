package trigger

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// WholeReview is a submitted review with all its comments, as read from GitHub.
type WholeReview struct {
	Body string
	// RequestsChanges is set if it does, and the pull request is the bot's own.
	RequestsChanges bool
	Comments        []ReviewComment
}

// ReviewComment is one inline comment or reply of a review.
type ReviewComment struct {
	ID, ThreadID int64
	Body         string
}

// Scope is what a review asks for as a whole.
type Scope struct {
	// Threads are those in which the command was given, or nil for all threads.
	Threads     []int64
	Instruction string
	// Leads is true for exactly one of the review's triggers of a kind. Where
	// triggers are not merged by Key, as in an Action, only that one should run.
	Leads bool
}

// ScopeOf widens a trigger that has a ReviewID to all that its review asks for.
// But for Leads, every trigger with the same Key gives the same scope.
func (r Rules) ScopeOf(t Trigger, review WholeReview) Scope {
	r = r.withDefaults()
	if whole, err := r.requestIn(review.Body, review.RequestsChanges); err == nil && whole.Kind == t.Kind {
		return Scope{Instruction: whole.Instruction, Leads: t.CommentID == 0}
	}
	var scope Scope
	var instructions []string
	byID := func(a, b ReviewComment) int { return cmp.Compare(a.ID, b.ID) }
	for _, comment := range slices.SortedFunc(slices.Values(review.Comments), byID) {
		if asked, err := r.commandIn(comment.Body, true); err == nil && asked.Kind == t.Kind {
			scope.Leads = scope.Leads || scope.Threads == nil && comment.ID == t.CommentID
			scope.Threads = append(scope.Threads, comment.ThreadID)
			instructions = append(instructions, asked.Instruction)
		}
	}
	if scope.Threads == nil { // edited since, so only the event knows
		scope = Scope{Instruction: t.Instruction, Leads: true}
		if t.ThreadID != 0 {
			scope.Threads = []int64{t.ThreadID}
		}
		return scope
	}
	scope.Instruction = strings.Join(slices.DeleteFunc(instructions, func(s string) bool { return s == "" }), "\n\n")
	return scope
}

// requestIn reads the body of a review.
func (r Rules) requestIn(body string, requestsChanges bool) (Trigger, error) {
	t, err := r.commandIn(body, true)
	if errors.Is(err, NoCommand) && requestsChanges {
		return Trigger{Kind: Fix, Cause: ChangesRequested}, nil
	}
	return t, err
}
