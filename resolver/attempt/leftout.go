package attempt

import (
	"context"
	"slices"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// maxTold bounds the paths in one message to the model.
const maxTold = 30

// leftOutNews tells the model of each path that its change will lack. That
// costs no step, unless the model finishes before it could read of the path.
type leftOutNews struct {
	log   *event.Log
	files ReadFiles

	mu      sync.Mutex
	current []screen.Omission
	toldAt  map[screen.Omission]int // after how many steps
}

func (n *leftOutNews) update(omitted []screen.Omission) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.current = omitted
}

// Intercept implements intercept.Interceptor.
func (n *leftOutNews) Intercept(ctx context.Context, moment intercept.Moment) (verdict intercept.Verdict, err error) {
	switch {
	case moment.SubAgent != "":
	case moment.Point == intercept.AfterTool && !moment.Observation.Finished:
		if news := n.untold(); len(news) > 0 {
			verdict.Context = []intercept.Context{{Topic: "left-out", Text: describeLeftOut(news)}}
		}
	case moment.Point == intercept.Stop:
		// If the files cannot be read, collecting them says so.
		if files, err := n.files(ctx); err == nil {
			n.update(files.Omitted)
		}
		if unread := n.unread(); len(unread) > 0 {
			verdict.Block = &intercept.Block{By: "check of your files", Reason: describeLeftOut(unread)}
		}
	}
	return verdict, nil
}

// untold returns the paths that the model has not been told of, and counts them as told.
func (n *leftOutNews) untold() []screen.Omission {
	return n.take(func(_ screen.Omission, age int) bool { return age < 0 })
}

// unread is untold for more than caches, with what was told since the model last spoke.
func (n *leftOutNews) unread() []screen.Omission {
	return n.take(func(omission screen.Omission, age int) bool { return age <= 0 && !omission.Reason.Routine() })
}

// take picks by how many steps ago a path was told, which is negative if it never was.
func (n *leftOutNews) take(pick func(omission screen.Omission, age int) bool) (picked []screen.Omission) {
	n.mu.Lock()
	defer n.mu.Unlock()
	steps := event.Sum(n.log.Since(0)).Steps
	for _, omission := range n.current {
		age := -1
		if at, told := n.toldAt[omission]; told {
			age = steps - at
		}
		if pick(omission, age) {
			picked, n.toldAt[omission] = append(picked, omission), steps
		}
	}
	return picked
}

func describeLeftOut(omitted []screen.Omission) string {
	caches, others := split(omitted, screen.Reason.Routine)
	shown := slices.Concat(others, caches)[:min(len(omitted), maxTold)]
	overridable, final := split(shown, screen.Reason.Overridable)
	return prompts.Render("task/left-out", map[string]any{
		"Overridable": overridable, "Final": final, "More": len(omitted) - len(shown),
	})
}

func split(omitted []screen.Omission, is func(screen.Reason) bool) (those, others []screen.Omission) {
	for _, omission := range omitted {
		if is(omission.Reason) {
			those = append(those, omission)
		} else {
			others = append(others, omission)
		}
	}
	return those, others
}
