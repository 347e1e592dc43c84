package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// BranchRef is the ref of a branch.
func BranchRef(name string) string { return "refs/heads/" + name }

// PullRef is the ref of a pull request's head, also when it comes from a fork.
func PullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

// Fetch gets the newest commit of each ref. A ref is a full
// name ([BranchRef], [PullRef]) or a commit id. The result maps refs to commits,
// and leaves out those that the server does not have.
func (r *Repository) Fetch(ctx context.Context, refs ...string) (map[string]string, error) {
	return r.fetch(ctx, 1, refs)
}

func (r *Repository) fetch(ctx context.Context, depth int, refs []string) (map[string]string, error) {
	return r.fetchWith(ctx, []string{"--no-tags", fmt.Sprintf("--depth=%d", depth)}, refs)
}

// fetchWith takes git's arguments for how much to fetch.
func (r *Repository) fetchWith(ctx context.Context, extent, refs []string) (map[string]string, error) {
	for _, ref := range refs {
		if err := r.checkRef(ctx, ref); err != nil {
			return nil, err
		}
	}
	r.fetching.Lock()
	defer r.fetching.Unlock()
	for len(refs) > 0 {
		found, err := r.fetchOnce(ctx, extent, refs)
		if err == nil {
			r.updateMirror(ctx, found)
			return found, nil
		}
		remaining := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool {
			return strings.Contains(err.Error(), "not our ref "+ref) ||
				strings.Contains(err.Error()+"\n", "couldn't find remote ref "+ref+"\n")
		})
		if len(remaining) == len(refs) {
			return nil, fmt.Errorf("fetch from %s: %w", r.remote.url, err)
		}
		refs = remaining
	}
	return map[string]string{}, nil
}

// fetchIfAbsent fetches a commit unless it is here.
func (r *Repository) fetchIfAbsent(ctx context.Context, id string) error {
	if r.objects.require(id) == nil {
		return nil
	}
	if _, err := r.Fetch(ctx, id); err != nil {
		return err
	}
	return r.objects.require(id)
}

func (r *Repository) checkRef(ctx context.Context, ref string) error {
	if plumbing.IsHash(ref) {
		return nil
	}
	if !strings.HasPrefix(ref, "refs/") {
		return fmt.Errorf("%q is neither a full ref name nor a commit id", ref)
	}
	_, err := r.git(ctx, "check-ref-format", ref)
	if exitedWith(err, 1) {
		return fmt.Errorf("git does not allow the name %q", ref)
	}
	return err
}

func (r *Repository) fetchOnce(ctx context.Context, extent, refs []string) (map[string]string, error) {
	r.fetches++
	local := func(i int) string { return fmt.Sprintf("refs/fetched/%d/%d", r.fetches, i) }
	command := r.command("fetch", "--quiet", "--no-recurse-submodules", "--no-write-fetch-head", "origin")
	command.args = append(command.args, extent...)
	command.settings = []setting{{"fetch.unpackLimit", "1"}}
	for i, ref := range refs {
		command.args = append(command.args, ref+":"+local(i))
	}
	_, err := r.remote.transfer(ctx, command)
	r.objects.reload()
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	for i, ref := range refs {
		if id, ok := r.objects.commitAt(local(i)); ok {
			found[ref] = id
		}
	}
	return found, nil
}

// copyShallowList tells the git folder to where the history in from is cut.
func copyShallowList(from, to string) error {
	list, err := os.ReadFile(filepath.Join(from, "shallow"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, "shallow"), list, 0o644)
}
