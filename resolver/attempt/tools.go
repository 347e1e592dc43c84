package attempt

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/tool/mcp"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

// toolsFor returns the default tools and those that the tools setting asks for.
func toolsFor(ctx context.Context, settings config.Config, model string, project fs.FS) ([]tool.Spec, error) {
	names := slices.Clone(settings.Tools)
	if slices.Contains(names, "auto") {
		if writesPatches(model) {
			names = append(names, "apply_patch")
		}
		if settings.Image == "" && settings.Sandbox != "docker" && isWebProject(project) && hasBrowser(ctx) {
			names = append(names, "browser")
		}
	}
	slices.Sort(names) // the same set makes the same prompt, for the cache
	tools := agentcore.DefaultTools()
	for _, name := range slices.Compact(names) {
		spec := tool.Spec{Name: name}
		var err error
		switch name {
		case "auto", config.None:
			continue
		case "browser":
			spec.Options, err = json.Marshal(browser.Options{NoSandbox: settings.Sandbox != config.None})
		case "mcp":
			spec = mcp.Load(project)
		}
		if err != nil {
			return nil, err
		}
		tools = append(tools, spec)
	}
	return tools, nil
}

// writesPatches knows the models that were trained on apply_patch.
func writesPatches(model string) bool {
	_, version, _ := strings.Cut(strings.ToLower(model), "gpt-")
	fiveOrLater := version >= "5" && version[0] <= '9'
	return fiveOrLater ||
		strings.HasPrefix(version, "4.1") ||
		strings.HasPrefix(version, "oss") ||
		strings.Contains(model, "codex")
}

// isWebProject looks at two files in the root, and no further.
func isWebProject(project fs.FS) bool {
	if _, err := fs.Stat(project, "index.html"); err == nil {
		return true
	}
	var manifest struct{ Dependencies, DevDependencies map[string]any }
	data, err := fs.ReadFile(project, "package.json")
	if err != nil || json.Unmarshal([]byte(text.Decode(data)), &manifest) != nil {
		return false
	}
	frameworks := []string{
		"react-dom", "vue", "svelte", "@angular/core", "next", "nuxt", "astro", "solid-js", "preact", "vite",
	}
	return slices.ContainsFunc(frameworks, func(name string) bool {
		return manifest.Dependencies[name] != nil || manifest.DevDependencies[name] != nil
	})
}

// hasBrowser asks the host, whose programs the sandbox shows. Asking the sandbox
// would wait for the set-up.
func hasBrowser(ctx context.Context) bool {
	host, err := workspace.NewLocal("/")
	if err != nil {
		return false
	}
	defer host.Close()
	path, _ := browser.Find(ctx, host) // a run can do without
	return path != ""
}
