//go:build integration

package webhook_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/footprint"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
)

func (n *node) megabytes() float64 { return footprint.Megabytes(fmt.Sprint(n.process.Process.Pid)) }

func BenchmarkIdle(b *testing.B) {
	f := newFleet(b, story.Finish("Nothing."))
	f.launch(1, "")
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	b.ReportMetric(f.nodes[0].megabytes(), "PSS-MB")
}

// BenchmarkDeliveries has 32 connections send commands, each a new act, as fast
// as they are answered. Meanwhile the server checks their senders with GitHub.
func BenchmarkDeliveries(b *testing.B) {
	b.Run("SQLite", func(b *testing.B) { benchmarkDeliveries(b, "") })
	b.Run("PostgreSQL", func(b *testing.B) { benchmarkDeliveries(b, pgtest.Start(b).URL) })
}

func benchmarkDeliveries(b *testing.B, database string) {
	const connections = 32
	f := newFleet(b, story.Finish("Nothing."))
	f.launch(1, database, "--workers=0")
	comment := f.repos[0].OpenIssue(story.Reporter, "add subtracts", "").Comment(story.Maintainer, "/resolver")
	f.app.Deliver(comment.Event)
	eventually(b, "the rules are known", func() bool { return len(f.nodes[0].logged("run queued")) == 1 })
	payload, transport := string(f.app.Payload(comment.Event)), &http.Transport{MaxIdleConnsPerHost: connections}

	ids, times := make(chan int64), make([][]time.Duration, connections)
	var senders sync.WaitGroup
	for i := range connections {
		senders.Go(func() {
			for id := range ids {
				body := strings.ReplaceAll(payload, fmt.Sprint(comment.ID), fmt.Sprint(comment.ID+id))
				began := time.Now()
				response, err := transport.RoundTrip(signed(f.nodes[0].url(), f.app.WebhookSecret, comment.Event.Name, jsonType, body))
				if err != nil || response.StatusCode != http.StatusAccepted {
					b.Error(response, err)
					continue
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
				times[i] = append(times[i], time.Since(began))
			}
		})
	}
	began := time.Now()
	for id := int64(1); b.Loop(); id++ {
		ids <- id
	}
	close(ids)
	senders.Wait()
	all := slices.Concat(times...)
	b.ReportMetric(float64(len(all))/time.Since(began).Seconds(), "stored/s")
	slices.Sort(all)
	b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(float64(len(payload)), "payload-B")
}

// BenchmarkConcurrentRuns keeps every run taking steps until all have been
// under way together for ten seconds, and samples memory until all have ended.
func BenchmarkConcurrentRuns(b *testing.B) {
	const runs = 100
	var begun, allBegan atomic.Int64
	f := newFleet(b, func(request llm.Request) (llm.Response, error) {
		time.Sleep(time.Second)
		done := stepsDone(request)
		if done == 1 && begun.Add(1) == runs {
			allBegan.Store(time.Now().Unix())
		}
		switch since := allBegan.Load(); {
		case done == 0:
			return story.Write("add.sh", story.Fixed)(request)
		case since == 0 || time.Now().Unix() < since+10:
			return story.Bash(fmt.Sprint("sh add.sh 2 ", done))(request)
		}
		return story.Finish("It adds now.")(request)
	})
	f.launch(1, "", fmt.Sprint("--workers=", runs), "--max-iterations=400", "--max-cost=100")
	var peak float64
	for ended := runs; b.Loop(); ended += runs {
		begun.Store(0)
		allBegan.Store(0)
		for n := range runs {
			f.app.Deliver(f.label(n))
		}
		for deadline := time.Now().Add(15 * time.Minute); len(f.nodes[0].logged("run ended")) < ended; time.Sleep(2 * time.Second) {
			if peak = max(peak, f.nodes[0].megabytes()); time.Now().After(deadline) {
				b.Fatal("the runs did not end")
			}
		}
		if f.pulls() != ended {
			b.Fatalf("%d of %d runs opened a pull request", f.pulls(), ended)
		}
	}
	b.ReportMetric(peak, "peak-PSS-MB")
}

// BenchmarkManyRuns takes an idle server's memory and disk after each 20 runs.
// Logs are kept for ten seconds, so that their expiry is part of it.
func BenchmarkManyRuns(b *testing.B) {
	const batch = 20
	f := newFleet(b, byTurn(story.Fix()...))
	f.launch(1, "", "--keep-logs=10s")
	server, sent := f.nodes[0], 0
	var memory, disk []float64
	for b.Loop() {
		f.app.Deliver(f.label(sent))
		if sent++; sent%batch == 0 {
			eventually(b, "the runs have ended", func() bool { return len(server.logged("run ended")) == sent })
			memory, disk = append(memory, server.megabytes()), append(disk, float64(sandbox.CacheSize(server.stateDir))/1e6)
		}
	}
	if len(memory) == 0 || f.pulls() < len(memory)*batch {
		b.Fatalf("%d pull requests from %d runs; give -benchtime=1000x", f.pulls(), sent)
	}
	for name, at := range map[string]int{"a-fifth": len(memory) / 5, "the-end": len(memory) - 1} {
		b.ReportMetric(memory[at], "PSS-MB-at-"+name)
		b.ReportMetric(disk[at], "disk-MB-at-"+name)
	}
}
