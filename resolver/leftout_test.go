package resolver_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

var ignoresOut = fakegithub.Files{".gitignore": "out/\n"}

// inOneReply makes the calls of several steps at once.
func inOneReply(steps ...llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		reply, err := steps[0](request)
		for i, step := range steps[1:] {
			more, _ := step(request)
			more.Message.Calls[0].ID += strings.Repeat("x", i+1)
			reply.Message.Calls = append(reply.Message.Calls, more.Message.Calls...)
		}
		return reply, err
	}
}

func TestWhatIsLeftOutIsNamedAtNoCostOfAStep(t *testing.T) {
	t.Parallel()
	s := story.New(t, ignoresOut)
	run := s.Run(s.Label(), story.Write("out/notes.txt", "x"), story.Write("add.sh", story.Fixed),
		inOneReply(story.Bash("mkdir __pycache__; touch __pycache__/a.pyc; git add -A"), story.Finish("Done.")),
	).Want(record.Opened)
	if seen := run.Seen(); strings.Count(seen, `"out/notes.txt": ignored by git`) != 1 || !strings.Contains(seen, "git add -f") {
		t.Error(seen)
	}
	named := []string{"Left out `out/notes.txt`: ignored by git.", "Left out `__pycache__/`: a cache or build product."}
	story.Holds(t, run.Summary(s.Issue), named...)
	story.Holds(t, s.Repo.Pulls()[0].Body, named...)
	wantFiles(t, s, issueBranch, ignoresOut, fixedFile)
}

func TestAFinishThatCouldNotKnowIsSentBackOnce(t *testing.T) {
	t.Parallel()
	s := story.New(t, ignoresOut)
	run := s.Run(s.Label(),
		inOneReply(story.Write("out/release.sh", "x"), story.Write("out/scratch", "x"), story.Finish("Done.")),
		story.Bash("git add -f out/release.sh"), story.Finish("Done."),
	).Want(record.Opened)
	story.Holds(t, run.Seen(), "You cannot finish yet", `"out/release.sh": ignored by git`)
	story.Holds(t, run.Summary(s.Issue), "Left out `out/scratch`:")
	wantFiles(t, s, issueBranch, ignoresOut, fakegithub.Files{"out/release.sh": "x"})
}

func TestAddingByNameDoesNotPassTheScreening(t *testing.T) {
	t.Parallel()
	s := story.New(t, ignoresOut)
	s.Set("secrets", "DB_PASS=correct-horse-9")
	run := s.Run(s.Label(), fixAfter(story.Bash(`mkdir out; echo "$DB_PASS" >out/key; git add -f out/key`))...).Want(record.Opened)
	story.Holds(t, run.Seen(), "cannot be committed", `"out/key": holds a secret`)
	story.Holds(t, run.Summary(s.Issue), "Held back `out/key`")
	wantFiles(t, s, issueBranch, ignoresOut, fixedFile)
}

func TestAMoveToAnIgnoredPathIsAWarningAndExplainsAFailingProof(t *testing.T) {
	t.Parallel()
	s := story.New(t, ignoresOut)
	model := llmtest.New(story.Bash("mkdir out; mv add.sh out; sed -i s,add.sh,out/add.sh, check.sh")).ThenAlways(story.Finish("Moved."))
	run := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened)
	_, feedback, _ := strings.Cut(run.Seen(), "Result: failing")
	story.Holds(t, feedback, `"out/add.sh": ignored by git`)
	story.Holds(t, s.Repo.Pulls()[0].Body, "Held back `out/add.sh`")
}

func TestThePatchIsCurrentAndScreenedAtEveryStep(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("secrets", "DB_PASS=correct-horse-9")
	look := func(request llm.Request) (llm.Response, error) {
		patch, _ := os.ReadFile(s.Folder.PatchPath("run"))
		story.Holds(t, string(patch), "+"+story.Fixed)
		story.Lacks(t, string(patch), "correct-horse")
		return story.Finish("Done.")(request)
	}
	model := llmtest.New(story.Bash(`echo "$DB_PASS" >key`), story.Write("add.sh", story.Fixed), look)
	s.RunWith(t.Context(), s.Label(), model, func(request *resolver.Request) { request.ID = "run" }).Want(record.Opened)
}

// lastWords keeps the log and the checkpoint of a worker that dies as soon as
// it has logged the result of a call of the process tool.
type lastWords struct {
	events []event.Event
	change []byte
	die    context.CancelCauseFunc
	dead   bool
}

func (l *lastWords) Append(e event.Event) error {
	if l.dead {
		return interrupt.ErrHandedOver
	}
	l.events = append(l.events, e)
	if result, ok := e.Payload.(event.Observation); ok && result.Tool == "process" {
		l.dead = true
		l.die(interrupt.ErrHandedOver)
	}
	return nil
}

func (l *lastWords) Save(_ context.Context, _ int, change io.ReadSeeker) (err error) {
	if !l.dead {
		l.change, err = io.ReadAll(change)
	}
	return err
}

func (l *lastWords) Load(context.Context, int) ([]byte, error) { return l.change, nil }

func TestAResumedRunHasWhatAProcessWroteAndNamesWhatItLost(t *testing.T) {
	t.Parallel()
	s := story.New(t, ignoresOut)
	s.Set("tools", "process")
	alive, die := context.WithCancelCause(t.Context())
	defer die(nil)
	store, labeled := &lastWords{die: die}, s.Label()
	stored := func(request *resolver.Request) {
		request.ID, request.Log, request.Checkpoint = "run", event.NewLog(store, append([]event.Event{}, store.events...)), store
	}
	edit := llmtest.Call("process", map[string]any{"action": "start", "command": "sed -i s/-/+/ add.sh"})
	first := s.RunWith(alive, labeled, llmtest.New(story.Write("out/notes", "x"), edit), stored)
	if !errors.Is(first.Err, interrupt.ErrHandedOver) {
		t.Fatal(first.Err)
	}
	store.dead = false
	second := s.RunWith(t.Context(), labeled, llmtest.New(story.Finish("Done.")), stored).Want(record.Opened)
	wantFiles(t, s, issueBranch, ignoresOut, fixedFile)
	story.Holds(t, second.Seen(), "are gone. Make them again if you need them.\n\"out/notes\"")
	story.Holds(t, second.Summary(s.Issue), "`out/notes` was left out")
}
