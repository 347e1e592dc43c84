package recipe

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

var node = language{
	extensions: []string{
		".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".vue", ".svelte",
	},
	detect:    nodeProject,
	workspace: workspace{manifest: "package.json", name: nodeName, members: nodeMembers},

	manifests: []manifest{
		{
			files: []string{"package.json"},
			dependencyKeys: []string{
				"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides",
				"resolutions", "pnpm", "packageManager", "workspaces", "scripts.preinstall", "scripts.install",
				"scripts.postinstall", "scripts.prepare",
			},
			testKeys:   []string{"jest", "mocha", "ava"},
			scriptsKey: "scripts",
		},
		{files: []string{"pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml"}},
	},
	lockFiles:     nodeLockFiles,
	vendorFolders: []string{"node_modules"},

	testFolders: []string{"__tests__", "__snapshots__", "__mocks__", "tap-snapshots"},
	testConfigStems: []string{
		"jest.config", "jest.setup", "vitest.config", "vitest.setup", "vitest.workspace", ".mocharc",
		"karma.conf", "ava.config", ".taprc", "playwright.config",
	},
	certainTests: []string{"*.snap"},
	syntax: testSyntax{
		definition: `^[ \t]*(?:await )?(?:t\.|Deno\.)?[xf]?(?:it|test)(?:\.\w+)*\(\s*` +
			"(?:\"(.+?)\"|'(.+?)'|`(.+?)`)" + `\s*,` +
			`|^[ \t]*(?:describe|it|test)\.each\b`, // its table is no part of the test above
		assertion: `\bassert[\w.]*\(|\bexpect\(|\.should\b|\bt\.(is|ok|true|throws|\w*[eE]qual)\(`,
	},
	products: products{
		caches:   []string{".nyc_output", ".next", ".turbo", ".parcel-cache", ".tap"},
		installs: []string{"node_modules"},
		files: []string{
			"coverage-final.json", "coverage-[0-9]*-[0-9]*.json", ".eslintcache", "npm-debug.log",
			"yarn-error.log", "*.tsbuildinfo",
		},
		marks:     []string{"sort-arrow-sprite.png"}, // Istanbul's report
		generated: []string{"*.min.js", "*.min.css", "*.js.map", "*.css.map"},
	},
	runner: Runner{
		Env: `export TURBO_FORCE=true NX_SKIP_NX_CACHE=true
` + hookNode("$RESOLVER_PROOF"),
		Files: map[string]string{
			"node-hook.cjs": nodeLoader, "node-runners.cjs": nodeHook, "node-reporter.mjs": nodeReporter,
		},
		Programs: []string{"node"},
		Shim:     nodeShim,
		Reports: map[string]Reader{
			".jest":    (*results.Set).ReadJest,
			".records": (*results.Set).ReadRecords,
			".tap":     rootless((*results.Set).ReadTAPFile),
		},
	},
}

var nodeLockFiles = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"}

var (
	//go:embed hooks/node-hook.cjs
	nodeHook string
	//go:embed hooks/node-reporter.mjs
	nodeReporter string
)

// nodeLoader spares a Node that cannot read the hook. Its tests count by their exit status.
const nodeLoader = `var version = process.versions.node.split(".").map(Number);
if (version[0] >= 16 || (version[0] === 14 && version[1] >= 18)) require("./node-runners.cjs");
`

// hookNode quotes the hook's path only where it must, since Node before 12 takes the quotes for a part of it.
func hookNode(folder string) string {
	return `case ` + folder + ` in
*" "*) export NODE_OPTIONS="$NODE_OPTIONS --require \"` + folder + `/node-hook.cjs\"" ;;
*) export NODE_OPTIONS="$NODE_OPTIONS --require ` + folder + `/node-hook.cjs" ;;
esac`
}

