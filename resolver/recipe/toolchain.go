package recipe

import (
	"cmp"
	_ "embed"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

//go:embed toolchain.sh
var toolchainScript string

// useToolchains is the bash that turns to what Toolchains has chosen.
const useToolchains = `[ ! -f "$HOME/.resolver/toolchains/env" ] || . "$HOME/.resolver/toolchains/env"` + "\n"

// These keys of Versions name no tool. They hold lists, with commas.
const (
	malformedFiles = "malformed-files"
	rustComponents = "rust-components"
	rustTargets    = "rust-targets"
)

// Provide adds to r's Versions those that the files at the repository's root declare.
// A workflow's version wins over a file's, unless the tool itself obeys that file.
func Provide(fsys fs.FS, r Recipe) Recipe {
	t := newTree(fsys)
	versions := map[string]string{}
	if strings.Contains(r.Setup, "rustup") {
		versions["rust"] = "" // for a rustup that can write
	}
	for _, source := range []map[string]string{
		minimumVersions(t), versionFiles(t), toolVersions(t), miseTools(t), r.Versions, enforcedVersions(t),
		malformedVersionFiles(t),
	} {
		for tool, version := range source {
			tool = cmp.Or(toolAliases[tool], tool)
			if isAnyVersion(tool, version) && versions[tool] != "" {
				continue
			}
			versions[tool] = version
		}
	}
	if len(versions) > 0 {
		r.Versions = versions
	}
	return r
}

// toolAliases are asdf's names.
var toolAliases = map[string]string{"nodejs": "node", "golang": "go", "dotnet-core": "dotnet"}

// Toolchains returns the bash that provides Versions ahead of Setup, or nothing if there are none.
// It prints one sentence for each version that it could not provide, and nothing else.
func (r Recipe) Toolchains() string {
	if len(r.Versions) == 0 {
		return ""
	}
	lines := []string{
		toolchainScript,
		"components=" + Quote(r.Versions[rustComponents]),
		"malformed=" + Quote(r.Versions[malformedFiles]),
		"targets=" + Quote(r.Versions[rustTargets]),
	}
	// Node and Python come first, since other tools are installed with them and run on them.
	for _, tool := range slices.Concat([]string{"node", "python"}, slices.Sorted(maps.Keys(r.Versions))) {
		version, declared := r.Versions[tool]
		if !declared || tool == rustComponents || tool == rustTargets || tool == malformedFiles {
			continue
		}
		line := "provide " + Quote(tool) + " " + Quote(version)
		for _, choice := range versionChoices(tool, version) {
			line += " " + Quote(choice.install) + " " + Quote(choice.accepts)
		}
		lines = appendNew(lines, line)
	}
	return strings.Join(append(lines, "finish"), "\n")
}
