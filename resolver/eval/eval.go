package eval

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Evaluation runs instances and adds their predictions to Output.
type Evaluation struct {
	// Pipeline needs no GitHub.
	Pipeline *resolver.Pipeline
	Source   Source
	Output   *Predictions
	Workers  int
	Watcher  Watcher
}

// Watcher is told of progress, by several goroutines at once.
type Watcher interface {
	// Event gives each event of an instance's log in order, those of an interrupted run too.
	Event(id string, e event.Event)
	// Ended gives the prediction, or the reason why there is none.
	Ended(id string, prediction Prediction, err error)
}

// Run gives each instance without a prediction one attempt. An instance that
// ends before the model's first reply gets no prediction, so the next Run tries
// it again. One that is cancelled goes on where it was.
func (e *Evaluation) Run(ctx context.Context, instances []Instance) error {
	// The pipeline must take a cancel as a pause, and not as the run's end.
	running, pause := context.WithCancelCause(context.WithoutCancel(ctx))
	defer pause(nil)
	defer context.AfterFunc(ctx, func() { pause(interrupt.ErrHandedOver) })()
	var group errgroup.Group
	group.SetLimit(max(e.Workers, 1))
	for _, instance := range instances {
		if _, done := e.Output.Get(instance.ID); done {
			continue
		}
		group.Go(func() error {
			if ctx.Err() != nil || running.Err() != nil {
				return nil
			}
			err := e.settle(running, instance)
			if err != nil {
				pause(interrupt.ErrHandedOver)
			}
			return err
		})
	}
	return group.Wait()
}

// settle fails only if a result cannot be kept, which would waste all further work.
func (e *Evaluation) settle(ctx context.Context, instance Instance) error {
	attempt := attemptAt(e.folder(), e.Output, instance)
	prediction, err := e.predict(ctx, instance, attempt)
	if errors.Is(err, interrupt.ErrHandedOver) {
		return nil
	} else if err != nil {
		e.Watcher.Ended(instance.ID, prediction, err)
		return nil
	}
	if err := e.Output.add(prediction); err != nil {
		return err
	}
	e.Watcher.Ended(instance.ID, prediction, nil)
	return attempt.forget()
}

func (e *Evaluation) predict(ctx context.Context, instance Instance, attempt attempt) (Prediction, error) {
	problem, err := e.Source.problem(instance)
	if err != nil {
		return Prediction{}, err
	}
	id, err := attempt.runID(instance)
	if err != nil {
		return Prediction{}, err
	}
	log, err := event.OpenFile(e.folder().LogPath(id))
	if err != nil {
		return Prediction{}, err
	}
	defer log.Close()
	watch := func(each event.Event) { e.Watcher.Event(instance.ID, each) }
	for _, earlier := range log.Since(0) {
		watch(earlier)
	}
	log.Subscribe(watch)

	pipeline := e.pipelineFor(instance)
	request := pipeline.ForProblem(problem)
	request.ID, request.Log, request.Checkpoint = id, log, attempt
	request.Postpone = func(error) bool { return true } // the next evaluation tries again
	outcome, err := pipeline.Run(ctx, request)
	totals := event.Sum(log.Since(0))
	if outcome.Kind == "" {
		return Prediction{}, err
	} else if totals.Steps == 0 {
		unbegun := errors.New(cmp.Or(outcome.Reason, "the model never replied"))
		return Prediction{}, errors.Join(cmp.Or(err, unbegun), attempt.forget())
	}
	prediction := Prediction{
		ID: instance.ID, Model: e.Output.model, Outcome: outcome.Kind, Proof: outcome.Proof, Reason: outcome.Reason, Run: id,
		Steps: totals.Steps, Cost: totals.Cost,
	}
	return prediction, prediction.readPatch(e.folder().PatchPath(id))
}

func (p *Prediction) readPatch(path string) error {
	patch, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	p.Patch = string(patch)
	if !utf8.Valid(patch) {
		warning := "the patch is not UTF-8, which JSON cannot hold: the exact one is " + path
		p.Reason = strings.TrimPrefix(p.Reason+"; "+warning, "; ")
	}
	return err
}

func (e *Evaluation) pipelineFor(instance Instance) *resolver.Pipeline {
	pipeline, image := *e.Pipeline, imageFor(instance, config.Merge(e.Pipeline.Settings))
	pipeline.Restrict = func(settings *config.Config, _ trigger.Trigger) error {
		settings.Image = cmp.Or(image, settings.Image)
		return nil
	}
	return &pipeline
}

func (e *Evaluation) folder() state.Folder {
	return state.Folder(config.Merge(e.Pipeline.Settings).StateDir)
}
