package main

import (
	"strings"
	"testing"
)

func TestTheDemoEndsInAProvenPullRequest(t *testing.T) {
	var out strings.Builder
	if err := demo(t.Context(), &out, func(string) string { return "" }); err != nil {
		t.Fatal(err, out.String())
	}
	for _, want := range []string{"The model is scripted", "Pull request #2", "+\treturn (sorted[", "**Opened #2.**", "**Proven:**"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
}
