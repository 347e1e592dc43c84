package doctor

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/resolver/config"
)

func TestACheckThatOnlyAWorkflowHasIsFound(t *testing.T) {
	const workflow = `{on: pull_request, jobs: {test: {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v5}, {run: rspec}]}}}`
	files := fstest.MapFS{".github/workflows/ci.yml": {Data: []byte(workflow)}}
	if found := Project(files, config.Merge()).find(t.Context()); found.Status != OK || !strings.Contains(found.Detail, "rspec") {
		t.Error(found)
	}
}
