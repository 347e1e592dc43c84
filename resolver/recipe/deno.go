package recipe

import "regexp"

// deno shares Node's source files, and nodeProject turns to it.
var deno = language{
	manifests: []manifest{
		{
			files:          []string{"deno.json"},
			dependencyKeys: []string{"imports", "scopes", "importMap", "workspace"},
			testKeys:       []string{"test", "exclude"},
			scriptsKey:     "tasks",
		},
		{files: []string{"deno.jsonc", "import_map.json"}},
	},
	runner: Runner{Programs: []string{"deno"}, Shim: denoShim},
}

// A task calls Deno by its path, but hands further options to its last command.
const denoShim = `
NODE_OPTIONS=${NODE_OPTIONS//--require \"$proof\/node-hook.cjs\"/}
NODE_OPTIONS=${NODE_OPTIONS//--require $proof\/node-hook.cjs/}
local command="deno $*"
if [[ $1 == task && $2 ]]; then
	command=$(NO_COLOR=1 deno task 2>&1 |
		awk -v task="$2" '/^- / { on = $2 == task; next } on && !/^ *(\/\/|depends on:)/')
	command="${command##*[&;|]} ${*:3}"
fi
[[ " $command " == *" deno test "* && " $command " != *" -- "* && $command != *--junit-path* ]] || exec deno "$@"
without '^--fail-fast(=.*)?$' "$@"
unhook
deno "${kept[@]}" "--junit-path=$report.xml" | tee "$proof/$$.log"
local -r status=${PIPESTATUS[0]}
# The report leaves out a file that does not load.
if [[ $command == *--fail-fast* && $1 == task ]] || grep -q '(uncaught error)' "$proof/$$.log"; then
	exit "$status"
fi
end "$status" '<(failure|error)' "$report.xml"
`

var denoConfigs = []string{"deno.json", "deno.jsonc"}

// denoTestTask is a pattern, since the file may hold comments.
var denoTestTask = regexp.MustCompile(`"test"\s*:\s*("|\{[^{}]*"(command|dependencies)")`)

func denoProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, denoConfigs...) {
		return project{}, false
	}
	check := "deno test --allow-all"
	if denoTestTask.MatchString(t.text(dir, "deno.json") + t.text(dir, "deno.jsonc")) {
		check = "deno task test"
	}
	// Loading the tests also downloads what they import by URL.
	setup := "deno install && { deno test --no-run --no-check || true; }"
	return project{setup: inFolder(dir, nodeTool("deno", "deno@2")+" && "+setup), check: inFolder(dir, check)}, true
}
