package scaffold_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/resolver/scaffold"
)

func TestRunnerAdviceShowsPackagesServicesAndPorts(t *testing.T) {
	t.Parallel()
	advice := scaffold.RunnerAdvice(fstest.MapFS{".github/workflows/ci.yml": {Data: []byte(`
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    services:
      db: {image: "postgres:16", env: {POSTGRES_PASSWORD: "${{ secrets.DB }}"}, ports: ["5433:5432"]}
      cache: {image: redis, ports: [6379/tcp]}
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y libpq-dev "$EXTRA" gettext
      - run: go test ./...
`)}})
	for _, want := range []string{
		"install -y libpq-dev gettext\n", "    services:\n      cache:\n        image: redis\n", "- 6379:6379/tcp",
		"POSTGRES_PASSWORD: FILL_THIS_IN", "forward-ports: 6379,5433\n",
	} {
		if !strings.Contains(advice, want) {
			t.Errorf("the advice lacks %q:\n%s", want, advice)
		}
	}
	if advice := scaffold.RunnerAdvice(fstest.MapFS{}); advice != "" {
		t.Errorf("advice for a repository without workflows: %s", advice)
	}
}
