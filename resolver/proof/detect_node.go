package proof

import (
	"cmp"
	"strings"
)

func nodeProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "package.json") {
		return project{}, false
	}
	root := nodeRoot(t, dir)
	manager, install := nodeInstall(t, root)
	p := project{setup: inFolder(root, install)}
	manifest := t.document(dir, "package.json")
	switch script := manifest.text("scripts.test"); {
	case manifest == nil, // the package manager will say what is wrong with it
		script != "" && !strings.Contains(script, "no test specified"):
		p.check = inFolder(dir, manager+" test")
	case script == "" && t.hasSuffix(dir, ".test.js"):
		p.check = inFolder(dir, "node --test")
	}
	return p, true
}

// nodeRoot finds where a package's dependencies are installed: beside its own
// lock file, or at the top of its workspace.
func nodeRoot(t *tree, dir string) string {
	if t.has(dir, "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock") {
		return dir
	}
	for folder := range upwards(dir) {
		if t.has(folder, "pnpm-workspace.yaml") || t.document(folder, "package.json").get("workspaces") != nil {
			return folder
		}
	}
	return dir
}

// nodeInstall chooses the package manager, and a command that leaves the lock
// file as it is, or absent.
func nodeInstall(t *tree, root string) (manager, install string) {
	manifest := t.document(root, "package.json")
	manager, version, _ := strings.Cut(manifest.text("packageManager"), "@")
	version, _, _ = strings.Cut(version, "+")
	switch {
	case manager == "pnpm", manager == "" && t.has(root, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		// The tenth release reads today's lock files, and runs on Node 18 and later.
		return "pnpm", nodeTool("pnpm", "pnpm@"+cmp.Or(version, "10")) + " && pnpm install " +
			choose(t.has(root, "pnpm-lock.yaml"), "--frozen-lockfile", "--no-lockfile")
	case manager == "yarn", manager == "" && t.has(root, "yarn.lock"):
		if t.has(root, ".yarnrc.yml") || (version != "" && !strings.HasPrefix(version, "1.")) {
			// A Yarn 1 that is already there would refuse such a project.
			return "yarn", npmInstallTool + quote("@yarnpkg/cli-dist@"+cmp.Or(version, "4")) + " && yarn install " +
				choose(t.has(root, "yarn.lock"), "--immutable", "--no-immutable")
		}
		return "yarn", nodeTool("yarn", "yarn@1") + " && yarn install " +
			choose(t.has(root, "yarn.lock"), "--frozen-lockfile", "--no-lockfile")
	case t.has(root, "package-lock.json", "npm-shrinkwrap.json"):
		return "npm", "npm ci --no-audit --no-fund"
	}
	return "npm", "npm install --no-package-lock --no-audit --no-fund"
}

const npmInstallTool = `npm install --global --prefix "$HOME/.local" `

func nodeTool(program, spec string) string {
	return "{ " + program + " --version >/dev/null 2>&1 || { " + npmInstallTool + quote(spec) + " && hash -r; }; }"
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
