package recipe

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

const copilotSetup = "copilot-setup-steps"

// source is where a set-up or a check is taken from. Where it has nothing to say, the manifests take its place.
type source int

const (
	sourceManifests source = iota
	sourceWorkflows
	sourceCopilot
	// sourcePlain is the manifests without the task files of tox and its like.
	sourcePlain
)

type pairing struct{ setup, check source }

// Candidates lists the recipes to try on the base, best first. There is always one.
// A position in the list stands for the same sources whatever the changed paths are.
func Candidates(fsys fs.FS, changed []string) []Recipe {
	whole := readSources(fsys, nil)
	narrowed := whole
	if len(changed) > 0 {
		narrowed = readSources(fsys, changed)
	}
	var seen [][3]string
	var found []Recipe
	for _, pair := range whole.pairings() {
		r := whole.candidate(pair)
		key := [3]string{r.Setup, r.Check, r.Toolchains()}
		if slices.Contains(seen, key) {
			continue
		}
		seen = append(seen, key)
		if len(changed) > 0 {
			r = narrowed.candidate(pair)
		}
		found = append(found, r)
	}
	return found
}

// WithoutCI returns the recipe for a repository that has set its own check. It has no gates, and of the
// workflows it takes only Copilot's set-up steps.
func WithoutCI(fsys fs.FS, changed []string) Recipe {
	s := readSources(fsys, changed)
	return Provide(fsys, s.commands(pairing{sourceCopilot, sourceManifests}))
}

// sources holds all that a repository says of how it is set up and checked.
type sources struct {
	tree             *tree
	manifests, plain Recipe
	copilot          []ciJob
	// jobs are those that the change starts, best first, and tests those of them that make up the check.
	jobs, tests []ciJob
	// versions are those that CI tests with, and untested the changed packages that its tests do not reach.
	versions map[string]string
	untested []project
}

func readSources(fsys fs.FS, changed []string) sources {
	s := sources{tree: newTree(fsys)}
	s.manifests = fromManifests(s.tree, changed)
	plain := *s.tree
	plain.plain = true
	s.plain = fromManifests(&plain, changed)
	c := newClassifier(s.tree, ".")
	for _, name := range []string{copilotSetup + ".yml", copilotSetup + ".yaml"} {
		for _, job := range workflow.Jobs(fsys, workflow.Folder+"/"+name) {
			if job.ID == copilotSetup && job.Skip == "" && s.copilot == nil {
				s.copilot = []ciJob{readJob(c, job)}
			}
		}
	}
	for _, job := range workflow.OnPullRequest(fsys) {
		if job.ID != copilotSetup && checksCode(job) && job.Concerns(changed) {
			s.jobs = append(s.jobs, readJob(c, job))
		}
	}
	s.tests = testJobs(s.tree, s.jobs, changed)
	s.jobs = ranked(s.jobs, changed)
	if s.tests != nil {
		s.versions, s.untested = s.tests[0].versionsAmong(s.jobs), uncovered(s.tree, s.tests, changed)
	}
	// The manifests' recipe reads those tools' files, and sets up an environment that the agent can use too.
	if s.manifests.Check != "" && len(s.tests) == 1 && s.tests[0].delegates() {
		s.tests = nil
	}
	return s
}

// pairings lists what is worth a try.
func (s sources) pairings() []pairing {
	var pairs []pairing
	if s.copilot != nil {
		pairs = append(pairs, pairing{sourceCopilot, sourceWorkflows})
	}
	if s.tests != nil {
		pairs = append(pairs, pairing{sourceWorkflows, sourceWorkflows})
	}
	if s.tests != nil && s.manifests.Setup != "" {
		pairs = append(pairs, pairing{sourceManifests, sourceWorkflows})
	}
	return append(pairs, pairing{sourceManifests, sourceManifests}, pairing{sourcePlain, sourcePlain})
}

func (s sources) candidate(pair pairing) Recipe {
	r := s.commands(pair)
	setup := parts(r.Setup)
	gates := s.gatesBeside(setup)
	if gates.setup != nil {
		r.Setup = join(append(setup, gates.setup...))
	}
	for tool, version := range gates.versions {
		if _, declared := r.Versions[tool]; !declared || tool == rustComponents {
			r.Versions[tool] = strings.Trim(r.Versions[tool]+","+version, ",")
		}
	}
	r.Gates, r.NotRun = gates.gates, s.notRun(s.jobsOf(pair.check), gates)
	if len(r.Versions) == 0 {
		r.Versions = nil
	}
	return Provide(s.tree.fsys, r)
}

func (s sources) jobsOf(from source) []ciJob {
	return map[source][]ciJob{sourceWorkflows: s.tests, sourceCopilot: s.copilot}[from]
}

// commands returns the set-up and the check of a pairing.
func (s sources) commands(pair pairing) Recipe {
	r := s.manifests
	if pair.setup == sourcePlain {
		r = s.plain
	}
	r.Folders, r.Versions = maps.Clone(r.Folders), map[string]string{}
	setupJobs, checkJobs := s.jobsOf(pair.setup), s.jobsOf(pair.check)
	if setupJobs != nil && r.SetupFrom != setupScript {
		setup, builds := s.setupOf(setupJobs)
		r.Setup, r.Builds, r.SetupFrom = join(setup), builds, jobNames(setupJobs)
		if slices.ContainsFunc(setupJobs, ciJob.usesPython) {
			r.Folders["VIRTUAL_ENV"] = venv
		}
	}
	if checkJobs != nil {
		checks := checksOf(checkJobs)
		for _, p := range s.untested {
			checks = appendNew(checks, p.check)
			if r.SetupFrom != setupScript {
				r.Setup, r.Builds = join(appendNew(parts(r.Setup), p.setup)), r.Builds || p.builds
			}
		}
		r.Check, r.CheckFrom = withHook(s.tree, checks, jobNames(checkJobs))
	}
	if pair == (pairing{sourceManifests, sourceManifests}) {
		maps.Copy(r.Versions, s.versions)
	}
	for _, j := range slices.Backward(slices.Concat(setupJobs, checkJobs)) {
		maps.Copy(r.Versions, j.versionsAmong(s.jobs))
		if j.calls("uv") {
			r.Folders["UV_PROJECT_ENVIRONMENT"] = venv
		}
	}
	return r
}

func (s sources) setupOf(jobs []ciJob) (commands []string, builds bool) {
	for _, j := range jobs {
		own, ownBuilds := j.setup(s.tree)
		for _, command := range own {
			commands = appendNew(commands, command)
		}
		builds = builds || ownBuilds
	}
	return commands, builds
}

func checksOf(jobs []ciJob) []string {
	var checks []string
	for _, j := range jobs {
		for _, check := range j.checks() {
			checks = appendNew(checks, check)
		}
	}
	return checks
}

func jobNames(jobs []ciJob) string {
	var names []string
	for _, j := range jobs {
		names = appendNew(names, j.from())
	}
	return strings.Join(names, "; ")
}

// gatesBeside finds the gates for a recipe whose tests have this set-up.
func (s sources) gatesBeside(setup []string) *gateSet {
	gates := &gateSet{
		tree: s.tree, done: setup, versions: map[string]string{}, texts: map[string]bool{}, kinds: map[string]bool{},
	}
	for i, j := range slices.Concat(s.tests, s.jobs) {
		if j.Skip == "" {
			gates.addJob(j, i < len(s.tests))
		}
	}
	gates.addPreCommit()
	return gates
}
