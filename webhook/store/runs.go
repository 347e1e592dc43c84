package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// The states of a run.
const (
	Queued  = "queued"
	Running = "running"
	Ended   = "ended"
)

// Run is a run in brief.
type Run struct {
	ID          string       `json:"id"`
	Repository  string       `json:"repository"`
	Number      int          `json:"number"`
	Kind        trigger.Kind `json:"kind"`
	Title       string       `json:"title,omitempty"`
	Sender      string       `json:"sender,omitempty"`
	Delivery    string       `json:"delivery"`
	State       string       `json:"state"`
	Outcome     string       `json:"outcome,omitempty"`
	Proof       string       `json:"proof,omitempty"`
	Reason      string       `json:"reason,omitempty"`
	PullRequest string       `json:"pull-request-url,omitempty"`
	Cost        float64      `json:"cost"`
	CostGuessed bool         `json:"cost-guessed,omitempty"`
	QueuedAt    time.Time    `json:"queued-at"`
	StartedAt   time.Time    `json:"started-at,omitzero"`
	EndedAt     time.Time    `json:"ended-at,omitzero"`
	// Warnings are lines of Markdown. WarningCount is negative until they are known.
	Warnings     []string `json:"warnings,omitempty"`
	WarningCount int      `json:"-"`
	// PullState is what became of the pull request that the run opened, once that is known.
	PullState string `json:"pull-request-state,omitempty"`
	// Stopping says that a running run has been told to stop, and Waiting that no worker has it just now.
	Stopping bool `json:"stopping,omitempty"`
	Waiting  bool `json:"waiting,omitempty"`
	HasPatch bool `json:"-"`
	// Version changes whenever the run's log or any of the above does.
	Version string `json:"-"`
}

// Filter chooses runs. Its empty fields choose all.
type Filter struct {
	ID, State, Outcome, Proof string
	// Repository is the whole name of one, or else a part of the names of any.
	Repository string
	// Warned chooses the runs that have warnings.
	Warned bool
	// Before is the id of the last run on the page before.
	Before string
}

// where returns a condition, and its arguments after the given first one.
func (f Filter) where(first any) (condition string, args []any) {
	const named = `repository IN (SELECT name FROM repositories WHERE name = ? OR replace(name, ?, '') <> name
		AND NOT EXISTS (SELECT 1 FROM repositories WHERE name = ?))`
	const older = `(queued_at, arrival, id) < (SELECT queued_at, arrival, id FROM runs WHERE id = ?)`
	condition, args = "true", []any{first}
	for _, term := range [][2]string{
		{"id = ?", f.ID}, {named, strings.ToLower(f.Repository)}, {"state = ?", f.State},
		{"outcome = ?", f.Outcome}, {"proof = ?", f.Proof}, {older, f.Before},
	} {
		if term[1] != "" {
			args = append(args, term[1])
			condition += " AND " + strings.ReplaceAll(term[0], "?", fmt.Sprint("$", len(args)))
		}
	}
	if f.Warned {
		condition += " AND warning_count > 0"
	}
	return condition, args
}

// Runs returns at most limit runs, newest first.
func (s *Store) Runs(ctx context.Context, filter Filter, limit int) ([]Run, error) {
	const newestFirst = ` ORDER BY queued_at DESC, arrival DESC, id DESC`
	where, args := filter.where(limit)
	runs := []Run{}
	err := s.read(ctx).each(func(rows *sql.Rows) error {
		r, err := scanRun(rows)
		runs = append(runs, r)
		return err
	}, `SELECT `+runColumns+` FROM runs WHERE `+where+newestFirst+` LIMIT $1`, args...)
	return runs, err
}

const runColumns = `id, request, repository, number, kind, title, delivery, state, outcome, proof, reason,
	pull_request, cost, cost_guessed = 1, queued_at, started_at, ended_at, warnings, warning_count, pull_state,
	state = 'running' AND stop <> '', state = 'running' AND lease < NOW,
	EXISTS (SELECT 1 FROM files WHERE run = runs.id AND name = 'patch'), epoch || '-' || events`

func scanRun(rows *sql.Rows) (Run, error) {
	var r Run
	var request storedRequest
	err := rows.Scan(
		&r.ID, &request.json, &request.repository, &request.number, &r.Kind, &r.Title, &r.Delivery,
		&r.State, &r.Outcome, &r.Proof, &r.Reason, &r.PullRequest, &r.Cost, &r.CostGuessed,
		asTime{&r.QueuedAt}, asTime{&r.StartedAt}, asTime{&r.EndedAt},
		asJSON{&r.Warnings}, &r.WarningCount, &r.PullState, &r.Stopping, &r.Waiting, &r.HasPatch, &r.Version)
	r.Version = fmt.Sprintf("%s-%s-%d-%s-%t-%t", r.State, r.Version, r.WarningCount, r.PullState, r.Stopping, r.Waiting)
	t, _ := request.read() // the run's own reason tells of any damage
	r.Repository = t.Owner + "/" + t.Repository
	r.Number = t.Number
	r.Sender = t.Sender
	return r, err
}

// Count returns how many runs are Queued and how many Running.
func (s *Store) Count(ctx context.Context) (queued, running int, err error) {
	err = s.read(ctx).row(`SELECT (SELECT count(*) FROM runs WHERE state = 'queued'),
		(SELECT count(*) FROM runs WHERE state = 'running')`).Scan(&queued, &running)
	return queued, running, err
}

// DeleteOld deletes the runs that ended longer ago than keep. Acts are remembered
// for as long as GitHub can send them again.
func (s *Store) DeleteOld(ctx context.Context, keep time.Duration) error {
	const redeliveryWindow = 8 * 24 * time.Hour
	db := s.write(ctx)
	// Small batches leave the database to deliveries in between.
	for _, old := range []struct {
		statement string
		age       time.Duration
	}{
		{`DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE state = 'ended' AND ended_at < NOW - $1 LIMIT 20)`,
			keep},
		{`DELETE FROM requests WHERE act IN (SELECT act FROM requests WHERE received_at < NOW - $1 LIMIT 1000)`,
			max(keep, redeliveryWindow)},
	} {
		for deleted := int64(1); deleted > 0; {
			var err error
			deleted, err = db.change(old.statement, old.age.Milliseconds())
			if err != nil {
				return err
			}
		}
	}
	if err := db.exec(`DELETE FROM sessions WHERE expires_at < NOW`); err != nil {
		return err
	}
	return db.exec(`DELETE FROM spending WHERE day < ` + today)
}
