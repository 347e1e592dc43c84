package resolver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const (
	maxRepairs = 2
	// The jobs of a matrix mostly fail alike, so a few tell all.
	maxShownJobs, maxJobLogs = 6, 40_000

	errNotOwnPull trigger.Ignored = "the pull request is not the bot's own"
	errOldHead    trigger.Ignored = "the workflow did not test the pull request's current head"
)

// repairJob mends what makes a workflow fail on the bot's own pull request.
type repairJob struct {
	pullJob
	workflow github.WorkflowRun
	// failed are the jobs to repair, and onBase names those that fail without the pull request too.
	failed []github.Job
	onBase []string
}

func (*repairJob) pushes() bool { return true }

func (*repairJob) instructions(*run) string { return prompts.Render("pull/repair-system", nil) }

func (*repairJob) finishTool(*run) tool.Tool { return newFinishTool[fixFinish](nil) }

func (j *repairJob) read(ctx context.Context, r *run) error {
	err := j.readPull(ctx, r, func() (err error) {
		if j.workflow, err = r.client.WorkflowRun(ctx, r.Trigger.WorkflowRunID); err == nil {
			j.failed, err = r.client.FailedJobs(ctx, j.workflow.ID)
		}
		return err
	})
	if err != nil {
		return err
	}
	onBase, err := r.client.FailedOnBase(ctx, j.workflow, j.pull.BaseSHA)
	j.failed = slices.DeleteFunc(j.failed, func(job github.Job) bool {
		if slices.Contains(onBase, job.Name) {
			j.onBase = append(j.onBase, code(job.Name))
		}
		return slices.Contains(onBase, job.Name)
	})
	return err
}

func (j *repairJob) admit(_ context.Context, r *run) error {
	repairs := 0
	for _, marker := range r.markers {
		if marker.Repair {
			repairs++
		}
	}
	switch {
	case !r.identity.Is(j.pull.Author) || !j.onOwnBranch(r.rules.BranchPrefix) || j.pull.Head != r.Trigger.HeadBranch:
		return errNotOwnPull
	case r.resumed: // its own push may have moved the head
	case j.pull.HeadSHA != r.Trigger.HeadSHA:
		return errOldHead
	case !j.workflow.Failed:
		return trigger.NotFailed
	case repairs >= maxRepairs:
		return trigger.Ignored("the pull request has had its two repairs")
	}
	if r.marker.Repair = r.resumed || len(j.failed) > 0; r.marker.Repair && repairs == maxRepairs-1 {
		r.notice("This is the last automatic repair. If CI fails again, comment %s with what to do.", code(r.config.Command))
	}
	j.leftOut = nil // nobody has just asked, so nobody expects the latest comments to count
	return j.admitPull(r)
}

func (j *repairJob) plan(ctx context.Context, r *run, heads map[string]string) error {
	failure := fmt.Sprintf("[%s](%s) failed", code(j.workflow.Name), j.workflow.URL)
	if len(j.onBase) > 0 {
		failure += fmt.Sprintf(". These of its jobs fail on %s too: %s", code(j.pull.Base), strings.Join(j.onBase[:min(len(j.onBase), maxShownJobs)], ", "))
	}
	r.notice("%s.", failure)
	if len(j.failed) == 0 {
		reason := "the workflow failed before any job did, so there is no log to go by"
		if len(j.onBase) > 0 {
			reason = "the failure also happens on the base, without this pull request"
		}
		return settled(j.onPull(Outcome{Kind: report.Answered, Reason: reason}))
	}
	aside := r.names().aside(j.pull.Number)
	if err := j.planHead(ctx, r, heads, aside); err != nil {
		return err
	}
	if r.task.Parent != r.Trigger.HeadSHA { // git knows of a push sooner than the API
		r.marker.Repair = false
		return errOldHead
	}
	r.task.Target.Name, r.task.Aside = j.pull.Head, Branch{Name: aside}
	if heads[checkout.BranchRef(aside)] != "" {
		r.task.Aside = r.spareBranch() // what waits there is another request's
	}
	// The attempt must count even if the run is killed, so the comment is no courtesy here.
	return r.status.put(ctx, r.marker, nil)
}

func (j *repairJob) brief(ctx context.Context, r *run) (event.Message, error) {
	facts, images, err := j.briefing(ctx, r, r.task.MergeBase, min(checkout.DefaultDiffBytes, r.contextTokens())/2)
	if err != nil {
		return event.Message{}, err
	}
	shown := j.failed[:min(len(j.failed), maxShownJobs)]
	facts.Workflow, facts.Jobs, facts.MoreJobs = j.workflow.Name, make([]briefing.Job, len(shown)), len(j.failed)-len(shown)
	var reading sync.WaitGroup
	for i, job := range shown {
		budget := max(min(maxJobLogs, r.contextTokens()/2)/len(shown), joblog.MinBudget)
		reading.Go(func() {
			facts.Jobs[i] = briefing.Job{Name: job.Name, Steps: job.FailedSteps, Log: r.failingPart(ctx, job, budget)}
		})
	}
	reading.Wait()
	return event.Message{Text: prompts.Render("pull/repair", facts), Images: images}, nil
}

// failingPart does without a log that cannot be read: the step's name may be enough.
func (r *run) failingPart(ctx context.Context, job github.Job, budget int) (part string) {
	err := r.client.JobLog(ctx, job.ID, func(log io.Reader) (err error) {
		part, err = joblog.FailingPart(log, budget)
		return err
	})
	if err != nil {
		r.notice("The log of %s could not be read: %s", code(job.Name), plain(err.Error()))
	}
	return part
}

func (j *repairJob) deliver(ctx context.Context, r *run, done *result) (Outcome, error) {
	if done.proof == nil {
		return j.onPull(r.answer(done)), nil
	}
	return j.pushToPull(ctx, r, done, r.title(done, "Repair "+j.workflow.Name))
}

// inherit makes a repair a request by whoever asked for the pull request, as of
// the time when they did. Whoever set off the workflow has no say.
func (r *run) inherit(ctx context.Context) error {
	var err error
	if r.rules, err = r.Rules(ctx, r.client); err != nil {
		return err
	}
	number, _, ok := names(r.rules.BranchPrefix).issueOf(r.Trigger.HeadBranch)
	if !ok {
		return trigger.NotOwnBranch
	}
	pull, err := r.client.FindPullRequest(ctx, r.Trigger.HeadBranch)
	if err != nil {
		return err
	} else if pull == nil {
		return trigger.Ignored("the branch has no open pull request")
	}
	issue, err := r.client.Issue(ctx, number)
	if err != nil {
		return err
	}
	_, markers, err := r.withoutStatus(ctx, issue)
	if err != nil {
		return err
	}
	// CI may fail before the run that opened the pull request has said so.
	var asked report.Marker
	for _, marker := range markers {
		if marker.Outcome == report.Opened || asked.Outcome != report.Opened {
			asked = marker
		}
	}
	if asked.At.IsZero() {
		return trigger.Ignored("there is no record of who asked for the pull request")
	}
	// A run from the command line was asked for by the holder of the credentials.
	self, err := r.client.Identity(ctx)
	r.Trigger.Number, r.Trigger.Sender, r.Trigger.At = pull.Number, cmp.Or(asked.Requester, self.Login), asked.At
	r.marker.Requester, r.marker.At = r.Trigger.Sender, asked.At
	return err
}
