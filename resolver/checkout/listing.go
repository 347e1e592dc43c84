package checkout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
)

// Listing maps the ref of each of a server's branches to its commit.
type Listing map[string]string

// ListForPush asks an HTTP server what a push would first ask, in one request.
// If the token may not push, the error is a *RefusedError. Rules for single
// branches only show on a real push.
func (r *Repository) ListForPush(ctx context.Context) (Listing, error) {
	// No git command prints this answer, so git's own transport helper is asked: see gitremote-helpers(7).
	helper := r.command("remote-"+r.remote.url.Scheme, "origin", r.remote.url.String())
	helper.stdin = "list for-push\n\n"
	output, err := r.remote.transfer(ctx, helper)
	if err != nil {
		return nil, fmt.Errorf("list the branches of %s: %w", r.remote.url, err)
	}
	listing := Listing{}
	for line := range strings.Lines(output) {
		// A name may hold any space that is not ASCII's.
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(fields) > 1 && isBranch(fields[1]) {
			listing[fields[1]] = fields[0]
		}
	}
	return listing, nil
}

func isBranch(ref string) bool { return strings.HasPrefix(ref, BranchRef("")) }

// FetchListed is Fetch for the branches as they were listed, which costs no
// request for a commit that is here already. Without a listing it is Fetch.
func (r *Repository) FetchListed(ctx context.Context, listing Listing, refs ...string) (map[string]string, error) {
	var wanted []string
	for _, ref := range refs {
		if id := listing[ref]; id != "" && r.objects.require(id) != nil {
			wanted = append(wanted, id)
		} else if listing == nil || !isBranch(ref) {
			wanted = append(wanted, ref)
		}
	}
	fetched, err := r.Fetch(ctx, wanted...)
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	var moved []string // the server no longer gives the listed commit
	for _, ref := range refs {
		switch id := cmp.Or(fetched[ref], listing[ref]); {
		case id == "":
		case r.objects.require(id) == nil:
			found[ref] = id
		default:
			moved = append(moved, ref)
		}
	}
	fetched, err = r.Fetch(ctx, moved...)
	maps.Copy(found, fetched)
	return found, err
}
