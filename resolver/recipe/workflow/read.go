package workflow

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

const (
	maxFiles = 100
	// maxDepth bounds the nesting of actions and workflows, and so ends a cycle.
	maxDepth = 8
	// maxWork bounds the legs and steps of one workflow.
	maxWork = 10000
)

// OtherSystem is the Skip of a leg that does not run on Linux.
const OtherSystem = "it runs on another kind of machine"

const tooMuch = "the workflow is too long or too deeply nested"

var otherSystem = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)windows|mac-?os|osx|\barm|aarch64|s390|ppc64|gpu`)
})

// OnPullRequest returns the jobs that a new pull request starts, by its own event or by the push of its branch.
func OnPullRequest(fsys fs.FS) []Job {
	entries, _ := fs.ReadDir(fsys, Folder) // a repository need have none
	var jobs []Job
	for _, entry := range entries[:min(len(entries), maxFiles)] {
		if extension := path.Ext(entry.Name()); extension == ".yml" || extension == ".yaml" {
			jobs = append(jobs, read(fsys, path.Join(Folder, entry.Name()), pullRequestEvent)...)
		}
	}
	return jobs
}

// Jobs returns those of one workflow, whatever starts it.
func Jobs(fsys fs.FS, name string) []Job {
	return read(fsys, name, func(file) string { return "workflow_dispatch" })
}

func pullRequestEvent(f file) string {
	events := f.triggers()
	on, found := events["pull_request"]
	if found && (on.Types == nil || slices.Contains(on.Types, "opened") || slices.Contains(on.Types, "synchronize")) {
		return "pull_request"
	}
	on, found = events["push"]
	everyBranch := on.Branches == nil && on.Tags == nil
	if found && (everyBranch || slices.Contains(on.Branches, "**") || slices.Contains(on.Branches, "*")) {
		return "push"
	}
	return ""
}

func read(fsys fs.FS, name string, eventOf func(file) string) []Job {
	r := &reader{fsys: fsys, files: map[string]parsed{}}
	f, err := r.open(name)
	if err != nil {
		return []Job{{File: name, Skip: unreadable(name, err)}}
	}
	event := eventOf(f)
	if event == "" {
		return nil
	}
	on := f.triggers()[event]
	return r.jobs(f, Job{File: name, paths: on.Paths, ignoredPaths: on.IgnoredPaths}, newScope(event), 0)
}

func unreadable(name string, err error) string {
	return name + " cannot be read: " + strings.Join(strings.Fields(err.Error()), " ")
}

// reader expands one workflow.
type reader struct {
	fsys  fs.FS
	files map[string]parsed
	work  int
}

type parsed struct {
	file file
	err  error
}

func (r *reader) open(name string) (file, error) {
	if _, done := r.files[name]; !done {
		f, err := parse(r.fsys, name)
		r.files[name] = parsed{f, err}
	}
	return r.files[name].file, r.files[name].err
}

// jobs expands a workflow's jobs, each of which starts as a copy of caller.
func (r *reader) jobs(f file, caller Job, s scope, depth int) []Job {
	var jobs []Job
	for i := 0; i+1 < len(f.Jobs.Content); i += 2 {
		written := decode[job](f.Jobs.Content[i+1])
		if !s.holds(written.If) {
			continue
		}
		for _, matrix := range legs(s.fill(valueOf(&written.Strategy.Matrix))) {
			inLeg, leg := s.with("matrix", matrix), caller
			leg.ID = path.Join(caller.ID, f.Jobs.Content[i].Value)
			leg.Name = strings.TrimSpace(caller.Name + " " + inLeg.text(written.Name))
			leg.Matrix = slices.Concat(caller.Matrix, texts(matrix))
			leg.Optional = caller.Optional || inLeg.isSet(written.Optional)
			r.work++
			switch {
			case r.work > maxWork || depth > maxDepth:
				leg.Skip = tooMuch
				return append(jobs, leg)
			case written.Uses != "":
				jobs = append(jobs, r.called(written, leg, inLeg, depth)...)
			default:
				jobs = append(jobs, r.leg(f, written, leg, inLeg))
			}
		}
	}
	return jobs
}

func (r *reader) called(written job, caller Job, s scope, depth int) []Job {
	if !strings.HasPrefix(written.Uses, "./") {
		caller.Skip = "it calls a workflow of another repository"
		return []Job{caller}
	}
	f, err := r.open(path.Clean(written.Uses))
	if err != nil {
		caller.Skip = unreadable(written.Uses, err)
		return []Job{caller}
	}
	inputs := defaultInputs(f.triggers()["workflow_call"].Inputs, s)
	for name, node := range written.With {
		inputs[strings.ToLower(name)] = s.fill(valueOf(&node))
	}
	return r.jobs(f, caller, s.with("inputs", inputs), depth+1)
}

func defaultInputs(declared map[string]input, s scope) object {
	inputs := object{}
	for name, input := range declared {
		inputs[strings.ToLower(name)] = s.fill(valueOf(&input.Default))
	}
	return inputs
}

func (r *reader) leg(f file, written job, leg Job, s scope) Job {
	if slices.ContainsFunc(texts(s.fill(valueOf(&written.RunsOn))), otherSystem().MatchString) {
		leg.Skip = OtherSystem
		return leg
	}
	if !written.Environment.IsZero() {
		leg.Skip = "it uses a deployment environment"
		return leg
	}
	s, env := withEnv(s, nil, f.Env)
	s, env = withEnv(s, env, written.Env)
	leg.Container = s.text(image(&written.Container))
	for _, name := range slices.Sorted(maps.Keys(written.Services)) {
		service := written.Services[name]
		filled := Service{Name: name, Image: s.text(service.Image), Env: s.table(service.Env)}
		filled.Options = s.text(service.Options)
		for _, port := range service.Ports {
			filled.Ports = append(filled.Ports, s.text(port))
		}
		if filled.Image != "" {
			leg.Services = append(leg.Services, filled)
		}
	}
	leg.Steps = r.steps(written.Steps, Step{
		Env:   env,
		Shell: cmp.Or(written.Defaults.Run.Shell, f.Defaults.Run.Shell),
		Dir:   cmp.Or(written.Defaults.Run.Dir, f.Defaults.Run.Dir),
	}, s, 0)
	return leg
}

func image(container *yaml.Node) string {
	if name, isText := valueOf(container).(string); isText {
		return name
	}
	return decode[Service](container).Image
}

// withEnv adds variables to outer. To expressions, one whose value is unknown is not set.
func withEnv(s scope, outer, templates map[string]string) (scope, map[string]string) {
	env := map[string]string{}
	maps.Copy(env, outer)
	maps.Copy(env, s.table(templates))
	context := object{}
	for name, value := range env {
		if known(value) {
			context[strings.ToLower(name)] = value
		}
	}
	return s.with("env", context), env
}

// steps expands a list of steps, which take their defaults from outer.
func (r *reader) steps(list []step, outer Step, s scope, depth int) []Step {
	var steps []Step
	for _, written := range list {
		r.work++
		if r.work > maxWork || depth > maxDepth {
			return append(steps, Step{Name: cmp.Or(outer.Name, written.Name), Skip: tooMuch})
		}
		inStep, env := withEnv(s, outer.Env, written.Env)
		if !inStep.holds(written.If) {
			continue
		}
		filled := Step{
			Name: inStep.text(written.Name), Env: env, With: inStep.table(written.With),
			Optional: outer.Optional || inStep.isSet(written.Optional),
		}
		switch {
		case strings.HasPrefix(written.Uses, "./"):
			filled.Name = cmp.Or(filled.Name, written.Uses)
			steps = append(steps, r.action(path.Clean(written.Uses), filled, inStep, depth)...)
			continue
		case written.Uses != "":
			filled.Uses, filled.Ref, _ = strings.Cut(strings.ToLower(written.Uses), "@")
		default:
			filled.Run = inStep.text(written.Run)
			filled.Shell = inStep.text(cmp.Or(written.Shell, outer.Shell))
			filled.Dir = inStep.text(cmp.Or(written.Dir, outer.Dir))
		}
		steps = append(steps, filled)
	}
	return steps
}

// action returns the steps of the repository's own action in dir.
func (r *reader) action(dir string, caller Step, s scope, depth int) []Step {
	name := path.Join(dir, "action.yaml")
	if _, err := fs.Stat(r.fsys, name); err != nil {
		name = path.Join(dir, "action.yml")
	}
	f, err := r.open(name)
	if err != nil {
		return []Step{{Name: caller.Name, Skip: unreadable(name, err)}}
	}
	if f.Runs.Using != "composite" {
		return []Step{{Name: caller.Name, Skip: "it is an action that only GitHub's runner can run"}}
	}
	inputs := object{}
	for key, value := range defaultInputs(f.Inputs, s) {
		inputs[key] = textOf(value) // an action's inputs are all text
	}
	for key, value := range caller.With {
		inputs[strings.ToLower(key)] = value
	}
	github := maps.Clone(s["github"].(partial))
	github["action_path"] = Workspace + "/" + dir
	return r.steps(f.Runs.Steps, caller, s.with("inputs", inputs).with("github", github), depth+1)
}
