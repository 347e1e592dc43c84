package git

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
)

// Branches maps the name of each of a server's branches to its commit.
type Branches map[string]string

// List asks the server for its branches.
func (r *Repository) List(ctx context.Context) (Branches, error) {
	output, err := r.remote.transfer(ctx, r.command("ls-remote", "--heads", "origin"))
	if err != nil {
		return nil, fmt.Errorf("list the branches of %s: %w", r.remote.url, err)
	}
	branches := Branches{}
	for line := range strings.Lines(output) {
		id, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		branches[strings.TrimPrefix(ref, BranchRef(""))] = id
	}
	return branches, nil
}

// CheckPush returns a *RefusedError if the token may not push. Rules for single
// branches only show on a real push.
func (r *Repository) CheckPush(ctx context.Context) error {
	// A dry run is let in like a push, and then sends nothing.
	probe := r.command("push", "--dry-run", "origin", ":"+BranchRef("resolver-"+rand.Text()))
	if _, err := r.remote.transfer(ctx, probe); err != nil {
		return fmt.Errorf("try a push to %s: %w", r.remote.url, err)
	}
	return nil
}

// FetchBranches gets branches as they were listed, which costs no request for a
// commit that is here already. It leaves out those that do not exist.
func (r *Repository) FetchBranches(ctx context.Context, listed Branches, names ...string) (Branches, error) {
	var wanted []string
	for _, name := range names {
		if id := listed[name]; id != "" && r.objects.require(id) != nil {
			wanted = append(wanted, id)
		}
	}
	if _, err := r.Fetch(ctx, wanted...); err != nil {
		return nil, err
	}
	found := Branches{}
	for _, name := range names {
		id := listed[name]
		if id != "" && r.objects.require(id) != nil {
			// The branch has moved, and the server no longer gives the listed commit.
			moved, err := r.Fetch(ctx, BranchRef(name))
			if err != nil {
				return nil, err
			}
			id = moved[BranchRef(name)]
		}
		if id != "" {
			found[name] = id
		}
	}
	return found, nil
}
