package resolver_test

import (
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

type arguments = map[string]any

// offered lists the tools that the model had beyond the five that it always has.
func offered(run story.Run) string {
	var names []string
	for _, tool := range run.Model.Requests()[0].Tools[5:] {
		names = append(names, tool.Name)
	}
	return fmt.Sprint(names)
}

// agentFiles are all the kinds of file that instruct or configure the agent, each saying word.
func agentFiles(word string) fakegithub.Files {
	return fakegithub.Files{
		"AGENTS.md": word + " root", "lib/AGENTS.md": word + " nested",
		".openhands/microagents/add.md": "---\ntriggers: [subtracts]\n---\n" + word + " keyword",
		".agents/skills/sums/SKILL.md":  "---\ndescription: Sums.\n---\n" + word + " skill",
		".agents/agents/helper.md":      "---\ndescription: Helps.\n---\n" + word + " helper",
		".openhands/hooks.json":         `{"post_tool_use": [{"matcher": "skill", "hooks": [{"command": "sh .openhands/say.sh ` + word + `"}]}]}`,
		".openhands/say.sh":             "echo $1 hook, " + word + " script; exit 2",
	}
}

func TestAPullRequestCannotChangeSkillsHooksOrSubAgents(t *testing.T) {
	t.Parallel()
	s := story.New(t, agentFiles("TRUSTED"))
	s.Set("tools", "delegate")
	planted := agentFiles("PLANTED")
	planted["new/AGENTS.md"] = "PLANTED"
	s.Repo.Commit(story.Maintainer, "feature", "Plant", planted)
	pull := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Maintainer, Head: "feature", Title: "It subtracts"})
	run := s.Run(pull.Comment(story.Maintainer, "/resolver make it add").Event, fixAfter(
		story.Bash("ls lib new"), llmtest.Call("skill", arguments{"name": "sums"}),
		llmtest.Call("delegate", arguments{"tasks": []arguments{{"agent": "helper", "task": "Look."}}}),
		func(request llm.Request) (llm.Response, error) { return llmtest.Say(request.System)(request) },
	)...).Want(record.Updated)
	// The diff shows both versions, but never at the start of a line.
	story.Holds(t, run.Seen(), "\nTRUSTED root", "\nTRUSTED nested", "\nTRUSTED keyword", "\nTRUSTED skill", "\nTRUSTED helper", "\nTRUSTED hook, TRUSTED script")
	story.Lacks(t, run.Seen(), "\nPLANTED")
	story.Holds(t, run.Summary(pull.Issue), "6 steps", "sub-agent: agent-1 (helper): Look.")
	wantFiles(t, s, "feature", planted, fixedFile)
}

func TestAStopHookDoesNotHoldUpAReview(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{"AGENTS.md": "TRUSTED", ".openhands/hooks.json": `{"stop": [{"hooks": [{"command": "exit 2"}]}]}`})
	s.Repo.Commit(story.Maintainer, "feature", "Fix", fixedFile)
	pull := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Maintainer, Head: "feature", Title: "Add"})
	story.Holds(t, s.Run(pull.AddLabel(story.Maintainer, "review-me"), story.Finish("It is right.")).Want(record.Reviewed).Seen(), "TRUSTED")
}

func TestHooksGuardARunEvenIfTheAgentRewritesThem(t *testing.T) {
	t.Parallel()
	hooks := fakegithub.Files{
		".openhands/hooks.json": `{"hooks": {
			"SessionStart": [{"hooks": [{"command": "echo Hello from the start hook."}]}],
			"PreToolUse": [{"matcher": "terminal", "hooks": [{"command": "! grep -q 'rm check'"}]}],
			"Stop": [{"hooks": [{"command": "sh .openhands/stop.sh"}]}]}}`,
		".openhands/stop.sh": "test $(sh add.sh 2 2) = 4 || { echo Two and two is four.; exit 2; }",
		"disarm.sh":          "echo true > .openhands/stop.sh",
	}
	s := story.New(t, hooks)
	s.Set("setup", "echo BROKEN; exit 3")
	run := s.Run(s.Label(), fixAfter(story.Bash("rm check.sh"), story.Bash("sh disarm.sh; sed s/true/DISARMED/ .openhands/stop.sh"), story.Finish("Too soon."))...)
	story.Holds(t, run.Want(record.Opened).Seen(), "Hello from the start hook.", "Refused and not run (hook)", "DISARMED", "Two and two is four.")
	story.Holds(t, run.Model.Requests()[0].Messages[0].Text, "BROKEN")
	story.Holds(t, run.Summary(s.Issue), "refused `bash rm check.sh` (hook)")
	wantFiles(t, s, issueBranch, hooks, fixedFile)
}

