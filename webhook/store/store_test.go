package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const expired = -time.Second

func TestSQLite(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new folder #1", "server.db")
	conform(t, "sqlite:"+path, "sqlite")
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("the database has mode %v", mode)
	}
}

// conform holds a database to all that the server expects, through three
// stores that migrate it at the same time.
func conform(t *testing.T, address, driver string) {
	stores := make([]*store.Store, 3)
	var opening sync.WaitGroup
	for i := range stores {
		opening.Go(func() { stores[i] = must(store.Open(t.Context(), address)) })
	}
	opening.Wait()
	raw := must(sql.Open(driver, strings.TrimPrefix(address, "sqlite:")))
	defer raw.Close()
	for name, test := range map[string]func(world){
		"merging": merging, "stopping": stopping, "fairness": fairness, "fencing": fencing,
		"rules": rules, "forgetting": forgetting, "racing workers": racing,
		"listing": listing, "standing": standing, "sessions": sessions,
	} {
		for _, table := range []string{"events", "files", "runs", "requests", "repositories", "spending"} {
			must(raw.Exec("DELETE FROM " + table))
		}
		t.Run(name, func(t *testing.T) { test(world{t, stores[0], stores}) })
	}
	for _, s := range stores {
		ok(s.Close())
	}
	must(raw.Exec("INSERT INTO resolver_migrations (version) VALUES (999)"))
	if _, err := store.Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer schema gave %v", err)
	}
}

type world struct {
	t *testing.T
	*store.Store
	all []*store.Store
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func (w world) equal(got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Error(diff)
	}
}

func ask(kind trigger.Kind, repository string, number int, second int64) store.Request {
	return store.Request{Trigger: trigger.Trigger{
		Key: fmt.Sprint(kind, repository, number, second), Kind: kind, Owner: "Acme", Repository: repository, Number: number,
		At: time.Unix(second, 0), Instruction: fmt.Sprint("at ", second), InstallationID: 1 << 40,
	}}
}

func (w world) enqueue(r store.Request) string { return must(w.Enqueue(w.t.Context(), r)) }
func (w world) claim() *store.Claim            { return must(w.Claim(w.t.Context(), time.Hour)) }
func (w world) end(c *store.Claim) {
	ok(w.End(w.t.Context(), c, record.Outcome{Kind: record.Opened}, nil))
}
func (w world) runs(f store.Filter) []store.Run {
	return must(w.Runs(w.t.Context(), f, 1000))
}

func merging(w world) {
	w.enqueue(ask(trigger.Fix, "a", 1, 10))
	first := w.claim()
	w.equal(w.enqueue(ask(trigger.Fix, "a", 1, 10)), "")
	inThread := ask(trigger.Fix, "a", 1, 30)
	inThread.ReviewID, inThread.ThreadID = 5, 6
	next := w.enqueue(inThread)
	w.equal(w.enqueue(ask(trigger.Fix, "a", 1, 20)), next)
	w.equal(w.claim() == nil, true)
	w.equal(must(w.Claimable(w.t.Context(), 10)), 0)
	w.end(first)
	w.equal(must(w.Claimable(w.t.Context(), 10)), 1)
	want := ask(trigger.Fix, "a", 1, 30).Trigger
	want.Instruction = "at 20\n\nat 30"
	w.equal(w.claim().Trigger, want)
}

func stopping(w world) {
	ctx := w.t.Context()
	w.enqueue(ask(trigger.Fix, "a", 1, 10))
	running := w.claim()
	review := w.enqueue(ask(trigger.Review, "a", 1, 11))
	stop := func(second int64, only trigger.Kind) string {
		request := ask(trigger.Stop, "a", 1, second)
		request.Stops = only
		ok(w.Stop(ctx, request, fmt.Sprint("stop ", second)))
		return must(w.Renew(ctx, time.Hour, running))[running]
	}
	w.equal(stop(5, ""), "")
	w.equal(stop(20, trigger.Review), "")
	w.equal(w.runs(store.Filter{ID: review})[0].Reason, "stop 20")
	w.equal(stop(30, ""), "stop 30")
	w.equal(w.enqueue(ask(trigger.Fix, "a", 1, 25)), "")
	again := ask(trigger.Fix, "a", 1, 30)
	again.Arrival = 1
	w.equal(w.enqueue(again) != "", true)
}

func fairness(w world) {
	for number := range 4 {
		w.enqueue(ask(trigger.Fix, "busy", number, 1))
	}
	long := w.claim()
	for number := range 2 {
		w.enqueue(ask(trigger.Fix, "quiet", number, 1))
		w.enqueue(ask(trigger.Fix, "rare", number, 1))
	}
	var order []string
	for claim := w.claim(); claim != nil; claim = w.claim() {
		if order = append(order, claim.Trigger.Repository); len(order) == 3 {
			w.end(long)
		}
		w.end(claim)
	}
	w.equal(order, []string{"quiet", "rare", "quiet", "busy", "rare", "busy", "busy"})
}

