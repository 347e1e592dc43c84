// Package doctor checks a set-up without writing to GitHub, and names the
// remedy for each fault.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
)

// Status says how a check went.
type Status string

// The statuses. Only Failed stands in the way of a run.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Check is one thing to look at. Run says what it found, or what to do.
type Check struct {
	Name string
	Run  func(ctx context.Context) (string, error)
}

// Finding is the result of a Check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// Caution is a fault that runs can live with, or a check that could not be made.
type Caution string

func (c Caution) Error() string { return string(c) }

// patience allows for a sandbox's image to be pulled.
const patience = 2 * time.Minute

// Examine runs all checks at once, and reports them in order with secrets masked.
func Examine(ctx context.Context, checks []Check, secrets *secret.Registry, report func(Finding)) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	findings := make([]chan Finding, len(checks))
	for i, check := range checks {
		findings[i] = make(chan Finding, 1)
		go func() { findings[i] <- check.find(ctx) }()
	}
	for _, next := range findings {
		finding := <-next
		finding.Detail = secrets.Mask(finding.Detail)
		report(finding)
	}
}

func (c Check) find(ctx context.Context) Finding {
	detail, err := c.Run(ctx)
	if _, mild := errors.AsType[Caution](err); mild {
		return Finding{c.Name, Warning, err.Error()}
	} else if errors.Is(err, context.DeadlineExceeded) {
		detail := fmt.Sprintf("no answer in time: check the address, the proxy and the network (%v)", err)
		return Finding{c.Name, Failed, detail}
	} else if err != nil {
		return Finding{c.Name, Failed, err.Error()}
	}
	return Finding{c.Name, OK, detail}
}

// Known returns a check whose fault was found while setting up.
func Known(name string, fault error) Check {
	return Check{name, func(context.Context) (string, error) { return "", fault }}
}
