package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestRunHasTheFoldersSkillsHooksAndSubAgents(t *testing.T) {
	t.Parallel()
	env, model := hosted(t, llm.Messages,
		llmtest.Call("delegate", `{"tasks": [{"task": "Look."}]}`), llmtest.Call("grep", `{"pattern": "x", "path": "lib"}`), llmtest.Say("Seen."),
		llmtest.Say("Too soon."), llmtest.Say("Checked."))
	env["LLM_SUMMARY_MODEL"] = env["LLM_MODEL"]
	run := program(t, "run|Study lib.|--tools|delegate", env)
	if err := os.CopyFS(run.Dir, fstest.MapFS{
		"lib/AGENTS.md":         {Data: []byte("NESTED")},
		".agents/skills/bad.md": {Data: []byte("---\nname: a")},
		".openhands/hooks.json": {Data: []byte(`{"stop": [{"hooks": [{"command": "grep -q Checked"}]}]}`)},
	}); err != nil {
		t.Fatal(err)
	}
	story.Holds(t, run.exits(0).stdout.String(), "Checked.")
	story.Holds(t, run.stderr.String(), "bad.md: it is left out", "agent-1 (explorer): Look.", "5 steps")
	story.Holds(t, model.Requests()[2].Messages[2].Text, "NESTED")
	story.Holds(t, program(t, "run|Go.|--tools|brwoser", env).exits(2).stderr.String(), `--tools: "brwoser" is not one of`)
}

func TestUnderNohupAHangUpEndsNothing(t *testing.T) {
	t.Parallel()
	started := make(chan *process, 1)
	env, _ := hosted(t, llm.Messages, func(request llm.Request) (llm.Response, error) {
		if err := (<-started).Process.Signal(syscall.SIGHUP); err != nil {
			t.Error(err)
		}
		return story.Bash("true")(request)
	}, llmtest.Say("Done."))
	run := program(t, "run|Go.", env)
	run.Path, run.Args = exec.Command("nohup").Path, append([]string{"nohup"}, run.Args...)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	started <- run
	run.exits(0)
}

func TestPolicyCheckReadsAScriptAsNotepadSavesIt(t *testing.T) {
	t.Parallel()
	check := program(t, "policy|check")
	check.Stdin = strings.NewReader("\ufeffgit push\r\n")
	story.Holds(t, check.exits(0).stdout.String(), "refused")
}

func TestAKeyFileIsKeptSecretHoweverItsPathWasPasted(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/app.pem"
	if err := os.WriteFile(path, []byte("the key"), 0o600); err != nil {
		t.Fatal(err)
	}
	get := func(name string) string { return map[string]string{"GITHUB_APP_PRIVATE_KEY": path + "\n"}[name] }
	story.Holds(t, strings.Join(append(credentials(get), credentialFiles(get)...), " "), "the key", path)
}

// withUnfinishedWork returns a repository with an edited, an untracked and an ignored file.
func withUnfinishedWork(t *testing.T) string {
	root := newRepository(t, map[string]string{"edited": "first\n", ".gitignore": "ignored\n.env\n"})
	shell(t, root, "", "git commit -qm first; echo mine | tee edited untracked ignored; echo KEY=made-up-4471 >.env")
	return root
}

func TestRunSaysHowToGetBackWhatTheAgentDestroyed(t *testing.T) {
	t.Parallel()
	root := withUnfinishedWork(t)
	env, model := hosted(t, llm.Messages, story.Bash("cat .env; git reset --hard; git clean -fdx"), llmtest.Say("Clean."))
	env["HOME"] = t.TempDir()
	run := program(t, "run|Tidy up.", env).in(root).exits(0)
	story.Holds(t, run.stderr.String(), "--reveal PATH: .env", "replaced: edited", "deleted: ignored, untracked",
		"is kept in "+env["HOME"], "resolver undo ")
	story.Holds(t, model.Requests()[0].System, "cannot create or change them: .env.")
	story.Lacks(t, story.Run{Model: model}.Seen(), "made-up-4471")
	story.Holds(t, shell(t, root, "", "cat * .env"), "first\nKEY=made-up-4471")

	program(t, "undo|last", env).exits(0)
	story.Holds(t, shell(t, root, "", "cat edited untracked ignored"), "mine\nmine\nmine")
	story.Holds(t, program(t, "undo|last", env).exits(0).stderr.String(), "no changes to take back")
}

func TestRunShowsASecretFileWhenAsked(t *testing.T) {
	t.Parallel()
	root := withUnfinishedWork(t)
	env, model := hosted(t, llm.Messages, story.Bash("cat .env"), llmtest.Say("Seen."))
	story.Holds(t, program(t, "run|Look.|--reveal|.evn", env).in(root).exits(2).stderr.String(), "--reveal", ".evn")
	program(t, "run|Look.|--reveal|.env", env).in(root).exits(0)
	story.Holds(t, story.Run{Model: model}.Seen(), "made-up-4471")
}

func TestARunThatIsEndedLosesNobodysWork(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]struct {
		status int
		edited string
	}{syscall.SIGINT: {1, "agent"}, syscall.SIGKILL: {-1, "mine"}} {
		root := withUnfinishedWork(t)
		started, ended := make(chan *process, 1), make(chan struct{})
		env, _ := hosted(t, llm.Messages, story.Bash("echo agent >edited; git commit -qam paid"),
			func(request llm.Request) (llm.Response, error) {
				if err := (<-started).Process.Signal(signal); err != nil {
					t.Error(err)
				}
				<-ended
				return llmtest.Say("Too late.")(request)
			})
		home := fakegithub.Env{"HOME": t.TempDir()}
		shell(t, root, "", "git config user.name A")
		run := program(t, "run|Go.", env, home).in(root)
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		started <- run
		func() {
			defer close(ended)
			story.Holds(t, run.exits(want.status).stderr.String(), "resolver run --resume ")
		}()
		story.Holds(t, shell(t, root, "", "cat edited"), want.edited)

		env, _ = hosted(t, llm.Messages, story.Bash("git log --format=%s >log"), llmtest.Say("Done."))
		program(t, "run|--resume|last", env, home).in(root).exits(0)
		story.Holds(t, shell(t, root, "", "cat edited log"), "agent\npaid\nfirst")
		program(t, "undo|last", home).exits(0)
		story.Holds(t, shell(t, root, "", "echo *; cat edited; git log --format=%s"), "ignored untracked\nmine\nfirst")
	}
}