var nodeShim = `
[[ $NODE_OPTIONS == *"$proof"* ]] || ` + hookNode("$proof") + `
local -i reporters=0 destinations=0 testing=0 scripts=0
local argument
for argument; do
	case $argument in
	--test) ((scripts)) || { testing=1 && unset RESOLVER_PROOF; } ;;
	--test-reporter-destination*) destinations+=1 ;;
	--test-reporter*) reporters+=1 ;;
	-*) ;;
	*/bin/* | *node_modules/*) ((testing)) || scripts+=1 ;;
	*[._-]test.*[jt]s | *.spec.*[jt]s | test*.*[jt]s) ((scripts)) || testing=1 ;;
	esac
done
((testing)) && node --test-reporter=spec --version &>/dev/null || exec node "$@" # an old Node has no reporters
# Node pairs reporters with destinations, and fills in neither once there are two.
local -a flags=("--test-reporter=$proof/node-reporter.mjs" "--test-reporter-destination=$report.records")
((reporters)) || flags+=(--test-reporter=spec)
((destinations)) || flags+=(--test-reporter-destination=stdout)
node "${flags[@]}" "$@"
end $? '"status":"(failed|broken)"' "$report.records"
`

func nodeProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "package.json") {
		return denoProject(t, dir)
	}
	manifest := t.document(dir, "package.json")
	if t.has(dir, denoConfigs...) && !manifest.has("scripts.test") {
		return denoProject(t, dir)
	}
	root := nodeRoot(t, dir)
	manager, install := nodeInstall(t, root)
	if manager != "bun run" && runsBun(t, dir) {
		install = nodeTool("bun", "bun@1") + " && " + install
	}
	hasDependencies := t.document(root, "package.json").has("dependencies", "devDependencies", "workspaces")
	// A dependency's script often fails to download a program that the tests do not need.
	if t.plain && !strings.Contains(install, "immutable") && hasDependencies {
		install += " --ignore-scripts"
	}
	p := project{setup: inFolder(root, install), builds: nodeBuilds(t, root)}
	switch script := manifest.text("scripts.test"); {
	case root != dir && onlyBuilds(t, dir) && namesRunner(t, root): // the root's tests are this package's
	case manifest == nil, // the package manager will say what is wrong with it
		script != "" && !strings.Contains(script, "no test specified"):
		p.check = inFolder(dir, testScriptCommand(t, dir, manager))
	case manager == "bun run" && dir == root && !manifest.has("workspaces"):
		p.check = inFolder(dir, "bun test")
	case script == "" && t.hasSuffix(dir, ".test.js"):
		p.check = inFolder(dir, "node --test")
	}
	return p, true
}

// testScriptCommand leaves out a script after the tests that talks to a service, as an audit does.
// The plain recipe leaves out the one before them too, which is often a linter.
func testScriptCommand(t *tree, dir, manager string) string {
	const alone = "npm test --ignore-scripts"
	manifest := t.document(dir, "package.json")
	switch {
	case manager != "npm":
	case t.plain && manifest.has("scripts.pretest", "scripts.posttest"):
		return alone
	case newClassifier(t, dir).script(manifest.text("scripts.posttest")).role == roleOnline:
		return "npm run --if-present pretest && " + alone
	}
	return manager + " test"
}

// scriptWords returns the words of a package's script, and of those that it starts.
func scriptWords(t *tree, dir, name string) []string {
	return strings.Fields(strings.Join(nodeScripts(t, dir, name), " "))
}

// namesRunner reports whether a package's test script starts a known test runner.
func namesRunner(t *tree, dir string) bool {
	return slices.ContainsFunc(scriptWords(t, dir, "test"), func(word string) bool {
		return oneOf(path.Base(word), "jest vitest mocha ava tap tape uvu jasmine karma --test")
	})
}

// onlyBuilds reports whether a package's test script compiles, and starts nothing that could be a test.
func onlyBuilds(t *tree, dir string) bool {
	words := scriptWords(t, dir, "test")
	builds := containsAny(words, "build tsc vue-tsc tsd rollup tsup")
	return builds && !containsAny(words, "node tsx bun deno") && !namesRunner(t, dir)
}

