package story

import (
	"maps"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// The two versions of add.sh.
const (
	Buggy = "echo $(($1 - $2))\n"
	Fixed = "echo $(($1 + $2))\n"
)

const check = `echo 1..1
test "$(sh add.sh 2 0)" = 2 || { echo not ok 1 - zero; exit 1; }
echo ok 1 - zero
`

// Files returns a repository whose check takes milliseconds, with more files
// laid over it. The check passes with the bug too, so a fix alone is "checked".
func Files(more ...fakegithub.Files) fakegithub.Files {
	files := fakegithub.Files{
		"add.sh":               Buggy,
		"check.sh":             check,
		".github/resolver.yml": "check: sh check.sh\n",
	}
	for _, layer := range more {
		maps.Copy(files, layer)
	}
	return files
}

// Bash is a step that runs a command.
func Bash(command string) llmtest.Step {
	return llmtest.Call("bash", map[string]any{"command": command})
}

// Write is a step that writes a file.
func Write(path, content string) llmtest.Step {
	return llmtest.Call("write", map[string]any{"path": path, "content": content})
}

// Finish is a step that finishes with a summary and nothing else.
func Finish(summary string) llmtest.Step {
	return llmtest.Call("finish", map[string]any{"summary": summary})
}

// Fix returns the steps that fix add.sh.
func Fix() []llmtest.Step { return []llmtest.Step{Write("add.sh", Fixed), Finish("It adds now.")} }
