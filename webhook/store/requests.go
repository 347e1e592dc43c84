package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// RunPrefix starts the id of each of the server's runs.
const RunPrefix = "app-"

// Request is a trigger whose sender has been checked.
type Request struct {
	trigger.Trigger
	Delivery string
	// Arrival orders the acts of one second, since GitHub's times are no finer.
	Arrival int64
}

// Name is how the store spells a repository.
func Name(owner, repository string) string { return strings.ToLower(owner + "/" + repository) }

func (r Request) repository() string { return Name(r.Owner, r.Repository) }

// Handled reports whether an act has been queued or has stopped runs already.
func (s *Store) Handled(ctx context.Context, key string) (bool, error) {
	return find(s.read(ctx).row(`SELECT 1 FROM requests WHERE act = $1`, key), new(int))
}

// once runs do unless the act has been handled before.
func (s *Store) once(ctx context.Context, r Request, do func(session) error) error {
	return s.exclusively(ctx, func(tx session) error {
		added, err := tx.change(`INSERT INTO requests
			(act, repository, number, kind, stops, asked_at, arrival, received_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, NOW) ON CONFLICT DO NOTHING`,
			r.Key, r.repository(), r.Number, string(r.Kind), string(r.Stops), r.At.UnixMilli(), r.Arrival)
		if err != nil || added == 0 {
			return err
		}
		return do(tx)
	})
}

// Enqueue makes a request the next run of its kind on its issue or pull request,
// or merges it into that run. It returns no id if the act has been handled
// before, or if a later stop overtook it on the way.
func (s *Store) Enqueue(ctx context.Context, r Request) (id string, err error) {
	err = s.once(ctx, r, func(tx session) error {
		overtaken, err := find(tx.row(`SELECT 1 FROM requests WHERE kind = 'stop' AND repository = $1 AND number = $2
			AND stops IN ('', $3) AND (asked_at, arrival) > ($4, $5)`,
			r.repository(), r.Number, string(r.Kind), r.At.UnixMilli(), r.Arrival), new(int))
		if err == nil && !overtaken {
			id, err = enqueue(tx, r)
		}
		return err
	})
	return id, err
}

func enqueue(tx session, r Request) (string, error) {
	id := RunPrefix + state.NewRunID()
	var queued Request
	var stored storedTrigger
	found, err := find(tx.row(`SELECT id, request, delivery, arrival FROM runs
		WHERE state = 'queued' AND repository = $1 AND number = $2 AND kind = $3`,
		r.repository(), r.Number, string(r.Kind)), &id, asJSON{&stored}, &queued.Delivery, &queued.Arrival)
	if err != nil {
		return "", err
	} else if found {
		queued.Trigger = stored.Trigger
		r, stored.Merged = merge(queued, stored.Merged, r)
	}
	request, err := json.Marshal(storedTrigger{r.Trigger, stored.Merged})
	if err != nil {
		return "", err
	}
	err = tx.exec(`INSERT INTO repositories (name) VALUES ($1) ON CONFLICT DO NOTHING`, r.repository())
	if err != nil {
		return "", err
	}
	if found {
		return id, tx.exec(`UPDATE runs SET request = $2, delivery = $3, asked_at = $4, arrival = $5 WHERE id = $1`,
			id, string(request), r.Delivery, r.At.UnixMilli(), r.Arrival)
	}
	return id, tx.exec(`INSERT INTO runs (id, request, delivery, asked_at, arrival, repository, number, kind, queued_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NOW)`,
		id, string(request), r.Delivery, r.At.UnixMilli(), r.Arrival, r.repository(), r.Number, string(r.Kind))
}

// storedTrigger is a run's request as it is stored. Merged keeps the acts apart, if there
// are several, since one of them may yet steer the run that is under way.
type storedTrigger struct {
	trigger.Trigger
	Merged []trigger.Trigger `json:"merged,omitempty"`
}

// merge adds an act to those of a queued run, whose last has the delivery and the arrival of queued.
func merge(queued Request, acts []trigger.Trigger, added Request) (Request, []trigger.Trigger) {
	if len(acts) == 0 {
		acts = []trigger.Trigger{queued.Trigger}
	}
	last, place := added, len(acts)
	if added.At.Before(queued.At) || added.At.Equal(queued.At) && added.Arrival < queued.Arrival {
		last = queued
		place = slices.IndexFunc(acts, func(act trigger.Trigger) bool { return !act.At.Before(added.At) })
	}
	acts = slices.Insert(acts, place, added.Trigger)
	last.Trigger = trigger.Merge(acts)
	return last, acts
}

// Stop cancels the runs on an issue or pull request that were asked for before it.
func (s *Store) Stop(ctx context.Context, r Request, reason string) error {
	return s.once(ctx, r, func(tx session) error {
		return stop(tx, `repository = $2 AND number = $3 AND $4 IN ('', kind) AND (asked_at, arrival) < ($5, $6)`,
			reason, r.repository(), r.Number, string(r.Stops), r.At.UnixMilli(), r.Arrival)
	})
}

// Cancel stops one run, unless it has ended.
func (s *Store) Cancel(ctx context.Context, id, reason string) error {
	return s.exclusively(ctx, func(tx session) error { return stop(tx, `id = $2`, reason, id) })
}

// stop ends the chosen runs that wait, and tells the workers of those that have begun.
func stop(tx session, chosen string, reasonAndArgs ...any) error {
	err := tx.exec(`UPDATE runs SET stop = $1 WHERE state = 'running' AND stop = '' AND `+chosen, reasonAndArgs...)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE runs SET state = 'ended', outcome = 'stopped', reason = $1, ended_at = NOW
		WHERE state = 'queued' AND `+chosen, reasonAndArgs...)
}

// Busy reports whether an issue or pull request has a run that has not ended.
func (s *Store) Busy(ctx context.Context, repository string, number int) (bool, error) {
	return find(s.read(ctx).row(`SELECT 1 FROM runs WHERE state = 'running' AND repository = $1 AND number = $2
		UNION ALL SELECT 1 FROM runs WHERE state = 'queued' AND repository = $1 AND number = $2`,
		repository, number), new(int))
}
