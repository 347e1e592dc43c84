package git

import (
	"context"
	"strings"
)

// CommitsAhead returns the commits of head that base lacks, by their ids. fork is
// their MergeBase, for which all the history that this needs has been fetched.
func (r *Repository) CommitsAhead(ctx context.Context, base, fork, head string) (map[string]Commit, error) {
	ids, err := r.git(ctx, "rev-list", head, "--not", base, fork)
	if err != nil {
		return nil, err
	}
	commits := map[string]Commit{}
	for _, id := range strings.Fields(ids) {
		commits[id], err = r.Commit(id)
		if err != nil {
			return nil, err
		}
	}
	return commits, nil
}
