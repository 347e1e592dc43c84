// Package threads decides which review threads of a pull request await an
// answer, and whether a model's answers will do.
package threads

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// Participants says whose words are requests.
type Participants struct {
	Self github.Identity
	// Writers holds the logins of the people with write access.
	Writers map[string]bool
	// Bots are the review bots, with or without "[bot]".
	Bots []string
}

// Own reports whether the bot wrote a post. With a personal token it shares its
// login with a person, so the marker counts too.
func (p Participants) Own(post github.Post) bool {
	return p.Self.Is(post.Author) && markdown.HasMarker(post.Body, markdown.MarkerPrefix)
}

// Counts reports whether a post is by a maintainer or by one of the review bots.
func (p Participants) Counts(post github.Post) bool {
	return p.person(post) || post.Author.Bot && slices.ContainsFunc(p.Bots, func(name string) bool {
		return strings.EqualFold(strings.TrimSuffix(name, "[bot]")+"[bot]", post.Author.Login)
	})
}

func (p Participants) person(post github.Post) bool {
	return p.Writers[post.Author.Login] && !p.Own(post)
}

// Label names a post's author, and tells the model how much weight the post has.
func (p Participants) Label(post github.Post) string {
	switch {
	case p.Own(post):
		return "you"
	case !p.Counts(post):
		return post.Author.Login + " (no write access)"
	}
	return post.Author.Login
}

// AsOf returns the threads as they stood when a run was asked for, with what
// maintainers, review bots and the bot itself have added since. leftOut names the rest.
func (p Participants) AsOf(all []github.Thread, at time.Time) (approved []github.Thread, leftOut []string) {
	for _, thread := range all {
		trusted := map[string]bool{}
		for _, comment := range thread.Comments {
			trusted[comment.Author.Login] = p.Counts(comment.Post) || p.Self.Is(comment.Author)
		}
		var notes []string
		thread.Comments, notes = github.CommentsAsOf(thread.Comments, at, trusted)
		if !thread.Resolved {
			leftOut = append(leftOut, notes...)
		}
		if len(thread.Comments) > 0 {
			approved = append(approved, thread)
		}
	}
	slices.Sort(leftOut)
	return approved, slices.Compact(leftOut)
}

// Ask is a thread that awaits an answer.
type Ask struct {
	Thread int64  `json:"thread"`
	NodeID string `json:"node_id"`
	// Comment is the last one that the answer covers.
	Comment int64 `json:"comment"`
	// Optional is set for a finding of the bot's own, which gets an answer only if the model acts on it.
	Optional bool `json:"optional,omitempty"`
}

// Required returns the asks that people are waiting for.
func Required(asks []Ask) []Ask {
	return slices.DeleteFunc(slices.Clone(asks), func(ask Ask) bool { return ask.Optional })
}

// Offer returns the optional ask for a thread that the bot began.
func (p Participants) Offer(finding github.Thread) Ask {
	ask := Ask{Thread: finding.ID, NodeID: finding.NodeID, Optional: true}
	for _, comment := range finding.Comments {
		if p.Own(comment.Post) {
			ask.Comment = comment.ID
		}
	}
	return ask
}

const replyMarker = markdown.MarkerPrefix + " reply-to=%d -->"

// Marker ends the reply, which is how a later run knows what has been answered.
func (a Ask) Marker() string { return fmt.Sprintf(replyMarker, a.Comment) }

// Open lists the threads that await an answer. If only is not nil, it names the
// threads in which a command was given, and no others count.
//
// Once the bot has answered, only a person's newer reply opens a thread again.
// It does so even if the thread is resolved, since a reply does not undo that.
func (p Participants) Open(all []github.Thread, only []int64) []Ask {
	var asks []Ask
	for _, thread := range all {
		commanded, answered := slices.Contains(only, thread.ID), p.answered(thread)
		if !commanded && (only != nil || thread.Resolved && answered == 0) {
			continue
		}
		for _, comment := range slices.Backward(thread.Comments) {
			if comment.ID > answered && p.person(comment.Post) || answered == 0 && p.Counts(comment.Post) {
				asks = append(asks, Ask{Thread: thread.ID, NodeID: thread.NodeID, Comment: comment.ID})
				break
			}
		}
	}
	return asks
}

// answered returns the last comment that the bot has replied to, or 0.
func (p Participants) answered(thread github.Thread) (last int64) {
	for _, comment := range thread.Comments {
		var id int64
		_, err := fmt.Sscanf(text.LastLine(comment.Body), replyMarker, &id)
		if err == nil && p.Self.Is(comment.Author) {
			last = max(last, id)
		}
	}
	return last
}
