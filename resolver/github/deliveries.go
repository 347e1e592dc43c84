package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// SignedWith reports whether signature, a delivery's X-Hub-Signature-256, is that of body under secret.
func SignedWith(secret, signature string, body []byte) bool {
	// go-github would also take SHA-1.
	return strings.HasPrefix(signature, "sha256=") && gh.ValidateSignature(signature, body, []byte(secret)) == nil
}

// Delivery is the latest attempt to deliver one webhook event.
type Delivery struct {
	ID       int64  // names the attempt, for Redeliver
	GUID     string // names the event, as X-GitHub-Delivery does
	Event    string
	Action   string
	At       time.Time
	Status   int // the receiver's answer; 0 for none
	Attempts int // within the period asked for
}

// FailedDeliveries lists, oldest first, the events since a time that no attempt
// has delivered. GitHub's own filter is not used, because it misses timeouts.
func (a *App) FailedDeliveries(ctx context.Context, since time.Time) ([]Delivery, error) {
	var attempts []*gh.HookDelivery
	for options := (gh.ListCursorOptions{PerPage: pageSize}); ; {
		page, resp, err := a.rest.Apps.ListHookDeliveries(ctx, &options)
		if err != nil {
			return nil, explain(err, "list the App's webhook deliveries", "")
		}
		tooOld := func(d *gh.HookDelivery) bool { return d.GetDeliveredAt().Before(since) }
		recent := slices.DeleteFunc(slices.Clone(page), tooOld)
		attempts = append(attempts, recent...)
		if len(recent) < len(page) || resp.Cursor == "" || resp.Cursor == options.Cursor {
			return undelivered(attempts), nil
		}
		options.Cursor = resp.Cursor
	}
}

// undelivered takes attempts newest first, as GitHub lists them.
func undelivered(attempts []*gh.HookDelivery) []Delivery {
	count, settled := map[string]int{}, map[string]bool{}
	for _, attempt := range attempts {
		count[attempt.GetGUID()]++
		if attempt.GetStatusCode()/100 == 2 {
			settled[attempt.GetGUID()] = true
		}
	}
	var failed []Delivery
	for _, attempt := range attempts {
		if guid := attempt.GetGUID(); !settled[guid] {
			settled[guid] = true
			failed = append(failed, Delivery{
				ID: attempt.GetID(), GUID: guid, Event: attempt.GetEvent(), Action: attempt.GetAction(),
				At: attempt.GetDeliveredAt().Time, Status: attempt.GetStatusCode(), Attempts: count[guid],
			})
		}
	}
	slices.Reverse(failed)
	return failed
}

// Redeliver asks GitHub to send a delivery again, under the same GUID.
func (a *App) Redeliver(ctx context.Context, id int64) error {
	err := call(repeatable(ctx), a.rest, http.MethodPost, fmt.Sprintf("app/hook/deliveries/%d/attempts", id), nil, nil)
	return explain(err, fmt.Sprintf("redeliver webhook delivery %d", id), "")
}
