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
	// Version changes whenever the run's log or state does.
	Version string `json:"-"`
}

// Filter chooses runs. Its empty fields choose all.
type Filter struct {
	ID, Repository, State, Outcome, Proof string
	// Before is the id of the last run on the page before.
	Before string
}

// Runs returns at most limit runs, newest first.
func (s *Store) Runs(ctx context.Context, filter Filter, limit int) ([]Run, error) {
	where, args := "true", []any{limit}
	for _, term := range [][2]string{
		{"id =", filter.ID}, {"repository =", strings.ToLower(filter.Repository)}, {"state =", filter.State},
		{"outcome =", filter.Outcome}, {"proof =", filter.Proof}, {"id <", filter.Before},
	} {
		if term[1] != "" {
			args = append(args, term[1])
			where += fmt.Sprintf(" AND %s $%d", term[0], len(args))
		}
	}
	runs := []Run{}
	err := s.read(ctx).each(func(rows *sql.Rows) error {
		r, err := scanRun(rows)
		runs = append(runs, r)
		return err
	}, `SELECT `+runColumns+` FROM runs WHERE `+where+` ORDER BY id DESC LIMIT $1`, args...)
	return runs, err
}

const runColumns = `id, request, repository, number, kind, title, delivery, state, outcome, proof, reason,
	pull_request, cost, cost_guessed = 1, queued_at, started_at, ended_at, state || '-' || epoch || '-' || events`

func scanRun(rows *sql.Rows) (Run, error) {
	var r Run
	var request storedRequest
	err := rows.Scan(
		&r.ID, &request.json, &request.repository, &request.number, &r.Kind, &r.Title, &r.Delivery,
		&r.State, &r.Outcome, &r.Proof, &r.Reason, &r.PullRequest, &r.Cost, &r.CostGuessed,
		asTime{&r.QueuedAt}, asTime{&r.StartedAt}, asTime{&r.EndedAt}, &r.Version)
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
	return db.exec(`DELETE FROM spending WHERE day < ` + today)
}
