package fakegithub_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestAFaultStrikesBeforeOrAfterTheEffect(t *testing.T) {
	w := newWorld(t)
	issue := w.repo.OpenIssue("bob", "Bug", "")
	comment := func(body string) answer { return w.post(widgets+"/issues/1/comments", obj{"body": body}) }

	second := w.gh.Inject(fakegithub.Fault{On: `^POST .*/comments$`, Nth: 2})
	comment("1").is(201)
	w.get(widgets).is(200)
	comment("lost").is(502)
	comment("2").is(201)
	equal(t, second.Struck(), 1)

	w.gh.Inject(fakegithub.Fault{Status: 500, After: true})
	comment("3").is(500)
	dropping := w.gh.Inject(fakegithub.Fault{Body: "4", Drop: true, After: true, Times: fakegithub.Always})
	comment("4").is(0)
	dropping.Remove()
	w.gh.Before("comments", func() { issue.Comment("bob", "first") })
	comment("45").is(201)

	var bodies, log []string
	for _, c := range issue.Comments() {
		bodies = append(bodies, c.Body)
	}
	for _, r := range w.gh.Requests() {
		log = append(log, fmt.Sprint(r.Status, " ", r.Writes))
	}
	equal(t, bodies, "[1 2 3 4 first 45]")
	equal(t, log, "[201 true 200 false 502 true 201 true 500 true 0 true 201 true]")
}

func TestFaultsReachGit(t *testing.T) {
	w := newWorld(t)
	work := w.clone()
	work.commit("c.txt", "c")
	w.gh.Inject(fakegithub.Fault{On: `POST .*git-receive-pack`, After: true})
	contains(t, work.refused("push"), "502")
	equal(t, w.repo.SHA("main"), work.git("rev-parse", "HEAD"))

	work.commit("c.txt", "d")
	var theirs sync.Map
	w.gh.Before(`POST .*git-receive-pack`, func() { theirs.Store(w.repo.Commit("alice", "main", "Mine", files{"e.txt": "e"}), true) })
	contains(t, work.refused("push"), "remote rejected")
	_, kept := theirs.Load(w.repo.SHA("main"))
	equal(t, kept, true)
}

func TestRateLimits(t *testing.T) {
	w := newWorld(t)
	const viewer = `{ viewer { login } }`
	w.gh.LimitRate(1, time.Hour)
	equal(t, w.get(widgets).is(200).header.Get("X-RateLimit-Remaining"), 0)
	reset := w.get(widgets).is(403, "API rate limit exceeded").header.Get("X-RateLimit-Reset")
	w.graphQL(viewer, nil).is(200, "github-actions")
	w.graphQL(viewer, nil).is(200).has("errors.0.type", "RATE_LIMITED")
	w.gh.Advance(time.Unix(int64(ok(strconv.Atoi(reset))), 0).Sub(w.gh.Now()))
	w.get(widgets).is(200)

	w.gh.LimitRate(100, time.Hour)
	w.gh.Throttle(time.Hour)
	wait := w.get(widgets).is(403, "secondary rate limit").header.Get("Retry-After")
	w.graphQL(viewer, nil).is(403, "secondary rate limit")
	w.gh.Advance(ok(time.ParseDuration(wait + "s")))
	w.get(widgets).is(200)
}

func TestAHundredClientsRaceForTheSamePulls(t *testing.T) {
	w := newWorld(t)
	for i := range 10 {
		w.repo.Commit("bob", fmt.Sprint("topic-", i), "Change", files{"c.txt": fmt.Sprint(i)})
	}
	var clients sync.WaitGroup
	for i := range 100 {
		clients.Go(func() {
			issue := w.repo.OpenIssue("bob", "Bug", "")
			w.post(widgets+"/pulls", obj{"title": "Fix", "head": fmt.Sprint("topic-", i%10), "base": "main"})
			w.post(fmt.Sprint(widgets, "/issues/", issue.Number, "/comments"), obj{"body": "Done"})
			equal(t, len(issue.Comments()), 1)
		})
	}
	clients.Wait()
	equal(t, len(w.repo.Pulls()), 10)
}
