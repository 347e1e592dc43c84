package recipe_test

import (
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

func TestWhatAFailingRunnerWouldKeepFromRunning(t *testing.T) {
	tree := fstest.MapFS{
		"Makefile":         {Data: []byte("test: unit lint\nunit: build\n\tprove t\nbuild:\n\tcc a.c\nlint:\n\tshellcheck a.sh\ntest-all:\n\tprove t\n\tbats more\n")},
		"test.sh":          {Data: []byte("set -e\nmvn test\nbats cli\n")},
		"ci/test.sh":       {Data: []byte("set -e\nshellcheck a.sh\nmvn test\necho done\n")},
		"web/package.json": {Data: []byte(`{"scripts": {"test": "tape a.js && tape b.js", "unit": "tape a.js"}}`)},
	}
	for command, want := range map[string]bool{
		"mvn test": false, "cd a && mvn test": false, "mvn test && other": true,
		"make unit": false, "make test": true, "make test-all": true,
		"./test.sh": true, "bash test.sh": true, "bash ci/test.sh": false,
		"cd web && npm test": true, "cd web && npm run unit": false,
	} {
		if got := recipe.GoesOnAfter(tree, command); got != want {
			t.Errorf("%s: %t", command, got)
		}
	}
}