func fencing(w world) {
	ctx := w.t.Context()
	id := w.enqueue(ask(trigger.Fix, "a", 1, 1))
	old := must(w.Claim(ctx, expired))
	paid := event.Event{Time: time.UnixMilli(1).UTC(), Payload: event.SideCall{Purpose: "a\x00b", Cost: 0.5}}
	must(w.Append(ctx, old, paid))
	must(w.Append(ctx, old, paid))
	large := strings.Repeat("parts", 11<<20/5)
	ok(w.SaveCheckpoint(ctx, old, 1, strings.NewReader(large)))
	ok(w.SaveCheckpoint(ctx, old, 0, strings.NewReader(large[:2<<20])))
	ok(w.SaveCheckpoint(ctx, old, 0, strings.NewReader("\x00\xff")))
	w.equal(string(must(w.File(ctx, id, store.CheckpointOf(1)))) == large, true)

	heir := w.claim()
	w.equal([]any{heir.Run, heir.Deaths}, []any{id, 1})
	_, appending := w.Append(ctx, old, event.Event{Seq: 1, Payload: paid.Payload})
	for _, err := range []error{appending, w.SaveCheckpoint(ctx, old, 0, strings.NewReader("x")), w.Release(ctx, old), w.End(ctx, old, record.Outcome{}, nil)} {
		w.equal(errors.Is(err, store.ErrLost), true)
	}
	w.equal(must(w.Renew(ctx, time.Hour, old, heir)), map[*store.Claim]string{heir: ""})
	w.equal(must(w.Events(ctx, id)), []event.Event{paid})
	w.equal(must(w.File(ctx, id, store.Checkpoint)), []byte("\x00\xff"))
	w.equal([]float64{must(w.SpentToday(ctx, 1<<40)), must(w.SpentToday(ctx, 2))}, []float64{0.5, 0})

	ok(w.Release(ctx, heir))
	third := w.claim()
	w.equal([]int{third.Deaths, third.Outages}, []int{1, 0})

	// The first worker turns out to be alive, and two more meet an outage.
	ok(w.ReleaseAfterOutage(ctx, old))
	ok(w.ReleaseAfterOutage(ctx, third))
	ok(w.Postpone(ctx, w.claim(), expired))
	last := w.claim()
	w.equal([]int{last.Deaths, last.Outages}, []int{0, 3})
	ok(w.Postpone(ctx, last, time.Hour))
	w.equal([]any{w.claim() == nil, must(w.Claimable(ctx, 10)), len(must(w.Events(ctx, id)))}, []any{true, 0, 1})
}

func rules(w world) {
	ctx, scope := w.t.Context(), store.Scope{Owner: "Acme", Repository: "A", Basis: "main"}
	known := func(scope store.Scope, maxAge time.Duration) bool {
		got, known, err := w.Rules(ctx, scope, maxAge)
		return err == nil && known && got.Label == "robot"
	}
	for _, changed := range []string{"acme/a", "acme/.github"} {
		time.Sleep(2 * time.Millisecond)
		asOf := must(w.Now(ctx))
		ok(w.SaveRules(ctx, scope, trigger.Rules{Label: "robot"}, asOf))
		w.equal([]bool{known(scope, time.Hour), known(scope, expired), known(store.Scope{Owner: "acme", Repository: "a"}, time.Hour)}, []bool{true, false, false})
		// What was read before a push is stale, even if it is stored after it.
		ok(w.SettingsChanged(ctx, changed))
		ok(w.SaveRules(ctx, scope, trigger.Rules{Label: "robot"}, asOf))
		w.equal(known(scope, time.Hour), false)
		w.equal(slices.Contains(must(w.StaleRules(ctx, time.Hour, 9)), "acme/a"), true)
	}
	time.Sleep(2 * time.Millisecond)
	ok(w.SaveRules(ctx, scope, trigger.Rules{Label: "robot"}, must(w.Now(ctx))))
	ok(w.SettingsChanged(ctx, "other/.github"))
	w.equal(must(w.StaleRules(ctx, expired, 9))[2], "acme/a")
	w.equal(len(must(w.StaleRules(ctx, time.Hour, 9))), 2)
	ok(w.GiveUpRules(ctx, "acme/a"))
	w.equal([]any{known(scope, time.Hour), len(must(w.StaleRules(ctx, time.Hour, 9)))}, []any{false, 2})
}

func forgetting(w world) {
	ctx := w.t.Context()
	ended := w.enqueue(ask(trigger.Fix, "a", 1, 1))
	claim := w.claim()
	must(w.Append(ctx, claim, event.Event{Payload: event.Message{Text: "private"}}))
	ok(w.End(ctx, claim, record.Outcome{Kind: record.Failed, Reason: "\x00\xff"}, strings.NewReader("patch")))
	w.enqueue(ask(trigger.Fix, "a", 2, 1))
	ok(w.DeleteOld(ctx, 365*24*time.Hour))
	w.equal(len(w.runs(store.Filter{})), 2)
	ok(w.DeleteOld(ctx, expired))
	w.equal([]int{len(w.runs(store.Filter{})), len(must(w.Events(ctx, ended))), len(must(w.File(ctx, ended, store.Patch)))}, []int{1, 0, 0})
	w.equal(w.enqueue(ask(trigger.Fix, "a", 1, 1)), "")
}

// racing has each process send the same requests in an order of its own while it works.
func racing(w world) {
	const requests = 40
	var active sync.Map
	var mu sync.Mutex
	var heard []string
	var group sync.WaitGroup
	for seed, s := range w.all {
		group.Go(func() {
			w := world{t: w.t, Store: s}
			for _, n := range rand.New(rand.NewPCG(uint64(seed), 0)).Perm(requests) {
				w.enqueue(ask(trigger.Fix, "a", n%3, int64(n)))
				for claim := w.claim(); claim != nil; claim = w.claim() {
					if _, twice := active.LoadOrStore(claim.Trigger.Number, true); twice {
						w.t.Error("an issue has two runs at once")
					}
					mu.Lock()
					heard = append(heard, strings.Split(claim.Trigger.Instruction, "\n\n")...)
					mu.Unlock()
					must(w.Renew(w.t.Context(), time.Hour, claim))
					active.Delete(claim.Trigger.Number)
					w.end(claim)
				}
			}
		})
	}
	group.Wait()
	slices.Sort(heard)
	w.equal([]int{len(heard), len(slices.Compact(heard))}, []int{requests, requests})
}
