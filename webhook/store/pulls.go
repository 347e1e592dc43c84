package store

import (
	"context"
	"database/sql"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// PullChanged notes the new state of a pull request, and reports whether that
// is news of one that a run opened. A merge is final, in whatever order the news arrives.
func (s *Store) PullChanged(ctx context.Context, url string, state github.State) (bool, error) {
	changed, err := s.write(ctx).change(`UPDATE runs SET pull_state = $2
		WHERE outcome = 'opened' AND pull_request = $1 AND pull_state <> 'merged'`, url, string(state))
	return changed > 0, err
}

// OpenedPull is a pull request, and the request of the run that opened it.
type OpenedPull struct {
	URL     string
	Trigger trigger.Trigger
}

// UnknownPulls returns at most limit pull requests, newest first, of which GitHub has said nothing yet.
func (s *Store) UnknownPulls(ctx context.Context, limit int) (pulls []OpenedPull, err error) {
	err = s.read(ctx).each(func(rows *sql.Rows) error {
		var url string
		var request storedRequest
		err := rows.Scan(&url, &request.json, &request.repository, &request.number)
		stored, _ := request.read() // even a damaged one names the repository
		pulls = append(pulls, OpenedPull{url, stored.Trigger})
		return err
	}, `SELECT pull_request, request, repository, number FROM runs
		WHERE outcome = 'opened' AND pull_state = '' ORDER BY ended_at DESC LIMIT $1`, limit)
	return pulls, err
}

// PullFound notes the state that GitHub gave when it was asked, unless an event has told of a change since.
func (s *Store) PullFound(ctx context.Context, url string, state github.State) error {
	return s.write(ctx).exec(`UPDATE runs SET pull_state = $2
		WHERE outcome = 'opened' AND pull_request = $1 AND pull_state = ''`, url, string(state))
}
