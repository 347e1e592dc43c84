//go:build integration

package webhook_test

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	faultIssues = 200
	faultKills  = 12
	faultSteps  = 3
)

func faultFleet(t *testing.T, database string) *fleet {
	f := newFleet(t, byTurn(story.Write("add.sh", story.Fixed), story.Bash("echo adds > README"), story.Finish("It adds now.")))
	f.launch(3, database, "--workers=2")
	return f
}

func TestFaultsOnSQLite(t *testing.T) {
	f := faultFleet(t, "")
	// SQLite restarts when all who have it open die at once.
	f.endure(func() {
		for _, n := range f.nodes {
			n.end(syscall.SIGKILL)
		}
		for _, n := range f.nodes {
			n.start()
		}
	})
}

func TestFaultsOnPostgreSQL(t *testing.T) {
	cluster := pgtest.Start(t)
	f := faultFleet(t, cluster.URL)
	f.endure(func() {
		cluster.Crash(func() {
			ready, _ := call(t, http.MethodGet, f.nodes[0].url()+"/readyz")
			if alive, _ := call(t, http.MethodGet, f.nodes[0].url()+"/healthz"); ready != http.StatusServiceUnavailable || alive != http.StatusOK {
				t.Errorf("without the database, /readyz is %d and /healthz %d", ready, alive)
			}
			time.Sleep(3 * time.Second)
		})
		f.freezeUntilReplaced(f.nodes[1])
	})
}

// freezeUntilReplaced wakes a process once others have all of its runs.
func (f *fleet) freezeUntilReplaced(n *node) {
	eventually(f.t, "the database is back", func() bool {
		status, _ := call(f.t, http.MethodGet, f.nodes[0].url()+"/readyz")
		return status == http.StatusOK
	})
	started := len(n.logged("run started"))
	eventually(f.t, "the process has a run", func() bool { return len(n.logged("run started")) > started })
	check(f.t, n.process.Process.Signal(syscall.SIGSTOP))
	address := n.address.Swap(f.nodes[0].address.Load())
	run := n.logged("run started")[started].Run
	eventually(f.t, "its run has ended elsewhere", func() bool {
		_, body := call(f.t, http.MethodGet, f.nodes[0].url()+"/api/runs/"+run, "Authorization", "Bearer "+siteToken)
		return strings.Contains(body, `"state":"ended"`)
	})
	check(f.t, n.process.Process.Signal(syscall.SIGCONT))
	n.address.Store(address)
}

// endure delivers each label twice while processes die, at points of progress that a seed picks.
func (f *fleet) endure(restartDatabase func()) {
	random := rand.New(rand.NewPCG(6, 200))
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		for n := 0; n < faultIssues && !f.t.Failed(); time.Sleep(20 * time.Millisecond) {
			// Staying just ahead of the workers makes deliveries meet the faults too.
			if n < f.pulls()+40 {
				labeled := f.label(n)
				sending.Go(func() { f.app.Deliver(labeled) })
				f.app.Deliver(labeled)
				n++
			}
		}
	})
	points := random.Perm(faultIssues * 3 / 4)[:faultKills]
	slices.Sort(points)
	for i, point := range points {
		f.progress(point)
		time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
		if i == faultKills/3 {
			restartDatabase()
		}
		victim := f.nodes[random.IntN(len(f.nodes))]
		victim.end(syscall.SIGKILL)
		victim.start()
	}
	sending.Wait()
	// A start asks for the failed deliveries without waiting five minutes.
	f.nodes[0].end(syscall.SIGTERM)
	f.nodes[0].start()
	f.progress(faultIssues)
	f.judge()
}

// progress waits for so many pull requests, for as long as they keep coming.
func (f *fleet) progress(pulls int) {
	for have := f.pulls(); have < pulls; have = f.pulls() {
		eventually(f.t, "another pull request was opened", func() bool { return f.pulls() > have })
	}
}

func (f *fleet) judge() {
	var runs []store.Run
	eventually(f.t, "all runs have ended", func() bool {
		runs = listRuns(f.t, f.nodes[0].url(), "")
		return !slices.ContainsFunc(runs, func(run store.Run) bool { return run.State != store.Ended })
	})
	if len(runs) != faultIssues || f.pulls() != faultIssues {
		f.t.Errorf("%d runs opened %d pull requests", len(runs), f.pulls())
	}
	for _, run := range runs {
		repo := f.gh.Repo(run.Repository)
		comments := repo.Issue(run.Number).Comments()
		if run.Outcome != "opened" || run.Proof != "checked" || len(comments) != 1 || !strings.Contains(comments[0].Body, "**Opened #") {
			f.t.Errorf("%+v has %d comments", run, len(comments))
		}
	}
	for _, repo := range f.repos {
		for _, pull := range repo.Pulls() {
			if files := repo.Files(pull.Head); files["add.sh"] != story.Fixed || files["README"] != "adds\n" || len(repo.Log("main.."+pull.Head)) != 1 {
				f.t.Errorf("%s has %q", pull.URL, files)
			}
		}
	}
	resumed, longest := f.resumptions()
	// An interruption costs at most the step that it cut off.
	extra := len(f.model.Requests()) - faultIssues*faultSteps
	if resumed == 0 || extra > resumed {
		f.t.Errorf("%d resumptions cost %d more model calls", resumed, extra)
	}
	f.t.Logf("%d resumptions, %d more model calls, at most %s between two starts of a run", resumed, extra, longest.Round(time.Second))
}

func (f *fleet) resumptions() (count int, longest time.Duration) {
	var starts []logLine
	for _, n := range f.nodes {
		starts = append(starts, n.logged("run started")...)
	}
	slices.SortFunc(starts, func(a, b logLine) int { return a.Time.Compare(b.Time) })
	last := map[string]time.Time{}
	for _, start := range starts {
		if before, again := last[start.Run]; again {
			count, longest = count+1, max(longest, start.Time.Sub(before))
		}
		last[start.Run] = start.Time
	}
	return count, longest
}
