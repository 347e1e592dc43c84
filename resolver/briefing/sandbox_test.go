package briefing_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

func TestTheSandboxIsDescribedFromTheSettings(t *testing.T) {
	open := config.Config{AllowHosts: []string{"a.example", "*.b.example"}, ForwardPorts: []int{5432, 6379}}
	for want, got := range map[string]string{
		"registries. Every other host is refused.\n":                briefing.Sandbox(config.Config{}, false),
		"set-up used. They can also reach: a.example, *.b.example.": briefing.Sandbox(open, true),
		"at port 5432, 6379. Every":                                 briefing.Sandbox(open, true),
		">\nYour commands have the machine's network.\nA":           briefing.Sandbox(config.Config{Sandbox: config.None}, true),
		" !.github/ISSUE_TEMPLATE\n":                                briefing.Sandbox(config.Config{ProtectedPaths: []string{"!.github/ISSUE_TEMPLATE"}}, true),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
