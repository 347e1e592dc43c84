package repomap_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/briefing/repomap"
)

func TestCostIsInProportionToTheText(t *testing.T) {
	files := tree()
	property.Linear(t, func(text string) { repomap.Of(files, text) }, property.Shapes(100,
		"a", ".", "/", `\`, "../", " ", "\n", "util.py", "src/app/main.py", ":1", `", line 7`, "most recent call last")...)
}

func TestPathsAreNotComparedWithEveryFileOfTheirName(t *testing.T) {
	property.Linear(t, func(input string) {
		files := fstest.MapFS{}
		var trace strings.Builder
		for i := range len(input) / 32 {
			files[fmt.Sprintf("%d/index.js", i)] = &fstest.MapFile{}
			fmt.Fprintf(&trace, "at /app/%d/index.js:1\n", i)
		}
		repomap.Of(files, trace.String())
	}, property.Shape{"", "a"})
}
