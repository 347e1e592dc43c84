package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/eval"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// evalProgress prints a line when an instance starts or ends, and now and then
// one for each that is running.
type evalProgress struct {
	mu           sync.Mutex
	out          io.Writer
	ended, total int
	running      map[string]*report.Run
}

func (p *evalProgress) Event(id string, e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running[id] == nil {
		p.running[id] = &report.Run{}
		p.print(id, "running")
	}
	p.running[id].Apply(e)
}

func (p *evalProgress) Ended(id string, prediction eval.Prediction, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended++
	if err != nil {
		p.print(id, "not run: "+err.Error())
	} else {
		outcome := record.Outcome{Kind: prediction.Outcome, Proof: prediction.Proof, Reason: prediction.Reason}
		p.print(id, p.running[id].Figures()+" · "+outcome.String())
	}
	delete(p.running, id)
}

func (p *evalProgress) follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(30 * time.Second):
		}
		p.mu.Lock()
		for _, id := range slices.Sorted(maps.Keys(p.running)) {
			run := p.running[id]
			run.Last = time.Now()
			p.print(id, fmt.Sprintf("%s · %s · %s", run.Figures(), run.Stage, text.Line(run.Current(), 60)))
		}
		p.mu.Unlock()
	}
}

func (p *evalProgress) print(id, news string) {
	fmt.Fprintf(p.out, "[%d/%d] %s: %s\n", p.ended, p.total, id, text.Printable(text.Line(news, 600)))
}
