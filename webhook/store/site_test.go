package store_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

func listing(w world) {
	var newestFirst, paged []string
	for number := range 12 {
		request := ask(trigger.Fix, []string{"calc", "calculator", "my_app"}[number%3], number, 1)
		request.Arrival = int64(number)
		newestFirst = slices.Insert(newestFirst, 0, w.enqueue(request))
	}
	for filter := (store.Filter{}); len(paged) < len(newestFirst); filter.Before = paged[len(paged)-1] {
		for _, run := range must(w.Runs(w.t.Context(), filter, 5)) {
			paged = append(paged, run.ID)
		}
	}
	w.equal(paged, newestFirst)
	for name, want := range map[string]int{"CALC": 8, "acme/calc": 4, "acme/": 12, "_": 4, "%": 0} {
		counted := 0
		ok(w.Tally(w.t.Context(), time.Now().Add(-time.Hour), name, func(store.Counted) { counted++ }))
		w.equal(fmt.Sprint(name, len(w.runs(store.Filter{Repository: name})), counted), fmt.Sprint(name, want, want))
	}
}

func standing(w world) {
	ctx := w.t.Context()
	id := w.enqueue(ask(trigger.Fix, "a", 1, 1))
	ok(w.Release(ctx, w.claim()))
	waiting := w.runs(store.Filter{})[0]
	claim := w.claim()
	working := w.runs(store.Filter{})[0]
	ok(w.Cancel(ctx, id, "enough"))
	stopping := w.runs(store.Filter{})[0]
	w.equal([]bool{waiting.Waiting, working.Waiting, working.Stopping, stopping.Stopping, working.Version != stopping.Version},
		[]bool{true, false, false, true, true})

	ok(w.End(ctx, claim, record.Outcome{Kind: record.Opened, PullRequestURL: "url"}, strings.NewReader("\x00\xffpatch"+strings.Repeat("x", 3<<20)), "a\x00", "b"))
	ended := w.runs(store.Filter{Warned: true})[0]
	w.equal([]any{ended.Warnings, ended.HasPatch, must(w.PatchStart(ctx, id, 3))}, []any{[]string{"a\x00", "b"}, true, []byte("\x00\xffp")})

	w.equal(len(must(w.PatchStart(ctx, id, 2<<20+1))), 2<<20+1)

	w.equal(must(w.UnknownPulls(ctx, 9)), []store.OpenedPull{{URL: "url", Trigger: claim.Trigger}})
	w.equal([]bool{must(w.PullChanged(ctx, "other", github.Merged)), must(w.PullChanged(ctx, "url", github.Merged))}, []bool{false, true})
	// What GitHub said before the merge may arrive after it.
	ok(w.PullFound(ctx, "url", github.Open))
	must(w.PullChanged(ctx, "url", github.Closed))
	w.equal([]any{w.runs(store.Filter{})[0].PullState, len(must(w.UnknownPulls(ctx, 9)))}, []any{"merged", 0})
}

func sessions(w world) {
	ctx := w.t.Context()
	for id, life := range map[string]time.Duration{"open": time.Hour, "closed": time.Hour, "expired": expired} {
		ok(w.OpenSession(ctx, id, life))
	}
	ok(w.all[1].CloseSession(ctx, "closed"))
	for _, id := range []string{"open", "closed", "expired", "unknown"} {
		w.equal(must(w.all[2].HasSession(ctx, id)), id == "open")
	}
}
