package delegate_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/delegate"
)

func TestLoad(t *testing.T) {
	agents, problems := delegate.Load(fstest.MapFS{
		".agents/agents/tester.md":    {Data: []byte("---\ndescription: Tests.\ntools:\n  - terminal\n  - file_editor\nmodel: inherit\nmax_iteration_per_run: 9\n---\nTest.")},
		".agents/agents/README.md":    {Data: []byte("About these.")},
		".openhands/agents/broken.md": {Data: []byte("No front matter.")},
		".claude/agents/again.md":     {Data: []byte("---\nname: Tester\ndescription: Again.\n---\n")},
		".claude/agents/review.md": {Data: []byte("\ufeff---\r\nname: reviewer\r\ndescription: Use it: after a change\r\n" +
			"tools: Read, Bash, mcp__docs__search\r\ndisallowedTools: Bash\r\nmodel: haiku\r\n---\r\nReview.\r\n")},
	})
	want := []delegate.Agent{
		{Name: "tester", Description: "Tests.", Instructions: "Test.", Tools: []string{"bash", "read", "edit", "write"}, MaxIterations: 9},
		{Name: "reviewer", Description: "Use it: after a change", Instructions: "Review.", Tools: []string{"read", "docs_search"}, Cheap: true},
	}
	if diff := cmp.Diff(want, agents); diff != "" {
		t.Error(diff)
	}
	if said := fmt.Sprint(problems); len(problems) != 2 || !strings.Contains(said, "broken.md: it is left out") || !strings.Contains(said, "again.md: it is left out: two") {
		t.Error(said)
	}
}

func TestADisallowedToolIsNeverGiven(t *testing.T) {
	for front, want := range map[string][]string{
		"disallowedTools: Grep":                          {"read", "glob"},
		"tools: Read, Bash\ndisallowedTools: Bash(rm *)": {"read"},
	} {
		agents, problems := delegate.Load(fstest.MapFS{".claude/agents/a.md": {Data: []byte("---\ndescription: A.\n" + front + "\n---\n")}})
		if len(agents) != 1 || !cmp.Equal(want, agents[0].Tools) {
			t.Errorf("%q: got %+v, %v", front, agents, problems)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte("---\ndescription: a: b\ntools: *\nmaxTurns: -1\n---\nx"))
	f.Fuzz(func(t *testing.T, content []byte) {
		agents, _ := delegate.Load(fstest.MapFS{".agents/agents/a.md": {Data: content}, ".agents/agents/b.md": {Data: content}})
		if err := delegate.Validate(agents); err != nil {
			t.Fatal(err)
		}
	})
}
