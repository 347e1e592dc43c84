package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// newRepository returns the real path of a repository that tracks these files.
func newRepository(t *testing.T, files map[string]string) string {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.CopyFS(root, tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	shell(t, root, "", "git init -q && git add .")
	return root
}

func (p *process) in(dir string) *process {
	p.Dir = dir
	return p
}

func TestRunInASubfolderKeepsToTheRepositorysRules(t *testing.T) {
	t.Parallel()
	root := newRepository(t, map[string]string{
		".github/resolver.yml":  "deny-commands: touch denied\nprotected-paths: [apps/web/db/**, /local.txt]\nstart: sh start.sh\ntools: delegate",
		"start.sh":              "echo started >apps/web/started",
		"AGENTS.md":             "FROM THE ROOT",
		"apps/AGENTS.md":        "ON THE WAY",
		"apps/web/CLAUDE.md":    "FROM HERE",
		"apps/other/AGENTS.md":  "FROM A SIBLING",
		"apps/web/ui/AGENTS.md": "FROM BELOW",
		".agents/skills/sql.md": "---\npaths: [apps/web/*.sql]\n---\nABOUT SQL",
		".agents/agents/any.md": "---\nname: any\ndescription: Writes.\ntools: [write]\n---\nWrite.",
		".openhands/hooks.json": `{"pre_tool_use": [{"hooks": [{"command": "sh .openhands/guard.sh"}]}]}`,
		".openhands/guard.sh":   `! grep -q "$PWD/apps/web/guarded" || exit 2`,
	})
	env, model := hosted(t, llm.Messages,
		llmtest.Together(story.Bash("touch denied"), story.Bash("mkdir db; touch db/1"), story.Write("db/2", "x"), story.Write("guarded", "x")),
		llmtest.Together(story.Write("local.txt", "x"), story.Bash("touch a.sql; ls ui")),
		llmtest.Call("delegate", `{"tasks": [{"agent": "any", "task": "Write."}]}`),
		llmtest.Together(story.Write("db/3", "x"), story.Write("lent", "x")), llmtest.Say("Written."),
		llmtest.Say("Done."))
	here := filepath.Join(root, "apps/web")
	run := program(t, "run|Go.", env).in(here).exits(0)

	if got := shell(t, here, "", "echo *"); got != "CLAUDE.md a.sql lent local.txt started ui" {
		t.Errorf("the folder holds %s\n%s", got, &run.stderr)
	}
	first := model.Requests()[0]
	for _, message := range first.Messages {
		first.System += message.Text
	}
	story.Holds(t, first.System, `Your folder is "apps/web"`, "FROM THE ROOT", "ON THE WAY", "FROM HERE")
	story.Lacks(t, first.System, "FROM A SIBLING", "FROM BELOW", "ABOUT SQL")
	story.Holds(t, story.Run{Model: model}.Seen(), "FROM BELOW", "ABOUT SQL")
}

func TestWhichFoldersHaveTheRepositorysSettings(t *testing.T) {
	t.Parallel()
	root := newRepository(t, map[string]string{".github/resolver.yml": "protected-paths: lib/db\ncheck: make all", "lib/a": ""})
	link := filepath.Join(t.TempDir(), "link")
	shell(t, root, "", "git init -q nested/lib && ln -s \"$PWD/lib\" "+link)
	for _, c := range []struct{ dir, home, command, want string }{
		{dir: root + "/lib", command: "touch db/a", want: "protected-path"},
		{dir: root + "/lib", command: "touch lib/db/a", want: "allowed"},
		{dir: link, command: "touch db/a", want: "refused"},
		{dir: root + "/nested/lib", command: "touch ../../lib/db/a", want: "outside-checkout"},
		{dir: root + "/lib", home: root, command: "touch db/a", want: "allowed"},
	} {
		env := fakegithub.Env{"PWD": c.dir, "HOME": c.home}
		story.Holds(t, program(t, "policy|check|"+c.command, env).in(c.dir).exits(0).stdout.String(), c.want)
	}
	story.Holds(t, program(t, "doctor").in(link).exits(1).findings(), "check is: make all")
}
