package files_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

func patch(body string) args { return args{"input": "*** Begin Patch\n" + body + "\n*** End Patch\n"} }

func TestHunks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, hunks, after string }{
		"anchor":              {"def a():\n  x\ndef b():\n  x\n", "@@ def b\n-  x\n+  y", "def a():\n  x\ndef b():\n  y\n"},
		"two in order":        {"x\nx\n", "@@\n-x\n+a\n@@\n-x\n+b", "a\nb\n"},
		"end of file":         {"x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"},
		"loose context stays": {"\ta  \n\nb\n", "  a\n\n-b\n+c\n", "\ta  \n\nc\n"},
		"append":              {"a", "+b", "a\nb"},
		"unified numbers":     {"a\nb\n", "@@ -2,1 +2,1 @@\n-b\n+c", "a\nc\n"},
		"BOM, CRLF, Latin-1":  {"\uFEFFa\r\ncaf\xe9\r\nb", "-a\n+A\n caf\uFFFD\n-b\n+B", "\uFEFFA\r\ncaf\xe9\r\nB"},
	} {
		t.Run(name, func(t *testing.T) {
			env := tooltest.Env(t, map[string]string{"f": c.before})
			tooltest.Succeeds(t, files.ApplyPatch(env), patch("*** Update File: f\n"+c.hunks), "Changed f.")
			expectFile(t, env, "f", c.after)
		})
	}
}

const manyFiles = "*** Add File: new\n+n\n*** Delete File: gone\n*** Update File: tool\n*** Move to: moved\n-t\n+T\n"

func listing(t *testing.T, root string) string {
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Mode().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(root, entry.Name()))
			names = append(names, entry.Name()+info.Mode().String()[3:4]+strings.TrimSpace(string(content)))
		}
	}
	return strings.Join(names, " ")
}

func TestAPatchAppliesWhollyOrNotAtAll(t *testing.T) {
	t.Parallel()
	const before, after = "gone-g toolxt", "movedxT new-n"
	for _, c := range []struct{ more, feedback, want string }{
		{"", "Changed new, gone, tool, moved.", after},
		{"*** Add File: gone\n*** Update File: gone\n+again", "Changed", "gone-again " + after},
		{"*** Update File: moved\n-absent", "nothing was changed: moved: hunk 1: its lines are not in the file", before},
		{"*** Add File: moved\n+x", "exists; update it", before},
		{"*** Delete File: tool", "file does not exist", before},
		// This fails only once the steps before it are on the disk.
		{"*** Add File: new/below\n+x", "nothing was changed", before},
	} {
		env := tooltest.Env(t, map[string]string{"gone": "g\n", "tool": "t\n"})
		root := env.Workspace.Root()
		if err := os.Chmod(filepath.Join(root, "tool"), 0o755); err != nil {
			t.Fatal(err)
		}
		got := tooltest.Call(t, files.ApplyPatch(env), patch(manyFiles+c.more))
		if !strings.Contains(got.Text, c.feedback) || got.IsError != (c.want == before) || listing(t, root) != c.want {
			t.Errorf("%q: got %q and the files %q", c.more, got.Text, listing(t, root))
		}
	}
}

func TestAPatchDeclaresWhatItWrites(t *testing.T) {
	t.Parallel()
	got := tooltest.Bind(t, files.ApplyPatch(tooltest.Env(t, nil)), patch(manyFiles)).Action.Writes
	if !slices.Equal(got, []string{"new", "gone", "tool", "moved"}) {
		t.Errorf("got %v", got)
	}
}
