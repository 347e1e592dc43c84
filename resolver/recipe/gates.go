package recipe

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	preCommitConfig = ".pre-commit-config.yaml"
	// gateVenvs holds, under HOME, the Python environments of the jobs that only have gates.
	gateVenvs = ".resolver/gates/"
	maxGates  = 20
)

// ToolSeconds names the variable that says how long set-up may compile one tool of a gate.
const ToolSeconds = "RESOLVER_TOOL_SECONDS"

// gateSet collects the gates of a recipe, and what they add to its set-up.
type gateSet struct {
	tree *tree
	// done is the set-up of the tests, and setup what the gates need beyond it.
	done, setup []string
	gates       []Gate
	notRun      []NotRun
	versions    map[string]string
	// texts holds the statements that some gate runs already, and kinds what each job's gates are for.
	texts, kinds map[string]bool
}

// addJob adds the gates of one leg. Those of an earlier leg of the same job are not repeated.
func (g *gateSet) addJob(j ciJob, givesTests bool) {
	var groups [][]place
	kinds := map[string]bool{}
	for _, group := range g.groupsOf(j, givesTests) {
		kind, text := j.from(), ""
		for _, p := range group {
			kind += " " + j.at(p).word
			text += j.at(p).dir + " " + strings.Replace(j.at(p).text, " run ", " ", 1) + "\n"
		}
		if !g.kinds[kind] && !g.texts[text] {
			groups = append(groups, group)
			kinds[kind], g.texts[text] = true, true
		}
	}
	maps.Copy(g.kinds, kinds)
	if groups == nil {
		return
	}
	g.addTools(j)
	lastGroup := groups[len(groups)-1]
	start, reason := g.prepare(j, lastGroup[len(lastGroup)-1])
	for _, group := range groups {
		name := j.gateName(group)
		if reason == "" && len(g.gates) >= maxGates {
			reason = "the check has as many gates as it can take"
		}
		if len(group) == 1 && j.at(group[0]).fixes() {
			g.notRun = append(g.notRun, j.leftOut(name, "it rewrites files, and checks nothing"))
			continue
		}
		if reason != "" {
			g.notRun = append(g.notRun, j.leftOut(name, reason))
			continue
		}
		command := start + inOrder(append(g.needs(j, group), j.commands(group)...))
		g.gates = append(g.gates, Gate{Name: name, Command: command, From: j.from()})
	}
}

// addTools asks for the tools that a job's actions provide. The tests decide on the languages' versions.
func (g *gateSet) addTools(j ciJob) {
	for tool, version := range j.versions {
		switch {
		case tool == rustComponents:
			g.versions[tool] = strings.Trim(g.versions[tool]+","+version, ",")
		case !oneOf(tool, "python node go rust java"):
			g.versions[tool] = cmp.Or(g.versions[tool], version)
		}
	}
}

func (j ciJob) gateName(group []place) string {
	step := j.steps[group[0].step]
	for _, p := range group {
		if j.at(p).role > roleUnknown && (len(group) == 1 && step.working() > 1 || step.name == "") {
			return shortTitle(j.at(p).text)
		}
	}
	return step.title(group[0].position)
}

// working counts the statements that check or build.
func (s ciStep) working() int {
	count := 0
	for _, statement := range s.statements {
		if statement.role >= roleBuild {
			count++
		}
	}
	return count
}

// groupsOf returns the statements of each gate. Calls that stand alone are gates of their own, so that one which
// fails on the base hides no other.
func (g *gateSet) groupsOf(j ciJob, givesTests bool) [][]place {
	roles := []role{roleGate}
	// The builds of any other job are for another configuration.
	if givesTests || j.tests() == nil && j.drawbacks() <= 1 {
		roles = append(roles, roleBuild)
	}
	if j.tests() == nil && purposeOfName(j.ID+" "+j.Name).role == roleGate {
		roles = append(roles, roleUnknown)
	}
	var groups [][]place
	for i := range j.steps {
		outside := func(p place) bool { return p.step != i }
		own := slices.DeleteFunc(j.find(roles...), func(p place) bool {
			vague := j.at(p).word == otherTests || oneOf(j.at(p).word, vagueGateWords)
			return outside(p) || g.inSetup(j, p) || j.belongsToTests(p) || vague && !givesTests && j.tests() != nil
		})
		if len(own) == 0 {
			continue
		}
		alone := !slices.ContainsFunc(own, func(p place) bool {
			return j.at(p).role != roleGate || j.at(p).word == "diff" || len(j.at(p).words) == 0 || !j.at(p).plain
		})
		rest := slices.DeleteFunc(j.find(roleNone, roleUnknown), outside)
		rest = slices.DeleteFunc(rest, func(p place) bool { return j.at(p).onlyPrints() || slices.Contains(own, p) })
		if alone && len(rest) == 0 {
			groups = append(groups, slices.Collect(slices.Chunk(own, 1))...)
		} else {
			groups = append(groups, append(own, rest...))
		}
	}
	return groups
}

