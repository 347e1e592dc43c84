package recipe

import "strings"

var meson = language{
	detect:        mesonProject,
	vendorFolders: []string{"subprojects"},
	products:      products{marks: []string{"meson-private/"}},
	runner:        Runner{Programs: []string{"meson"}, Shim: mesonShim},
}

const mesonShim = `
[[ $1 == test && $* != *--logbase* ]] || exec meson "$@"
without '^--maxfail=' "$@"
unhook
# An absolute name puts the logs outside the build folder.
meson "${kept[@]}" --logbase "$proof/meson-$$"
local -r status=$?
cat "$proof/meson-$$"*.junit.xml >"$report.xml" 2>/dev/null
end "$status" '<(failure|error)' "$report.xml"
`

func mesonProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "meson.build") {
		return project{}, false
	}
	root := outermost(t, dir, "meson.build")
	// Python's installer builds for itself, and one build of the same code is enough.
	_, hasCMake := cmakeProject(t, root)
	if hasCMake || strings.Contains(t.text(root, "pyproject.toml"), "mesonpy") {
		return project{}, false
	}
	if !strings.Contains(t.text(root, "meson.build"), "test") {
		return project{}, false
	}
	build := buildFolder(root)
	configure := "{ [ -e " + build + "/build.ninja ] || meson setup " + build + " " + Quote(relative(root)) + "; }"
	tools := pythonTool("meson") + " && " + pythonTool("ninja")
	return project{
		setup: tools + " && " + configure + " && { meson compile -C " + build + " || true; }",
		check: "meson test -C " + build + " --print-errorlogs",
	}, true
}
