package resolver

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// briefing gathers what the first message of every job holds.
func (r *run) briefing(ctx context.Context) (briefing.Facts, []llm.Image, error) {
	earlier, err := r.git.Compare(ctx, r.task.Before, r.task.Start)
	if err != nil {
		return briefing.Facts{}, nil, err
	}
	facts := briefing.Facts{
		Repository: r.client.FullName(), Sender: r.Trigger.Sender, Instruction: r.Trigger.Instruction, Note: lastNote(r.markers),
		Commands: r.bench.Commands(), Secrets: r.secrets.Names(), EarlierFiles: briefing.Paths(earlier),
	}
	// A run that learns nothing passes the note on.
	r.marker.Note = facts.Note
	var linked []github.Issue
	var images []llm.Image
	if r.GitHub != nil {
		var fetching sync.WaitGroup
		fetching.Go(func() { linked = r.linkedIssues(ctx) })
		images = r.images(ctx, r.issue)
		fetching.Wait()
	}
	facts.SetIssues(r.issue, linked, r.contextTokens())
	r.noticeNotLoaded()
	return facts, images, r.describeSandbox()
}

// describeSandbox speaks apart from the request, whose words alone call up skills.
func (r *run) describeSandbox() error {
	const cause = intercept.CausePrefix + "sandbox"
	if r.sent(cause) > 0 {
		return nil
	}
	return r.Log.Append(event.Message{Cause: cause, Text: briefing.Sandbox(r.config, r.GitHub != nil)})
}

// noticeNotLoaded tells the maintainer what the conversation has done without so far.
func (r *run) noticeNotLoaded() {
	for _, e := range r.Log.Since(0) {
		if note, ok := e.Payload.(event.Note); ok && note.Topic == intercept.TopicLeftOut {
			r.notice("The run did without %s", plain(note.Text))
		}
	}
}

// linkedIssues and images name what they cannot fetch, and the run does without.
func (r *run) linkedIssues(ctx context.Context) []github.Issue {
	linked, err := r.client.LinkedIssues(ctx, r.issue, r.askedAt())
	if err != nil {
		r.notice("The linked issues could not be read: %s", plain(err.Error()))
	}
	for i, other := range linked {
		linked[i], _, _ = r.withoutStatus(ctx, other) // the identity is known by now
	}
	return linked
}

func (r *run) images(ctx context.Context, issue github.Issue, more ...github.Post) (images []llm.Image) {
	fetched, skipped := r.client.Images(ctx, issue, more...)
	for _, image := range fetched {
		images = append(images, llm.Image{MediaType: image.MediaType, Data: image.Data})
	}
	for _, why := range skipped {
		r.notice("An image was skipped: %s", plain(why))
	}
	return images
}

func lastNote(markers []report.Marker) string {
	for _, marker := range slices.Backward(markers) {
		if marker.Note != "" {
			return marker.Note
		}
	}
	return ""
}

// contextTokens is also a number of bytes that fills about a quarter of the model's context.
func (r *run) contextTokens() int { return r.Model.Info().ContextWindow }

// askedAt is the time up to which a stranger's text counts as approved.
func (r *run) askedAt() time.Time { return cmp.Or(r.Trigger.At, time.Now().Add(time.Hour)) }
