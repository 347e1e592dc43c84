package resolver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

const mcpFile = ".mcp.json"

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
			spec.Options, err = mcpServers(project)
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
	return strings.Contains(model, "codex") || strings.HasPrefix(version, "4.1") || strings.HasPrefix(version, "oss") || version >= "5" && version[0] <= '9'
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
	return slices.ContainsFunc([]string{"react-dom", "vue", "svelte", "@angular/core", "next", "nuxt", "astro", "solid-js", "preact", "vite"},
		func(name string) bool {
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

func mcpServers(project fs.FS) (json.RawMessage, error) {
	data, err := fs.ReadFile(project, mcpFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("tools names mcp, but there is no %s: add it to the default branch, or remove mcp", mcpFile)
	}
	var servers json.RawMessage
	if err == nil {
		err = json.Unmarshal([]byte(text.Decode(data)), &servers)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", mcpFile, err)
	}
	return servers, nil
}
