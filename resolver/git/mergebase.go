package git

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
)

// ErrUnrelated means that two commits share no history.
var ErrUnrelated = errors.New("the commits have no common history")

// MergeBase returns the best common ancestor of two fetched commits, and
// fetches as much history as it takes to be sure.
func (r *Repository) MergeBase(ctx context.Context, a, b string) (string, error) {
	if err := r.objects.require(a, b); err != nil {
		return "", err
	}
	for depth := 16; ; depth *= 8 {
		output, err := r.git(ctx, "merge-base", "--all", a, b)
		if err != nil && !exitedWith(err, 1) {
			return "", err
		}
		bases := strings.Fields(output)
		cut, err := r.historyIsCut(ctx, a, b, bases)
		switch {
		case err != nil:
			return "", err
		case !cut && len(bases) == 0:
			return "", ErrUnrelated
		case !cut:
			return bases[0], nil
		case depth > math.MaxInt32/8:
			return "", fmt.Errorf("the server did not give the history of %s and %s", a, b)
		}
		if _, err := r.fetch(ctx, depth, r.onServer(a, b)); err != nil {
			return "", err
		}
	}
}

// historyIsCut reports whether a line of history ends short of bases, in which
// case a better base may lie behind the cut.
func (r *Repository) historyIsCut(ctx context.Context, a, b string, bases []string) (bool, error) {
	ends, err := r.git(ctx, append([]string{"rev-list", "--max-parents=0", a, b, "--not"}, bases...)...)
	if err != nil {
		return false, err
	}
	for _, id := range strings.Fields(ends) {
		if commit, err := r.Commit(id); err != nil || len(commit.Parents) > 0 {
			return true, err
		}
	}
	return false, nil
}

// onServer replaces the commits that were written here by their fetched ancestors.
func (r *Repository) onServer(ids ...string) []string {
	var fetched []string
	for _, id := range ids {
		if parents, own := r.objects.ownCommit(id); own {
			fetched = append(fetched, r.onServer(parents...)...)
		} else {
			fetched = append(fetched, id)
		}
	}
	return fetched
}
