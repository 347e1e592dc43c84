package recipe

import (
	"path"
	"strings"
)

// java stands for the languages of the JVM. Maven and Gradle write JUnit XML unasked.
var java = language{
	extensions: []string{".java", ".kt", ".scala", ".groovy"},
	detect:     jvmProject,

	manifests: []manifest{
		{
			files: []string{"pom.xml", "build.gradle", "build.gradle.kts"},
			testWords: []string{
				"skipTests", "test.skip", "testFailureIgnore", "ignoreFailures", "<exclude>", "<include>",
				"excludeTest", "includeTest", "excludeTags",
			},
		},
		{files: []string{"settings.gradle", "settings.gradle.kts", "libs.versions.toml"}},
	},
	lockFiles: []string{"*.lockfile"},

	testFolders: []string{"testFixtures", "integrationTest", "androidTest"},
	isTest:      isJavaTest,
	testConfigs: []string{"junit-platform.properties", "testng.xml", "maven.config"},
	syntax: testSyntax{
		attribute: []string{`^@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b`},
		function:  []string{"\\b(?:void|fun) (\\w+|`.+`)"},
		skip:      []string{`@(Disabled|Ignore)`, `\bassume(True|False)\(`},
		imports:   []string{`^import( |$)`},
	},
	products: products{
		caches: []string{".gradle"},
		files:  []string{"*.class"},
		marks:  []string{"maven-status/", "classes/java/", "classes/kotlin/", "tmp/compileJava/"},
	},
}

func isJavaTest(name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	return matches(stem, "*Test", "*Tests") && !strings.Contains("/"+name, "/src/main/")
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
		module := "<module>" + below(folder, root) + "</module>"
		if t.has(folder, "pom.xml") && strings.Contains(t.text(folder, "pom.xml"), module) {
			root = folder
		}
	}
	maven := wrapper(t, root, "mvnw", "mvn") + " -B -ntp"
	check := maven + " --fail-at-end"
	if root != dir {
		check += " -pl " + Quote(relative(below(root, dir))) + " -am"
	}
	download := "{ " + maven + " -q -DskipTests test || " + maven + " -q dependency:resolve; }"
	// The compiler plugin rebuilds by time stamps, so no classes are left to go stale.
	return project{
		setup: inFolder(root, download+" && "+maven+" -q clean"),
		check: inFolder(root, check+" test"),
	}
}

func gradleProject(t *tree, dir string) project {
	root, _ := t.above(dir, "settings.gradle", "settings.gradle.kts")
	gradle := wrapper(t, root, "gradlew", "gradle") + " --no-daemon"
	check := gradle + " --continue"
	if root != dir {
		check += " -p " + Quote(relative(below(root, dir)))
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