// fixes reports whether a statement starts a task such as "lint:fix".
func (s statement) fixes() bool {
	return containsAny(nameWords(strings.Join(operands(s.words), " ")), "fix autofix") && !containsAny(s.words, "--check")
}

func (s statement) onlyPrints() bool {
	return s.role == roleNone && s.words != nil && !oneOf(s.words[0], "test [ grep jq")
}

// inSetup reports whether the set-up of the tests does a build already.
func (g *gateSet) inSetup(j ciJob, p place) bool {
	return j.at(p).role == roleBuild && slices.ContainsFunc(g.done, func(command string) bool {
		return strings.Contains(command, j.at(p).text)
	})
}

// needs returns the earlier commands that a gate builds on: builds, and for a comparison the step that wrote the files.
func (g *gateSet) needs(j ciJob, group []place) []string {
	start := group[0]
	compares := j.at(start).word == "diff"
	return j.commands(slices.DeleteFunc(j.find(roleBuild, roleGate, roleUnknown), func(p place) bool {
		if p.step >= start.step || g.inSetup(j, p) {
			return true
		}
		if compares && p.step == start.step-1 {
			return false
		}
		return j.at(p).role != roleBuild || j.at(p).onlyCompiles()
	}))
}

// prepare adds the job's installs to the set-up, where they can neither fail it nor change what the tests use.
// It returns the bash that starts each of the job's gates, or else why they cannot run.
func (g *gateSet) prepare(j ciJob, last place) (start, reason string) {
	places := slices.DeleteFunc(j.find(rolePrepare, roleInstall), func(p place) bool { return !p.before(last) })
	isNew := func(command string) bool { return !slices.Contains(g.done, command) }
	commands := j.tools(g.tree)
	if slices.ContainsFunc(j.installing(places), isNew) {
		if slices.ContainsFunc(places, func(p place) bool { return j.at(p).changesDependencies() }) {
			return "", "its job changes the dependencies that the tests use"
		}
		if slices.ContainsFunc(places, func(p place) bool { return strings.HasPrefix(j.at(p).text, "cargo install") }) {
			return "", "its job would have to compile its tools first"
		}
		if j.usesPython() {
			name := strings.Join(nameWords(path.Base(j.File)+" "+j.ID), "-")
			folder := `"$HOME"/` + Quote(gateVenvs+name)
			commands = append(commands, makeVenv(folder))
			start = "export UV_PROJECT_ENVIRONMENT=" + folder + " && . " + folder + "/bin/activate && "
		}
		for _, command := range j.keepingModules().installing(places) {
			commands = append(commands, start+command)
		}
	}
	for _, p := range j.find(roleGate) {
		if launcher, _, found := strings.Cut(j.at(p).text, "pre-commit run"); found && j.at(p).words != nil {
			commands = append(commands, start+launcher+"pre-commit install-hooks")
		}
	}
	for _, command := range commands {
		if !isNew(command) {
			continue
		}
		if strings.Contains(command, "go install") { // compiling a linter must leave time for the tests
			command = `timeout "${` + ToolSeconds + `:-0}" bash -c ` + Quote(command)
		}
		g.setup = appendNew(g.setup, tolerant(command))
	}
	return start, ""
}

func (s statement) installsModules() bool {
	global := containsAny(s.words, "-g --global global")
	return s.role == roleInstall && oneOf(first(s.words), "npm pnpm yarn bun") && !global
}

func (s statement) changesDependencies() bool {
	return s.installsModules() && len(operands(s.words)) > 2 ||
		s.role == roleInstall && oneOf(first(s.words), "go cargo") && containsAny(s.words, "update -u")
}

// keepingModules returns the job with installs that leave alone a node_modules which is there already.
func (j ciJob) keepingModules() ciJob {
	j.steps = slices.Clone(j.steps)
	for i, step := range j.steps {
		j.steps[i].statements = slices.Clone(step.statements)
		for position, s := range step.statements {
			if s.installsModules() && optionValue(s.words, "--prefix --cwd --dir -C") == "" {
				j.steps[i].statements[position].text = "{ [ -d node_modules ] || " + s.text + "; }"
			}
		}
	}
	return j
}

// addPreCommit adds the repository's pre-commit hooks, unless a workflow runs them.
func (g *gateSet) addPreCommit() {
	runs := func(gate Gate) bool {
		return strings.Contains(gate.Command, "pre-commit") || strings.Contains(gate.Command, "prek ")
	}
	if !g.tree.has(".", preCommitConfig) || slices.ContainsFunc(g.gates, runs) {
		return
	}
	g.setup = append(g.setup, tolerant(pythonTool("pre-commit")+" && pre-commit install-hooks"))
	// That hook forbids a commit on the default branch, and says nothing of the files.
	command := "SKIP=no-commit-to-branch pre-commit run --all-files"
	g.gates = append(g.gates, Gate{Name: "pre-commit", Command: command, From: preCommitConfig})
}
