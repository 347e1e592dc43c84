package recipe_test

import (
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

const benchWorkflow = `on: pull_request
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy: {matrix: {os: [ubuntu-latest, macos-latest, windows-latest], node: [20, 22, 24]}}
    defaults: {run: {working-directory: packages/%[1]d}}
    steps:
      - uses: actions/checkout@v4
      - {uses: actions/setup-node@v4, with: {node-version: "${{ matrix.node }}"}}
      - run: npm ci
      - run: npm test
  lint:
    runs-on: ubuntu-latest
    defaults: {run: {working-directory: packages/%[1]d}}
    steps: [{uses: actions/checkout@v4}, {run: npm ci}, {run: npm run lint}]
`

// BenchmarkRecipes reads a repository with a workflow and 100 files for each of its packages.
func BenchmarkRecipes(b *testing.B) {
	for _, packages := range []int{5, 50} {
		tree := files{}
		for i := range packages {
			tree[fmt.Sprintf(".github/workflows/%d.yml", i)] = fmt.Sprintf(benchWorkflow, i)
			tree[fmt.Sprintf("packages/%d/package.json", i)] = `{"scripts": {"test": "jest", "lint": "eslint ."}}`
			for n := range 100 {
				tree[fmt.Sprintf("packages/%d/src/%d.js", i, n)] = ""
			}
		}
		upstream, commit := gittest.NewUpstream(b, gittest.Files(tree))
		fsys := gittest.Must(gittest.Open(b, git.Options{URL: upstream.Dir}, commit).FS(commit))
		b.Run(fmt.Sprint("workflows=", packages), func(b *testing.B) {
			for b.Loop() {
				if len(workflow.OnPullRequest(fsys)) == 0 {
					b.Fatal("no job was read")
				}
			}
		})
		b.Run(fmt.Sprint("candidates/packages=", packages), func(b *testing.B) {
			for b.Loop() {
				if found := recipe.Candidates(fsys, nil); found[0].Check == "" {
					b.Fatal(found)
				}
			}
		})
	}
}
