package fakegithub

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

// Job is one job of a workflow run.
type Job struct {
	Name       string
	Conclusion string // "success" if empty
	Step       string // the name of its one step; "Run" if empty
	Log        string // served with a timestamp before each line, as GitHub does

	id int64
}

// RunSpec describes a finished workflow run.
type RunSpec struct {
	Workflow string // "CI" if empty
	Head     string // a branch, or "owner:branch" in a fork; the default branch if empty
	SHA      string // the head of that branch if empty
	Actor    string // the repository's owner if empty
	Jobs     []Job
}

// Run is a finished workflow run.
type Run struct {
	RunSpec
	ID         int64
	Conclusion string // that of the first job that did not succeed
	Event      *Event // workflow_run.completed

	repo, headRepo *Repo
	number         int
	trigger        string
	pulls          []*Pull
	at             time.Time
}

// CompleteRun records a workflow run that has just ended.
func (r *Repo) CompleteRun(spec RunSpec) *Run {
	s := r.server
	defer s.lock()()
	run := &Run{RunSpec: spec, ID: s.newWideID(), repo: r, number: len(r.runs) + 1, trigger: "push", at: s.Now()}
	run.headRepo, run.Head = r.findHead(cmp.Or(spec.Head, r.DefaultBranch))
	run.Workflow, run.Actor = cmp.Or(spec.Workflow, "CI"), cmp.Or(spec.Actor, r.Owner)
	run.SHA = cmp.Or(spec.SHA, run.headRepo.ref(heads+run.Head))
	run.Jobs = each(spec.Jobs, func(j Job) Job {
		j.id, j.Conclusion, j.Step = s.newWideID(), cmp.Or(j.Conclusion, "success"), cmp.Or(j.Step, "Run")
		return j
	})
	run.Conclusion = "success"
	failed := func(j Job) bool { return j.Conclusion != "success" && j.Conclusion != "skipped" }
	if i := slices.IndexFunc(run.Jobs, failed); i >= 0 {
		run.Conclusion = run.Jobs[i].Conclusion
	}
	pulls := where(r.pulls(), func(p *Pull) bool {
		return p.State == "open" && p.headRepo == run.headRepo && p.Head == run.Head
	})
	if len(pulls) > 0 {
		run.trigger = "pull_request"
	}
	if run.headRepo == r { // GitHub lists none for forks
		run.pulls = pulls
	}
	r.runs = append(r.runs, run)
	workflow := object{"id": run.workflowID(), "name": run.Workflow, "path": run.path(), "state": "active"}
	run.Event = r.emit("workflow_run", "completed", run.Actor, object{"workflow_run": run.json(), "workflow": workflow})
	return run
}

// FailCI records a run of the workflow "CI" whose job "test" failed with this
// log on the pull request's head.
func (p *Pull) FailCI(log string) *Run {
	job := Job{Name: "test", Conclusion: "failure", Log: log}
	return p.repo.CompleteRun(RunSpec{Head: p.headRepo.Owner + ":" + p.Head, Actor: p.Author, Jobs: []Job{job}})
}

// JobID is the id of one of the run's jobs.
func (run *Run) JobID(index int) int64 { return run.Jobs[index].id }

func (run *Run) workflowID() int64 { return int64(crc32.ChecksumIEEE([]byte(run.Workflow)) >> 4) }

func (run *Run) path() string { return ".github/workflows/" + slugOf(run.Workflow) + ".yml" }

func slugOf(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "-")) }

func (run *Run) url() string { return run.repo.apiURL("/actions/runs/%d", run.ID) }

func (run *Run) page() string { return fmt.Sprintf("%s/actions/runs/%d", run.repo.URL, run.ID) }

func (run *Run) json() object {
	r, head := run.repo, run.repo.log("-1", run.SHA)[0]
	side := func(ref, sha string) object {
		return object{"ref": ref, "sha": sha, "repo": object{"id": r.ID, "url": r.apiURL(""), "name": r.Name}}
	}
	return object{
		"id": run.ID, "node_id": "WFR_kw" + decimal(run.ID),
		"name": run.Workflow, "display_title": run.Workflow, "path": run.path(),
		"head_branch": run.Head, "head_sha": run.SHA, "run_number": run.number, "run_attempt": 1, "event": run.trigger,
		"status": "completed", "conclusion": run.Conclusion, "workflow_id": run.workflowID(),
		"url": run.url(), "html_url": run.page(), "created_at": run.at, "updated_at": run.at, "run_started_at": run.at,
		"workflow_url":    r.apiURL("/actions/workflows/%d", run.workflowID()),
		"check_suite_url": r.apiURL("/check-suites/%d", run.ID),
		"actor":           r.server.userJSON(run.Actor), "triggering_actor": r.server.userJSON(run.Actor),
		"repository": r.json(), "head_repository": run.headRepo.json(),
		"head_commit": object{
			"id": head.SHA, "tree_id": head.Tree, "message": head.Message, "timestamp": head.Committer.Date,
			"author": head.Author, "committer": head.Committer,
		},
		"pull_requests": each(run.pulls, func(p *Pull) object {
			return object{
				"id": p.ID, "number": p.Number, "url": p.url(),
				"head": side(p.Head, p.HeadSHA), "base": side(p.Base, p.baseSHA),
			}
		}),
	}.withURLs(run.url(), "jobs logs cancel rerun artifacts")
}

func (run *Run) jobJSON(j Job) object {
	done := object{"status": "completed", "conclusion": j.Conclusion, "started_at": run.at, "completed_at": run.at}
	return object{
		"id": j.id, "node_id": "CR_kw" + decimal(j.id), "name": j.Name,
		"run_id": run.ID, "run_url": run.url(), "run_attempt": 1,
		"head_sha": run.SHA, "head_branch": run.Head, "workflow_name": run.Workflow, "created_at": run.at,
		"url": run.repo.apiURL("/actions/jobs/%d", j.id), "html_url": run.page() + "/job/" + decimal(j.id),
		"check_run_url": run.repo.apiURL("/check-runs/%d", j.id), "labels": []string{"ubuntu-latest"},
		"runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil,
		"steps": []object{object{"name": j.Step, "number": 1}.with(done)},
	}.with(done)
}

// stampedLog starts with a byte order mark, as GitHub's logs do.
func (run *Run) stampedLog(j Job) []byte {
	stamp := run.at.Format("2006-01-02T15:04:05.0000000Z ")
	log := append(make([]byte, 0, len(j.Log)+(strings.Count(j.Log, "\n")+2)*len(stamp)), "\uFEFF"...)
	for line := range strings.Lines(j.Log) {
		log = append(append(log, stamp...), line...)
	}
	return log
}
