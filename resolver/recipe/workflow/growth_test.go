package workflow_test

import (
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

func TestReadingAWorkflowCostsInProportionToItsSize(t *testing.T) {
	read := func(text string) {
		workflow.OnPullRequest(fstest.MapFS{workflow.Folder + "/ci.yml": {Data: []byte(text)}})
	}
	const start = "on: pull_request\njobs:\n  a:\n    steps:\n"
	property.Linear(t, read,
		property.Shape{start, "    - run: make\n", ""},
		property.Shape{start + "    - run: a", " ${{ github.sha }}", "\n"},
		property.Shape{start + "    - run: a", " ${{", "\n"},
		property.Shape{start + "    - run: a\n      if: a", " || a", "\n"},
		property.Shape{start + "    - run: a\n      if: ", "(", "a", ")", "\n"},
		property.Shape{start + "    - run: a\n    strategy: {matrix: {a: [", "1, ", "1], b: [", "2, ", "2]}}\n"},
	)
}
