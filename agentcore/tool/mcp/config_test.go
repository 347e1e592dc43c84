package mcp

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

func FuzzExpand(f *testing.F) {
	f.Add("a ${KEY} ${OTHER:-b} ${")
	f.Add("$KEY ${KEY2}")
	secrets := secret.NewRegistry()
	secrets.Set("KEY", "\x01value\x02")
	env := tooltest.Env(f, nil)
	env.Secrets = secrets
	f.Fuzz(func(t *testing.T, text string) {
		e := expander{env: env}
		got := e.text(t.Context(), text)
		if !strings.Contains(text, "${") && got != text || !strings.Contains(text, "\x01") && strings.Contains(e.conceal(got), "\x01") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
