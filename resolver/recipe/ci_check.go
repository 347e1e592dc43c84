package recipe

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxTestJobs bounds the jobs whose tests make up one check.
const maxTestJobs = 4

const sameTests = "the check runs these tests in one configuration only"

// tests returns the job's test commands, without those that run the same tests again.
func (j ciJob) tests() []place {
	var found []place
	for _, p := range j.find(roleTest) {
		twin := slices.IndexFunc(found, func(other place) bool { return j.at(other).suite() == j.at(p).suite() })
		if twin < 0 {
			found = append(found, p)
		} else if slices.Contains(j.at(p).words, "--all-features") {
			found = append(slices.Delete(found, twin, twin+1), p)
		}
	}
	return found
}

// suite tells apart the commands that run different tests, unlike those that differ in options or variables.
func (s statement) suite() string {
	if s.words == nil {
		return s.text
	}
	if s.words[0] == "ctest" { // whose folders hold builds of the same tests
		return s.words[0]
	}
	selection := []string{s.dir, s.toolchain, optionValue(s.words, "-p --package --manifest-path --prefix --filter -C")}
	if s.toolchain == "" && strings.Contains(s.words[0], "/") { // a program that holds its own tests
		selection = append(selection, path.Base(s.words[0]))
	}
	for i, word := range s.words[1:] {
		value := strings.HasPrefix(s.words[i], "-") && !strings.Contains(word, "/")
		if oneOf(word, "--doc --lib") || !value && !strings.HasPrefix(word, "-") {
			selection = append(selection, slices.DeleteFunc(nameWords(word), func(word string) bool {
				return oneOf(word, "run test tests ci cov cover coverage race pytest only")
			})...)
		}
	}
	return strings.Join(selection, " ")
}

// checks returns the parts of the check. A command of no known role may prepare the tests, so it runs ahead of them.
func (j ciJob) checks() []string {
	var checks []string
	for _, test := range j.tests() {
		places := slices.DeleteFunc(j.find(roleUnknown), func(p place) bool { return !p.before(test) })
		var commands []string
		for _, command := range j.commands(slices.DeleteFunc(slices.Clone(places), test.sameStep)) {
			commands = append(commands, tolerant(command))
		}
		own := slices.DeleteFunc(places, func(p place) bool { return !test.sameStep(p) })
		own = slices.Concat(own, []place{test}, j.comparison(test))
		checks = appendNew(checks, inOrder(append(commands, j.commands(own)...)))
	}
	return checks
}

// comparison returns the statements that follow a test program, up to one that compares its output with what is
// expected. Such a program cannot fail without them.
func (j ciJob) comparison(test place) []place {
	if s := j.at(test); s.toolchain != "" || s.runner && !strings.Contains(first(s.words), "/") {
		return nil
	}
	var found []place
	for _, p := range j.find(rolePrepare, roleUnknown, roleBuild, roleGate, roleTest) {
		if !test.before(p) {
			continue
		}
		compares := j.at(p).word == "diff"
		if !compares && (!p.sameStep(test) || j.at(p).role == roleTest) {
			break
		}
		found = append(found, p)
		if compares {
			return found
		}
	}
	return nil
}

// belongsToTests reports whether a statement is a part of the check, or builds for tests that the check leaves out.
func (j ciJob) belongsToTests(p place) bool {
	tests := j.tests()
	if slices.ContainsFunc(tests, func(test place) bool { return slices.Contains(j.comparison(test), p) }) {
		return true
	}
	return j.at(p).role == roleBuild && tests != nil && tests[len(tests)-1].before(p) &&
		slices.ContainsFunc(j.find(roleTest), p.before)
}

func (p place) sameStep(other place) bool { return p.step == other.step }

// area is the toolchain and the folder that a job tests.
func (j ciJob) area() (toolchain, dir string) {
	test := j.at(j.tests()[0])
	if test.toolchain != "" {
		return test.toolchain, test.dir
	}
	return "", "."
}

// testJobs picks the best job for the tests, and beside it the best for each other language or package.
func testJobs(t *tree, jobs []ciJob, changed []string) []ciJob {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j ciJob) bool { return j.Skip != "" || j.tests() == nil })
	var chosen []ciJob
	for _, j := range ranked(jobs, changed) {
		if chosen == nil || len(chosen) < maxTestJobs && j.addsTo(t, chosen) {
			chosen = append(chosen, j)
		}
	}
	return chosen
}

// delegates reports whether the job leaves its tests to a tool that makes environments of its own.
func (j ciJob) delegates() bool {
	return slices.ContainsFunc(j.tests(), func(p place) bool { return containsAny(j.at(p).words, "tox nox hatch") })
}

