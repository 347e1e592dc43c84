package proof

import (
	"path"
	"slices"
	"strings"
)

// The set-ups of compiled languages also build, and ignore errors in that step:
// every later sandbox starts from the frozen caches, and would each build anew.

func goProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "go.mod") {
		return project{}, false
	}
	setup := "go list -e -test -export ./... >/dev/null"
	if !t.has(path.Join(dir, "vendor"), "modules.txt") {
		setup = "go mod download && " + setup
	}
	return project{setup: inFolder(dir, setup), check: inFolder(dir, "go test ./...")}, true
}

func rustProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "Cargo.toml") {
		return project{}, false
	}
	test := "cargo test"
	if t.document(dir, "Cargo.toml").get("workspace") != nil {
		test += " --workspace"
	}
	p := project{
		setup: inFolder(dir, "cargo fetch && { "+test+" --no-run || true; }"),
		check: inFolder(dir, test+" --no-fail-fast"),
	}
	if !strings.Contains(t.text(".gitignore")+t.text(dir, ".gitignore"), "target") {
		p.folders = map[string]string{"CARGO_TARGET_DIR": ".resolver/target"}
	}
	return p, true
}

func jvmProject(t *tree, dir string) (project, bool) {
	switch {
	case t.has(dir, "pom.xml"):
		return mavenProject(t, dir), true
	case t.has(dir, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return gradleProject(t, dir), true
	}
	return project{}, false
}

// mavenProject builds a module from the top of its reactor, where the modules
// that it depends on can be found.
func mavenProject(t *tree, dir string) project {
	root := dir
	for folder := range upwards(dir) {
		if t.has(folder, "pom.xml") && strings.Contains(t.text(folder, "pom.xml"), "<module>"+below(folder, root)+"</module>") {
			root = folder
		}
	}
	maven := wrapper(t, root, "mvnw", "mvn") + " -B -ntp"
	check := maven + " --fail-at-end"
	if root != dir {
		check += " -pl " + quote(relative(below(root, dir))) + " -am"
	}
	// The compiler plugin rebuilds by time stamps, so no classes are left to go stale.
	return project{
		setup: inFolder(root, "{ "+maven+" -q -DskipTests test || "+maven+" -q dependency:resolve; } && "+maven+" -q clean"),
		check: inFolder(root, check+" test"),
	}
}

func gradleProject(t *tree, dir string) project {
	root, _ := t.above(dir, "settings.gradle", "settings.gradle.kts")
	gradle := wrapper(t, root, "gradlew", "gradle") + " --no-daemon"
	check := gradle + " --continue"
	if root != dir {
		check += " -p " + quote(relative(below(root, dir)))
	}
	return project{setup: inFolder(root, gradle+" -q testClasses"), check: inFolder(root, check+" test")}
}

// wrapper prefers the repository's own launcher, which may lack its executable bit.
func wrapper(t *tree, dir, launcher, program string) string {
	if t.has(dir, launcher) {
		return "bash " + launcher
	}
	return program
}

// below returns dir as seen from root, a folder above it.
func below(root, dir string) string { return strings.TrimPrefix(dir, root+"/") }

func makeProject(t *tree, dir string) (project, bool) {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if !t.has(dir, name) {
			continue
		}
		targets := makeTargets(t.text(dir, name))
		for _, target := range []string{"test", "check", "tests"} {
			if slices.Contains(targets, target) {
				return project{check: inFolder(dir, "make "+target)}, true
			}
		}
		break
	}
	return project{}, false
}

func makeTargets(makefile string) []string {
	var targets []string
	for line := range strings.Lines(makefile) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && line[0] != '\t' && !strings.ContainsAny(names, "=#") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	return targets
}
