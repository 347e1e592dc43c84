package skill_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

type files = map[string]string

func project(contents files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func load(t *testing.T, contents files) skill.Spec {
	t.Helper()
	spec, problems := skill.Load(project(contents))
	if err := spec.Validate(); err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
	return spec
}

func told(t *testing.T, spec skill.Spec, moment intercept.Moment) string {
	t.Helper()
	verdict, err := spec.Intercept(t.Context(), moment)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, context := range verdict.Context {
		names = append(names, strings.TrimPrefix(context.Topic, "skill:"))
	}
	return strings.Join(names, " ")
}

func TestInstructionsAreSaidOnce(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  []string
	}{
		"every kind": {files{
			"agents.md": "a", "CLAUDE.md": "b", ".openhands_instructions": "c", ".github/copilot-instructions.md": "d",
			".openhands/microagents/repo.md": "---\nname: repo\ntype: repo\n---\ne", ".openhands/microagents/README.md": "no",
		}, []string{"a", "b", "c", "d", "e"}},
		"a copy from Windows": {files{"AGENTS.md": "a\nb\n", "CLAUDE.md": "\ufeffa\r\nb\r\n"}, []string{"a\nb"}},
		"another title":       {files{"AGENTS.md": "# AGENTS\na", "CLAUDE.md": "# CLAUDE\na"}, []string{"# AGENTS\na"}},
		"a copy and more":     {files{"AGENTS.md": "a\nb", "CLAUDE.md": "a\nb\nabc"}, []string{"a\nb", "abc"}},
		"only an import":      {files{"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md\n"}, []string{"a"}},
		"imports in a circle": {files{"CLAUDE.md": "See @docs/a.md.", "docs/a.md": "a\n@../CLAUDE.md\n@b.md", "docs/b.md": "b"}, []string{"b", "a", "See @docs/a.md."}},
		"no imports":          {files{"CLAUDE.md": "@.env @../a.md `@a.md`\n~~~\n@a.md\n~~~", ".env": "no", "a.md": "no"}, []string{"@.env @../a.md `@a.md`\n~~~\n@a.md\n~~~"}},
	} {
		var texts []string
		spec := load(t, test.files)
		for _, each := range spec.Skills {
			if texts = append(texts, each.Text); !strings.Contains(spec.System(""), each.Text) {
				t.Errorf("%s: %q is not in the system prompt", name, each.Text)
			}
		}
		if diff := cmp.Diff(test.want, texts); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestABadFileIsNamedAndTheRestLoads(t *testing.T) {
	for content, want := range map[string]string{
		"---\ntriggers: [a\n---\nx":          "front matter is not valid",
		"---\nname: a\nx":                    "does not end",
		"---\npaths: ['[a']\n---\nx":         "not a pattern",
		"---\ntriggers: a\n---\n":            "needs both",
		"---\nname: ok\ntriggers: a\n---\nx": "also named",
		"a\x00b":                             "not text",
		strings.Repeat("long\n", 100_000):    "first 64000 bytes",
	} {
		spec, problems := skill.Load(project(files{".agents/skills/ok/SKILL.md": "Fine.", ".openhands/microagents/bad.md": content}))
		if said := fmt.Sprint(problems); len(problems) != 1 || !strings.Contains(said, "microagents/bad.md: ") || !strings.Contains(said, want) {
			t.Errorf("want %q, got %s", want, said)
		}
		if spec.Validate() != nil || spec.Skills[len(spec.Skills)-1].Text != "Fine." {
			t.Errorf("%s: the good skill is lost", want)
		}
	}
}

func TestLimitsNameWhatIsLeftOut(t *testing.T) {
	many := files{"AGENTS.md": strings.Repeat("a", 60_000), "CLAUDE.md": strings.Repeat("b", 60_000)}
	for i := range 600 {
		many[fmt.Sprintf(".agents/skills/%03d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("word ", 300) + "\n---\nx"
	}
	spec, problems := skill.Load(project(many))
	if said := fmt.Sprint(problems); len(problems) != 2 || !strings.Contains(said, "500/SKILL.md") || !strings.Contains(said, "CLAUDE.md") || len(spec.Skills) != 501 {
		t.Errorf("%d skills: %s", len(spec.Skills), said)
	}
	if size := len(spec.Tools(tool.Env{})[0].Definition().Description); size > 50_000 {
		t.Errorf("the catalogue has %d bytes", size)
	}
}

// watched records the folders that are listed.
type watched struct {
	fstest.MapFS
	listed *[]string
}

func (w watched) ReadDir(name string) ([]fs.DirEntry, error) {
	*w.listed = append(*w.listed, name)
	return w.MapFS.ReadDir(name)
}

func TestLoadDoesNotWalkTheTree(t *testing.T) {
	var listed []string
	spec, _ := skill.Load(watched{project(files{"src/AGENTS.md": "a", ".agents/skills/a/SKILL.md": "b", ".agents/skills/a/docs/c.md": "c"}), &listed})
	if slices.Contains(listed, "src") || slices.Contains(listed, ".agents/skills/a/docs") || len(spec.Skills) != 1 {
		t.Errorf("listed %v, and found %v", listed, spec.Skills)
	}
}

func TestKeywords(t *testing.T) {
	spec := load(t, files{
		".openhands/microagents/git.md": "---\ntriggers:\n- git\n- Pull Request\n- c++\n- 数据库\n- 404\n---\nx",
		".agents/skills/ship/SKILL.md":  "---\ndisable-model-invocation: true\n---\nx",
	})
	for message, want := range map[string]string{
		"Use GIT.": "git", "a pull request": "git", "digit, github": "", "digit git": "git", "in C++!": "git", "我的数据库坏了": "git",
		"a 404": "git", "ship it": "", "/ship it": "ship", "src/ship": "",
	} {
		if got := told(t, spec, intercept.Moment{Point: intercept.Message, Text: message}); got != want {
			t.Errorf("%q calls up %q", message, got)
		}
	}
	if spec.System("") != "" || spec.Tools(tool.Env{}) != nil {
		t.Error("a skill that waits for a word costs prompt")
	}
}

func TestPathsCallUpNestedInstructionsAndRules(t *testing.T) {
	contents := files{
		"AGENTS.md": "root", "api/AGENTS.md": "api\n@../AGENTS.md", "api/CLAUDE.md": "@AGENTS.md", "api/v 2/CLAUDE.md": "v2", "web/AGENTS.md": "web",
		".openhands/skills/sql.md": "---\npaths:\n  - **/*.{sql,ddl}\n  - db/\n---\nx",
	}
	env, spec := tooltest.Env(t, contents), load(t, contents)
	root := env.Workspace.Root()
	for want, actions := range map[string][]security.Action{
		"api/AGENTS.md": {
			{Reads: []string{"api/new/a.go"}}, {Writes: []string{root + "/api/a.go"}}, {Command: "go test ./api/..."},
			{Command: "ls", Dir: root + "/api"}, {Command: "echo >api/$NAME"}, {Command: "cat > api/a <<E\nweb/a\nE"},
		},
		"api/AGENTS.md api/v 2/CLAUDE.md": {{Command: `cd api && cat "v 2"/a`}},
		"sql":                             {{Reads: []string{"a.sql"}}, {Command: "wc db/a/b"}},
		"":                                {{Reads: []string{".", "../api/a", "/api/a", "apis/a", "a.sqlx"}}, {Command: "web 'open"}},
	} {
		for _, source := range []fs.FS{spec.Files, nil} {
			for _, action := range actions {
				spec := spec
				spec.Files = source
				if got := told(t, spec, intercept.Moment{Env: env, Point: intercept.AfterTool, Action: action}); got != want {
					t.Errorf("%+v calls up %q, not %q", action, got, want)
				}
			}
		}
	}
}

func TestFrontMatterThatIsNotQuiteYAMLLoads(t *testing.T) {
	want := skill.Skill{
		Name: "move", Text: "x", Keywords: []string{"/move"}, Folder: ".claude/skills/move",
		Description: "[beta] Use when: a move", Paths: []string{"*.go", "{a,b}/**"},
	}
	for _, front := range []string{
		"argument-hint: [from] [to]\ndescription: '[beta] Use when: a move'\npaths: ['*.go', '{a,b}/**']",
		"description: [beta] Use when: a move\npaths: *.go, {a,b}/**\nallowed-tools: Bash(git: *), @x",
		"# a comment\ndescription: [beta] Use\n  when: a move\npaths: [*.go, \"{a,b}/**\"]\nuser: a\nuser: b",
		"description: >\n  [beta] Use when: a move\npaths:\n- *.go # code\n# more\n- {a,b}/**",
	} {
		got := load(t, files{".claude/skills/move/SKILL.md": "---\n" + front + "\n---\nx"}).Skills
		if diff := cmp.Diff([]skill.Skill{want}, got); diff != "" {
			t.Errorf("%s: %s", front, diff)
		}
	}
}

func TestClaudesAndCopilotsRulesApplyWhereTheySay(t *testing.T) {
	spec := load(t, files{
		".claude/rules/style.md":                      "ALWAYS ONE",
		".claude/rules/README.md":                     "NEVER",
		".claude/rules/api/go.md":                     "---\npaths:\n  - \"api/**/*.go\"\n---\nLATER",
		".claude/skills/go/SKILL.md":                  "A skill with the same short name.",
		".github/skills/ship/SKILL.md":                "A skill of Copilot's.",
		".github/instructions/all.instructions.md":    "\ufeff---\r\napplyTo: '**'\r\n---\r\nALWAYS TWO",
		".github/instructions/web.instructions.md":    "---\napplyTo: **/*.{ts,tsx},docs/**\ndescription: Web\n---\nLATER",
		".github/instructions/deploy.instructions.md": "---\ndescription: How to deploy\n---\nLATER",
		".github/instructions/notes.md":               "NEVER",
	})
	env := tooltest.Env(t, nil)
	known := spec.System("") + spec.Tools(env)[0].Definition().Description
	for text, want := range map[string]bool{
		"ALWAYS ONE": true, "ALWAYS TWO": true, "deploy.instructions.md: How to deploy": true, "- ship: ": true,
		"LATER": false, "NEVER": false,
	} {
		if strings.Contains(known, text) != want {
			t.Errorf("%s: want %t in:\n%s", text, want, known)
		}
	}
	for name, want := range map[string]string{
		"api/v1/a.go": ".claude/rules/api/go.md", "a.go": "",
		"a.tsx": ".github/instructions/web.instructions.md", "docs/a": ".github/instructions/web.instructions.md",
	} {
		moment := intercept.Moment{Env: env, Point: intercept.AfterTool, Action: security.Action{Reads: []string{name}}}
		if got := told(t, spec, moment); got != want {
			t.Errorf("%s calls up %q", name, got)
		}
	}
}

func TestSkillFoldersLoadOnDemandFromTheirSource(t *testing.T) {
	spec := load(t, files{
		".claude/skills/pdf/SKILL.md":      "---\rname: pdf\rdescription:\u00a0Use when: a PDF is involved\nmetadata: {a: b}\n---\nBODY",
		".claude/skills/pdf/docs/forms.md": "TRUSTED", "secret.md": "no",
	})
	called := spec.Tools(tooltest.Env(t, files{".claude/skills/pdf/docs/forms.md": "PLANTED"}))[0]
	if listed := called.Definition().Description + spec.System(""); !strings.Contains(listed, "pdf: Use when: a PDF") || strings.Contains(listed, "BODY") {
		t.Error(listed)
	}
	tooltest.Succeeds(t, called, tooltest.Arguments{"name": "pdf"}, "BODY")
	tooltest.Succeeds(t, called, tooltest.Arguments{"name": "pdf", "file": "./docs/forms.md"}, "TRUSTED")
	tooltest.Fails(t, called, tooltest.Arguments{"name": "pdf", "file": "../../../secret.md"}, "not in the skill's folder")
	tooltest.Fails(t, called, tooltest.Arguments{"name": "doc"}, "no skill named")
}

func FuzzLoad(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\npaths: *.go, {a,b}\ntriggers:\n- *x\n- \n---\n@AGENTS.md @a/b.md\nx")
	f.Add("\xff\xfe-\x00-\x00-\x00")
	f.Fuzz(func(t *testing.T, content string) {
		spec, _ := skill.Load(project(files{"AGENTS.md": content, ".agents/skills/a/SKILL.md": content, ".agents/skills/b.md": content}))
		if err := spec.Validate(); err != nil {
			t.Fatal(err)
		}
		told(t, spec, intercept.Moment{Point: intercept.Message, Text: content})
	})
}
