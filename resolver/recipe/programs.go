package recipe

import (
	"path"
	"regexp"
	"strings"
)

// testPrograms is for a repository that declares no tests to any tool, and has a program that is named as their runner.
func testPrograms(t *tree) []project {
	for _, detect := range []func(*tree, string) (project, bool){testScript, cmakePrograms} {
		for _, dir := range []string{".", "test", "tests"} {
			if p, ok := detect(t, dir); ok {
				return []project{p}
			}
		}
	}
	return nil
}

var (
	runnerName = regexp.MustCompile(`(?i)^(run[-_]?)?(all[-_]?)?(unit[-_]?)?tests?([-_]?(runner|all))?(\.(ba)?sh)?$`)
	shellLine  = regexp.MustCompile(`^#!.*\b(ba)?sh\b`)
)

// testScript finds a shell script such as run_tests.sh, or else the files of Bats.
func testScript(t *tree, dir string) (project, bool) {
	for _, entry := range t.list(dir) {
		name := entry.Name()
		named := runnerName.MatchString(name) || dir != "." && oneOf(name, "run run.sh")
		if named && shellLine.MatchString(t.text(dir, name)) {
			// Scripts ask tput for colours, and that fails without TERM.
			return project{check: "TERM=dumb " + scriptCommand(t, path.Join(dir, name))}, true
		}
	}
	if t.hasSuffix(dir, ".bats") {
		return project{setup: nodeTool("bats", "bats@1"), check: "bats --tap " + dir}, true
	}
	return project{}, false
}

var cmakeExecutable = regexp.MustCompile(`(?im)^\s*add_executable\s*\(\s*([\w.-]+)[\s)]`)

// cmakePrograms builds a project that does not use CTest, and runs the programs that are named as tests.
func cmakePrograms(t *tree, dir string) (project, bool) {
	var names []string
	for _, match := range cmakeExecutable.FindAllStringSubmatch(t.text(dir, cmakeLists), -1) {
		if purposeOfName(match[1]).role == roleTest {
			names = appendNew(names, "-name "+match[1])
		}
	}
	if names == nil {
		return project{}, false
	}
	root := outermost(t, dir, cmakeLists)
	// Options decide which of them are built, and where. If none is, the empty command fails.
	find := "find " + buildFolder(root) + ` -type f \( ` + strings.Join(names, " -o ") + ` \) -print0`
	return cmakeBuild(t, root, find+` | xargs -0 -n1 sh -c '"$1"' sh`), true
}
