package recipe

import (
	"cmp"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// bun shares Node's files, and nodeProject detects its packages.
var bun = language{
	lockFiles:   bunLockFiles,
	testConfigs: []string{"bunfig.toml"},
	runner: Runner{
		Programs: []string{"bun"},
		Shim:     bunShim,
		Reports:  map[string]Reader{".bun": (*results.Set).ReadBun},
	},
}

var bunLockFiles = []string{"bun.lock", "bun.lockb"}

const bunShim = `
local word
for word; do [[ $word == -* ]] || break; done
if [[ $word != test || $* == *--reporter-outfile* ]]; then
	# Its scripts must meet the stand-ins too, so no version manager may come between.
	local -r real=$(cd / && bun --print process.execPath)
	PATH=$bin:$PATH exec "$real" "$@"
fi
without '^--bail(=.*)?$' "$@"
unhook
{ bun "${kept[@]}" --reporter=junit "--reporter-outfile=$report.bun" 2>&1 >&3 | tee "$proof/$$.log" >&2
	local -r status=${PIPESTATUS[0]}; } 3>&1
# Older releases leave a file that does not load out of the report.
if grep -Eq '^ [0-9]+ errors?$' "$proof/$$.log" && ! grep -qs '(unhandled error)' "$report.bun"; then
	exit "$status"
fi
end "$status" '<failure' "$report.bun"
`

func bunInstall(t *tree, root, version string) string {
	tool := nodeTool("bun", "bun@"+cmp.Or(version, "1"))
	if t.has(root, bunLockFiles...) {
		return tool + " && bun install --frozen-lockfile"
	}
	return tool + " && bun install --no-save"
}

// runsBun reports whether the tests of a package need Bun, whichever manager installs it.
func runsBun(t *tree, dir string) bool {
	return slices.Contains(scriptWords(t, dir, "test"), "bun")
}
