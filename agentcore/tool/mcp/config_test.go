package mcp

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
)

func FuzzExpand(f *testing.F) {
	f.Add("a ${KEY} ${OTHER:-b} ${")
	f.Add("$KEY ${KEY2}")
	secrets := secret.NewRegistry()
	secrets.Set("KEY", "\x01value\x02")
	f.Fuzz(func(t *testing.T, text string) {
		e := expander{secrets: secrets}
		got := e.text(t.Context(), text)
		if !strings.Contains(text, "${") && got != text || !strings.Contains(text, "\x01") && strings.Contains(e.conceal(got), "\x01") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