func (j ciJob) addsTo(t *tree, chosen []ciJob) bool {
	toolchain, dir := j.area()
	if toolchain == "" || isAside(dir) || j.drawbacks() > 1 || !checkable(projectsOf(t, dir, languages...)) {
		return false
	}
	return !slices.ContainsFunc(chosen, func(other ciJob) bool {
		otherToolchain, otherDir := other.area()
		return otherDir == dir && (otherToolchain == toolchain || otherToolchain == "")
	})
}

// ranked orders jobs from the most ordinary to the most special. The legs of a job go from the newest version down.
func ranked(jobs []ciJob, changed []string) []ciJob {
	type entry struct {
		job  ciJob
		rank []int
	}
	var entries []entry
	order := map[string]int{}
	for i, j := range jobs {
		if _, seen := order[j.from()]; !seen {
			order[j.from()] = i
		}
		rank := []int{j.drawbacks(), -j.changedFolders(changed), order[j.from()]}
		entries = append(entries, entry{j, append(rank, j.age()...)})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return slices.Compare(a.rank, b.rank) })
	sorted := make([]ciJob, len(entries))
	for i, e := range entries {
		sorted[i] = e.job
	}
	return sorted
}

var unusual = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(nightly|beta|alpha|rc\d*|dev|devel|head|tip|canary|next|main|master|ea|` +
		`experimental|pypy[\d.]*|graal\w*|jruby|truffleruby|\d+t|min|minimal|minimum|msrv|lowest|oldest|legacy|` +
		`[amtu]+b?san|saniti[sz]ers?|valgrind|wasm\w*|wasi|cross|i[36]86|386|x86|32|32bit|musl|android|ios|qemu|` +
		`\w+bsd|aarch64|arm\w*|mips\w*|powerpc\w*|s390x|mingw|integration|downstream|smoke|examples?|docs?|` +
		`postgres\w*|mysql|mariadb|oracle|conda|nix|bazel)\b`)
})

// drawbacks weighs what makes a job less likely to run the ordinary tests, or to work in the sandbox.
func (j ciJob) drawbacks() int {
	labels := slices.Concat([]string{path.Base(j.File), j.ID}, j.Matrix, slices.Collect(maps.Values(j.versions)))
	text := strings.ReplaceAll(strings.Join(labels, " "), "_", " ")
	weight := 2 * len(unusual().FindAllString(text, -1))
	if j.Container != "" || j.Services != nil {
		weight += 3
	}
	if purposeOfName(j.ID).role == roleSlow || purposeOfName(path.Base(j.File)).role == roleSlow {
		weight += 6
	}
	if purposeOfName(j.ID).role == roleGate || containsAny(nameWords(text), "coverage cov codecov bun deno") {
		weight++
	}
	if containsAny(nameWords(strings.Join(j.Matrix, " ")), "clang llvm") { // GCC is on more machines
		weight++
	}
	if slices.ContainsFunc(j.notRun, func(n NotRun) bool { return n.Reason == needsRun }) {
		weight++
	}
	return weight
}

// changedFolders counts the leg's values that are folders with a changed file, as in a matrix of packages.
func (j ciJob) changedFolders(changed []string) int {
	count := 0
	for _, value := range j.Matrix {
		if slices.ContainsFunc(changed, func(name string) bool {
			return strings.Contains("/"+name, "/"+path.Clean(value)+"/")
		}) {
			count++
		}
	}
	return count
}

// age is lowest for the newest versions. One that has no number, such as "stable", is newer than any other.
func (j ciJob) age() []int {
	var age []int
	for _, name := range slices.Sorted(maps.Keys(j.versions)) {
		numbers := append(nameWords(j.versions[name]), "", "")
		for _, word := range numbers[:2] {
			number, err := strconv.Atoi(cmp.Or(word, "0"))
			if err != nil {
				number = 1 << 20
			}
			age = append(age, -number)
		}
	}
	return age
}

// versionsAmong returns the job's versions. Where other legs differ from it in one language's version alone, any of
// those will do, so that one which the machine has can be taken.
func (j ciJob) versionsAmong(jobs []ciJob) map[string]string {
	versions := maps.Clone(j.versions)
	for tool, own := range j.versions {
		accepted := []string{own}
		for _, other := range jobs {
			if other.from() == j.from() && other.Skip == "" && other.drawbacks() == j.drawbacks() &&
				slices.Equal(other.everything(), j.everything()) && isNumbered(other.versions[tool]) {
				accepted = appendNew(accepted, other.versions[tool])
			}
		}
		if isNumbered(own) {
			slices.Reverse(accepted) // the last is the one to install
			versions[tool] = strings.Join(accepted, " || ")
		}
	}
	return versions
}

// everything returns all the commands that the job would run.
func (j ciJob) everything() []string {
	return j.commands(j.find(rolePrepare, roleUnknown, roleInstall, roleBuild, roleTest))
}

func isNumbered(version string) bool {
	return version != "" && strings.Trim(version, "0123456789.x") == ""
}
