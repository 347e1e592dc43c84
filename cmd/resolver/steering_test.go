package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestOnlyAWritersUneditedRequestSteersTheActionAndIsCarriedOutOnce(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.Grant(fakegithub.Write, "leaver")
	var steers, edited *fakegithub.Comment
	commentMeanwhile := func(request llm.Request) (llm.Response, error) {
		s.Repo.Grant(fakegithub.Read, "leaver") // who started the run
		s.Issue.Comment("leaver", "/resolver mind the skunk")
		s.Issue.Comment("stranger", "/resolver mind the skunk")
		for _, other := range []string{"/resolver", "/resolver plan the skunk", "> /resolver skunk"} {
			s.Say(other)
		}
		edited = s.Issue.Comment(story.Maintainer, "/resolver mind the zebra")
		edited.Edit(story.Maintainer, "/resolver mind the zebras")
		steers = s.Issue.Comment(story.Maintainer, "/resolver add a README <!-- skunk -->")
		s.Say("/resolver stop, skunk")
		s.Say("/resolver start again with the skunk")
		awaitTaken(s.Issue, steers)
		return story.Write("add.sh", story.Fixed)(request)
	}
	env, model := hosted(t, llm.Chat, commentMeanwhile, story.Write("README", "Adds.\n"), story.Finish("Done."))
	act := func(e *fakegithub.Event) { program(t, "action", e.ActionEnv(s.Repo.ActionsToken()), env).exits(0) }
	act(s.Issue.AddLabel("leaver", "fix-me"))

	next := model.Requests()[1].Messages
	story.Holds(t, next[len(next)-1].Text, "The maintainer maintainer has just commented", "/resolver add a README")
	story.Lacks(t, story.Run{Model: model}.Seen(), "skunk", "zebra")
	story.Holds(t, s.Issue.Comments()[0].Body, "**Opened #2.**", "The model read [maintainer's comment]("+steers.URL+")")

	comments := len(s.Issue.Comments())
	act(steers.Event)
	if len(model.Requests()) != 3 || len(s.Issue.Comments()) != comments {
		t.Error("the comment was carried out again")
	}
	model.ThenAlways(story.Finish("Minded."))
	act(edited.Event)
	story.Holds(t, story.Run{Model: model}.Seen(), "adds: mind the zebra")
}

func TestACommentSteersARunOnAPullRequest(t *testing.T) {
	throughBoth(t, nil, nil, func(t *testing.T, b bot) {
		b.Repo.Commit(story.Maintainer, "topic", "Document", fakegithub.Files{"README": "It adds.\n"})
		pull := b.Repo.OpenPull(fakegithub.PullSpec{Author: story.Maintainer, Head: "topic", Title: "Document"})
		var steers *fakegithub.Comment
		b.model.ThenAlways(func(request llm.Request) (llm.Response, error) {
			if steers != nil {
				return story.Finish("It adds now.")(request)
			}
			steers = pull.Comment(story.Maintainer, "/resolver mind the okapi")
			awaitTaken(pull.Issue, steers)
			return story.Write("add.sh", story.Fixed)(request)
		})
		b.want("updated", pull.Comment(story.Maintainer, "/resolver make it true").Event)
		story.Holds(t, b.seen(), "has just commented", "mind the okapi")
		story.Holds(t, pull.Comments()[1].Body, "The model read [maintainer's comment]("+steers.URL+")")
		b.want("ignored", steers.Event)
	})
}

// awaitTaken returns once a status comment shows that a comment steers its run.
func awaitTaken(on *fakegithub.Issue, steers *fakegithub.Comment) {
	shows := func(c *fakegithub.Comment) bool {
		return strings.Contains(c.Body, "Took [maintainer's comment]("+steers.URL+")")
	}
	deadline := time.Now().Add(time.Minute)
	for !slices.ContainsFunc(on.Comments(), shows) && time.Now().Before(deadline) {
		time.Sleep(50 * time.Millisecond)
	}
}