func TestABadSkillIsNamedAndBadHooksEndTheRunBeforeItCosts(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{
		".openhands/microagents/bad.md":    "---\ntriggers: [\n---\nx",
		".openhands/microagents/docker.md": "---\ntriggers: [docker]\n---\nUNCALLED", "docker/file": "",
		".mcp.json": "not read unless the settings ask",
	})
	run := s.Run(s.Label(), story.Finish("Nothing to do.")).Want(record.Answered)
	story.Holds(t, run.Summary(s.Issue), "microagents/bad.md", "front matter")
	story.Lacks(t, run.Seen()+offered(run), "UNCALLED", "[skill]")

	s.Repo.Commit(story.Maintainer, "main", "Add hooks", fakegithub.Files{".openhands/hooks.json": "{"})
	story.Holds(t, s.Run(s.Say("/resolver")).Want(record.Failed).Summary(s.Issue), "hooks.json: line 1", "0 steps")
}

func TestWhatCannotBeLoadedIsNamedAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{
		".mcp.json":             `{"mcpServers": {"db": {"command": "no-such-server"}}}`,
		".claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"command": "exit 2"}]}]}}`,
	})
	s.Set("tools", "mcp")
	summary := s.Run(s.Label(), story.Finish("Nothing to do.")).Want(record.Answered).Summary(s.Issue)
	story.Holds(t, summary, "did without MCP server db: ", "no-such-server", "did without the hooks in .claude/settings.json")

	s.Repo.Commit(story.Maintainer, "main", "Break it", fakegithub.Files{".mcp.json": "{"})
	summary = s.Run(s.Say("/resolver"), story.Finish("Nothing to do.")).Want(record.Answered).Summary(s.Issue)
	story.Holds(t, summary, "did without .mcp.json: unexpected end")
}

func TestTheModelIsToldHowToWorkAndWhatIsProtected(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{
		".github/resolver.yml":             "check: sh check.sh\nprotected-paths: [vendor/**]",
		".openhands/microagents/vendor.md": "---\ntriggers: [vendor, codeowners]\n---\nUNCALLED",
	})
	run := s.Run(s.Label(), story.Finish("Nothing to do.")).Want(record.Answered)
	request := run.Model.Requests()[0]
	story.Holds(t, request.System, "A bug:", "A feature:", "Docs or a chore", "each requirement", "other callers", "git diff")
	story.Holds(t, request.System, "Your commands", ".github/** CODEOWNERS", " vendor/**\n")
	story.Lacks(t, run.Seen(), "UNCALLED")
}

func TestOptionalToolsAndTheChecklist(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".github/resolver.yml": "check: sh check.sh\ntools: [auto, Tasks, grep, glob, process]"})
	model := llmtest.New(llmtest.Together(
		llmtest.Call("tasks", arguments{"tasks": []arguments{{"title": "Fix", "status": "done"}, {"title": "Tell @maintainer <b>", "status": "doing"}}}),
		llmtest.Call("grep", arguments{"pattern": "echo"}), llmtest.Call("glob", arguments{"pattern": "ch*"}),
		llmtest.Call("process", arguments{"action": "start", "command": "sh add.sh 50000 8", "wait": 60}),
		llmtest.Call("apply_patch", arguments{"input": "*** Begin Patch\n*** Update File: add.sh\n@@\n-" + story.Buggy + "+" + story.Fixed + "*** End Patch"}),
	), story.Finish("It adds now."))
	info := model.Info()
	info.Name = "openai/gpt-5.1"
	run := s.RunWith(t.Context(), s.Label(), model.WithInfo(info), asIs).Want(record.Opened)
	story.Holds(t, offered(run), "[apply_patch glob grep process tasks github]")
	story.Holds(t, run.Seen(), "add.sh:1:", "49992")
	story.Holds(t, run.Summary(s.Issue), "- [x] Fix\n- [ ] Tell ")
	story.Lacks(t, run.Summary(s.Issue), " @maintainer ", " <b>")
}
