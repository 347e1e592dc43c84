package report

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestProgressShowsOnlyTheFirstPlainWordsOfACall(t *testing.T) {
	for title, want := range map[string]string{
		"edit src/add.go":                     "edit src/add.go",
		"bash go test ./...":                  "bash go test …",
		"bash echo tok_4f9d2c81b7a6 > key":    "bash echo …",
		"bash KEY=tok_abcdefgh make":          "bash …",
		"[2] bash curl https://a.test/?k=abc": "[2] bash curl …",
	} {
		run := Run{Stage: record.Working, Timeline: []Entry{{Kind: Call, Title: title}}}
		if got := run.Comment(); !strings.Contains(got, " `"+want+"`\n") {
			t.Errorf("%q is shown as %q", title, got)
		}
	}
}
