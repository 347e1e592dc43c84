package main

import (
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
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			if strings.Contains(s.Issue.Comments()[0].Body, "Took [maintainer's comment]("+steers.URL+")") {
				break
			}
		}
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