// nodeBuilds reports whether installing runs or copies any of the repository's own code.
func nodeBuilds(t *tree, root string) bool {
	return slices.ContainsFunc(append(nodeMembers(t, root), root), func(dir string) bool {
		scripts := t.document(dir, "package.json").has("scripts.preinstall", "scripts.install", "scripts.postinstall",
			"scripts.prepublish", "scripts.preprepare", "scripts.prepare", "scripts.postprepare", "dependenciesMeta",
			"pnpm.patchedDependencies")
		manifest := t.text(dir, "package.json")
		local := strings.Contains(manifest, `"file:`) || strings.Contains(manifest, `"patch:`)
		return scripts || local || t.has(dir, "binding.gyp")
	})
}

func nodeName(t *tree, dir string) string { return t.document(dir, "package.json").text("name") }

func nodeMembers(t *tree, dir string) []string {
	root := nodeRoot(t, dir)
	manifest := t.document(root, "package.json")
	patterns := append(manifest.strings("workspaces"), manifest.strings("workspaces.packages")...)
	for word := range strings.FieldsSeq(t.text(root, "pnpm-workspace.yaml")) {
		patterns = append(patterns, strings.Trim(word, `"'[],`))
	}
	return t.expand(root, patterns)
}

// nodeScripts returns the scripts that a command may start, from the package in dir.
func nodeScripts(t *tree, dir, command string) []string {
	scripts, _ := t.document(dir, "package.json").get("scripts").(map[string]any)
	var found []string
	for queue := []string{command}; len(queue) > 0; queue = queue[1:] {
		for word := range strings.FieldsSeq(queue[0]) {
			script, _ := scripts[word].(string)
			if after, ok := scripts["post"+word].(string); ok {
				script += " && " + after
			}
			if script != "" && !slices.Contains(found, script) {
				found, queue = append(found, script), append(queue, script)
			}
		}
	}
	return found
}

// nodeRoot finds where a package's dependencies are installed: beside its own
// lock file, or at the top of its workspace.
func nodeRoot(t *tree, dir string) string {
	if t.has(dir, nodeLockFiles...) || t.has(dir, bunLockFiles...) {
		return dir
	}
	for folder := range upwards(dir) {
		if t.has(folder, "pnpm-workspace.yaml") || t.document(folder, "package.json").has("workspaces") {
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
		return "pnpm", pnpmInstall(t, root, version)
	case manager == "yarn", manager == "" && t.has(root, "yarn.lock"):
		return "yarn", yarnInstall(t, root, version)
	case manager == "bun", manager == "" && t.has(root, bunLockFiles...):
		return "bun run", bunInstall(t, root, version) // "bun test" is not the script
	case t.has(root, "package-lock.json", "npm-shrinkwrap.json"):
		return "npm", "npm ci --no-audit --no-fund"
	}
	return "npm", "npm install --no-package-lock --no-audit --no-fund"
}

func pnpmInstall(t *tree, root, version string) string {
	// The tenth release reads today's lock files, and runs on Node 18 and later.
	tool := nodeTool("pnpm", "pnpm@"+cmp.Or(version, "10"))
	if t.has(root, "pnpm-lock.yaml") {
		return tool + " && pnpm install --frozen-lockfile"
	}
	return tool + " && pnpm install --no-lockfile"
}

func yarnInstall(t *tree, root, version string) string {
	tool := nodeTool("yarn", "yarn@1")
	locked, unlocked := "--frozen-lockfile", "--no-lockfile"
	// Left to itself, Yarn has a registry of its own. The repository's settings win over these.
	registry := `yarn config set registry "$(npm config get registry)"`
	if t.has(root, ".yarnrc.yml") || (version != "" && !strings.HasPrefix(version, "1.")) {
		// A Yarn 1 that is already there would refuse such a project.
		tool = npmInstallTool + Quote("@yarnpkg/cli-dist@"+cmp.Or(version, "4"))
		locked, unlocked = "--immutable", "--no-immutable"
		registry = `yarn config set --home npmRegistryServer "$(npm config get registry)"`
	}
	tool += " && " + tolerant(registry)
	if t.has(root, "yarn.lock") {
		return tool + " && yarn install " + locked
	}
	return tool + " && yarn install " + unlocked
}

const npmInstallTool = `npm install --global --prefix "$HOME/.local" `

func nodeTool(program, spec string) string {
	return "{ " + program + " --version >/dev/null 2>&1 || { " + npmInstallTool + Quote(spec) + " && hash -r; }; }"
}
