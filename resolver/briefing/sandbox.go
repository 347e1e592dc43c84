package briefing

import (
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

// Sandbox tells the model what its commands can reach and which paths it cannot
// change. setupHosts says whether the hosts that set-up used stay open.
//
// The text must not be part of the request, whose words call up skills: a
// protected .github would call up every skill about GitHub.
func Sandbox(settings config.Config, setupHosts bool) string {
	return prompts.Render("task/sandbox", map[string]any{
		"Confined":   settings.Sandbox != config.None,
		"SetupHosts": setupHosts,
		"Hosts":      settings.AllowHosts,
		"Ports":      settings.ForwardPorts,
		"Protected":  settings.Rules().ProtectedPaths,
	})
}
