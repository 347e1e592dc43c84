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
		definition: `^[ \t]*@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b(?s:.*?)` +
			"\\b(?:void|fun) (\\w+|`.+`)",
		assertion: `\b(assert|verify)\w*[ (]`,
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

// mavenProject builds the whole reactor, which holds the modules that this one
// depends on and those that depend on it.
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
	return project{setup: inFolder(root, gradle+" -q testClasses"), check: inFolder(root, check+" test")}
}

// wrapper prefers the repository's own launcher, which may lack its executable bit.
func wrapper(t *tree, dir, launcher, program string) string {
	switch {
	case !t.has(dir, launcher):
		return program
	case t.plain: // for a launcher that cannot download its release
		return "$(command -v " + program + " || echo bash " + launcher + ")"
	}
	return "bash " + launcher
}
