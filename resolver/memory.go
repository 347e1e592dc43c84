package resolver

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const notedEntries = 14

// withoutStatus takes the bot's status comments out of an issue, and returns
// the markers, oldest first, of those that nobody else has edited.
func (r *run) withoutStatus(ctx context.Context, issue github.Issue) (github.Issue, []report.Marker, error) {
	identity, err := r.client.Identity(ctx)
	var markers []report.Marker
	issue.Comments = slices.DeleteFunc(slices.Clone(issue.Comments), func(comment github.Comment) bool {
		id, marker, ok := report.ReadMarker(comment.Body)
		if ok && id != r.ID && comment.OnlyBy(identity) {
			marker.ID = id
			markers = append(markers, marker)
		}
		return ok && identity.Is(comment.Author)
	})
	return issue, markers, err
}

// note tells a later run what this one did and learned. It costs no model call,
// so it can be written when the budget is gone or the model is down.
func (r *run) note(done *result) string {
	facts := struct {
		fixFinish
		Stopped string
		Proof   *report.Proof
		Steps   []report.Entry
	}{fixFinish: done.fixFinish, Proof: done.proof}
	if done.stop != nil {
		steps := slices.DeleteFunc(report.Summarize(r.Log.Since(0)).Timeline, func(entry report.Entry) bool {
			return entry.Kind != report.Call && entry.Kind != report.Speech
		})
		if len(steps) == 0 {
			return r.marker.Note
		}
		facts.Stopped, facts.Steps = done.stop.Reason, steps[max(len(steps)-notedEntries, 0):]
	}
	return prompts.Render("task/note", facts)
}
