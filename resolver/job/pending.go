package job

import (
	"slices"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// pendingPlan returns the last plan, unless a run has delivered a fix since. In the
// comments a note takes its place, which shows what was said after it. A plan counts
// as it reads now, since only writers can edit the bot's comments.
func pendingPlan(comments []github.Comment, self github.Identity, runID string) (string, []github.Comment) {
	for i, comment := range slices.Backward(comments) {
		marker, marked := record.ReadMarker(comment.Body)
		switch {
		case !marked || !self.Is(comment.Author) || marker.ID == runID:
		case deliveredFix(marker):
			return "", comments
		case marker.Outcome == record.Planned:
			note := github.Comment{ID: comment.ID}
			note.Author, note.CreatedAt, note.Body = comment.Author, comment.CreatedAt, prompts.Render("plan/posted", nil)
			return report.PlanIn(comment.Body), slices.Insert(slices.Clone(comments), i, note)
		}
	}
	return "", comments
}

func deliveredFix(marker record.Marker) bool {
	changed := slices.Contains([]record.Kind{record.Opened, record.Updated, record.Pushed}, marker.Outcome)
	return marker.Kind == trigger.Fix && marker.Delivered && changed
}
