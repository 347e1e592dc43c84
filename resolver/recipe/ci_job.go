package recipe

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

// ciJob is one leg of a workflow's job, with each of its statements judged.
type ciJob struct {
	workflow.Job
	steps    []ciStep
	versions map[string]string
	// notRun names the steps that are left out whatever the job is used for.
	notRun []NotRun
}

// place is where a statement stands in its job.
type place struct{ step, position int }

func (p place) before(other place) bool {
	return p.step < other.step || p.step == other.step && p.position < other.position
}

func (j ciJob) at(p place) statement { return j.steps[p.step].statements[p.position] }

func (j ciJob) from() string {
	if j.ID == "" {
		return j.File
	}
	return j.File + ", job " + j.ID
}

func (j ciJob) leftOut(name, reason string) NotRun {
	return NotRun{Name: shortTitle(name), From: j.from(), Reason: reason}
}

// whole leaves the entire job out.
func (j ciJob) whole(reason string) NotRun { return j.leftOut(cmp.Or(j.ID, path.Base(j.File)), reason) }

// find returns the places of the statements that can run and have one of the roles.
func (j ciJob) find(roles ...role) []place {
	var found []place
	for i, step := range j.steps {
		for position, s := range step.statements {
			if slices.Contains(roles, s.role) && !s.unknown && (!step.optional || s.role <= roleInstall) {
				found = append(found, place{i, position})
			}
		}
	}
	return found
}

// commands returns one command for each step that has some of the places.
func (j ciJob) commands(places []place) []string {
	var commands []string
	for i, step := range j.steps {
		var positions []int
		for _, p := range places {
			if p.step == i {
				positions = append(positions, p.position)
			}
		}
		if command := step.command(positions...); command != "" && step.optional {
			commands = append(commands, tolerant(command))
		} else if command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

// tolerant keeps a command from failing. Its braces keep two parentheses apart, which would begin arithmetic.
func tolerant(command string) string { return "{ (" + command + ") || true; }" }

// inOrder makes one command of several that depend on each other, in a form that parts leaves whole.
func inOrder(commands []string) string {
	if len(commands) == 1 {
		return commands[0]
	}
	return "{ " + join(commands) + "; }"
}

func readJob(c classifier, source workflow.Job) ciJob {
	j := ciJob{Job: source, versions: map[string]string{}}
	var inherited []string
	for _, step := range source.Steps {
		versions := actionVersions(step)
		maps.Copy(j.versions, versions)
		script, known := actionScript(step)
		if known {
			step = script
		}
		if j.Skip = cmp.Or(j.Skip, stopsJob(step)); j.Skip != "" {
			break
		}
		if step.Run == "" && (known || versions != nil || isHousekeeping(step.Uses)) {
			continue
		}
		title := cmp.Or(step.Name, step.Uses, step.Run)
		if reason := cannotRun(step); reason != "" {
			j.notRun = append(j.notRun, j.leftOut(title, reason))
			continue
		}
		split, err := splitStep(c, step, inherited)
		if err != nil {
			j.notRun = append(j.notRun, j.leftOut(title, "its script cannot be read: "+err.Error()))
			continue
		}
		for position, s := range split.statements {
			if s.lasts && !s.unknown {
				inherited = append(inherited, s.text)
			}
			if reason := whyNot(s, split.optional); reason != "" {
				j.notRun = append(j.notRun, j.leftOut(split.nameOf(position), reason))
			}
		}
		j.steps = append(j.steps, split)
	}
	j.demoteScripts()
	if j.Skip == "" && j.Optional {
		j.Skip = "CI lets it fail"
	}
	return j
}

// otherTests is the word of a gate that CI runs as a test.
const otherTests = "other tests"

// demoteScripts makes gates of the further test commands that start no known runner. They may name no test, and
// a part of the check that fails on the base without naming one would leave every change unverified.
func (j ciJob) demoteScripts() {
	tests := j.find(roleTest)
	hasRunner := slices.ContainsFunc(tests, func(p place) bool { return j.at(p).runner })
	for i, p := range tests {
		if s := &j.steps[p.step].statements[p.position]; !s.runner && (hasRunner || i > 0) {
			s.role, s.word = roleGate, otherTests
		}
	}
}

// nameOf names a statement by its step where that does nothing else, and otherwise by its text.
func (s ciStep) nameOf(position int) string {
	own := s.statements[position].role
	differs := func(other statement) bool { return other.role > roleState && other.role != own }
	if slices.ContainsFunc(s.statements, differs) {
		return shortTitle(s.statements[position].text)
	}
	return s.title(position)
}

// stopsJob gives the reason why no later step could work without this one.
func stopsJob(step workflow.Step) string {
	switch {
	case strings.HasPrefix(step.Uses, "github/codeql-action/init"):
		return "it is an analysis that only GitHub can run"
	case step.Uses == "actions/download-artifact":
		return "it needs the files of another job"
	case step.Uses == "actions/checkout" && step.With["repository"] != "" && step.With["repository"] != workflow.Unknown:
		return "it checks out another repository"
	case step.Uses == "actions/checkout" && fromRoot(step.With["path"]) != ".":
		return "it checks the repository out into a folder of its own"
	}
	return ""
}

const needsRun = "it needs a secret, or a value that only a run on GitHub has"

func cannotRun(step workflow.Step) string {
	shell := path.Base(first(strings.Fields(step.Shell)))
	switch {
	case step.Skip != "":
		return step.Skip
	case step.Run == "":
		return "it is an action that only GitHub's runner can run"
	case step.Shell != "" && !oneOf(shell, "bash sh"):
		return "it is written for " + shortTitle(shell) + ", not for bash"
	case strings.Contains(step.Dir, workflow.Unknown):
		return needsRun
	}
	return ""
}

func whyNot(s statement, optional bool) string {
	switch {
	case s.role < rolePrepare:
		return ""
	case s.role == roleSystem:
		return "it needs root or Docker"
	case s.role == roleOnline:
		return "it publishes, or talks to an outside service"
	case s.role == roleSlow:
		return "it is a benchmark, a fuzzer or an end-to-end test"
	case s.unknown:
		return needsRun
	case optional && s.role > roleInstall:
		return "CI lets it fail"
	}
	return ""
}

// checksCode reports whether a job looks at the repository at all, unlike one that adds labels or sums up others.
func checksCode(job workflow.Job) bool {
	return job.Skip != "" || slices.ContainsFunc(job.Steps, func(step workflow.Step) bool {
		return strings.Contains(step.Uses, "checkout") || step.Skip != ""
	})
}
