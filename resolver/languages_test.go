//go:build integration

package resolver_test

import (
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Each language has add with the operator OP, and a test that add(2, B) is SUM.
var languages = map[string]struct {
	manifest           fakegithub.Files
	source, sourceText string
	test, testText     string
	command            string
}{
	"Go": {
		fakegithub.Files{"go.mod": "module calc\n\ngo 1.23\n"},
		"add.go", "package calc\n\nfunc add(a, b int) int { return a OP b }\n",
		"NAME_test.go", "package calc\n\nimport \"testing\"\n\nfunc Test_NAME(t *testing.T) {\n\tif add(2, B) != SUM {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n",
		"go test ./...",
	},
	"Python": {
		fakegithub.Files{"requirements.txt": "pytest==9.2.0\n"},
		"calc.py", "def add(a, b):\n    return a OP b\n",
		"test_NAME.py", "from calc import add\n\ndef test_NAME():\n    assert add(2, B) == SUM\n",
		"pytest",
	},
	"Node": {
		fakegithub.Files{"package.json": `{"name": "calc", "scripts": {"test": "node --test"}}`},
		"add.js", "module.exports = (a, b) => a OP b\n",
		"NAME.test.js", "const assert = require('node:assert')\nrequire('node:test').test('NAME', () => {\n  assert.equal(require('./add')(2, B), SUM)\n})\n",
		"npm test",
	},
}

func TestOnlyARightFixWithARealTestIsProven(t *testing.T) {
	t.Parallel()
	for language, l := range languages {
		source := func(operator string) string { return strings.Replace(l.sourceText, "OP", operator, 1) }
		test := func(name, b, sum string) (path, content string) {
			fill := strings.NewReplacer("NAME", name, "B", b, "SUM", sum).Replace
			return fill(l.test), fill(l.testText)
		}
		sumPath, sumTest := test("sum", "3", "5")
		for name, attempt := range map[string]struct {
			existing fakegithub.Files
			operator string
			step     llmtest.Step
			want     proof.Verdict
		}{
			"a right fix":              {nil, "+", story.Write(sumPath, sumTest), proof.Proven},
			"a wrong fix":              {nil, "*", story.Write(sumPath, sumTest), proof.Failing},
			"a vacuous test":           {nil, "+", story.Write(test("vacuous", "0", "2")), proof.Checked},
			"the failing test deleted": {fakegithub.Files{sumPath: sumTest}, "-  0 *", story.Bash("rm " + sumPath), proof.Checked},
		} {
			t.Run(language+"/"+name, func(t *testing.T) {
				t.Parallel()
				zeroPath, zeroTest := test("zero", "0", "2")
				files := fakegithub.Files{l.source: source("-"), zeroPath: zeroTest}
				maps.Copy(files, l.manifest)
				maps.Copy(files, attempt.existing)
				s := story.In(t, fakegithub.RepoSpec{Name: "acme/calc", Files: files})
				// One case in each language starts as cold as a user's run does.
				if cache, _ := exec.Command("go", "env", "GOCACHE").Output(); language == "Go" && attempt.want != proof.Proven {
					s.Set("sandbox", "none")
					s.Set("env", "GOCACHE="+string(cache))
				}
				model := llmtest.New(story.Write(l.source, source(attempt.operator)), attempt.step).
					ThenAlways(llmtest.Call("finish", map[string]string{"summary": "Fixed.", "test_command": l.command}))
				run := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened)
				pull := s.Repo.Pulls()[0]
				warns := attempt.existing != nil || attempt.want == proof.Failing
				if run.Proof != attempt.want || pull.Draft == (attempt.want == proof.Proven) || strings.Contains(pull.Body, "> [!WARNING]") != warns {
					t.Errorf("%s, draft %t:\n%s\n%s", run.Proof, pull.Draft, pull.Body, run.Summary(s.Issue))
				}
			})
		}
	}
}
