package checkout

import "context"

// DeleteBranch deletes a branch, provided that it is at expected.
func (r *Repository) DeleteBranch(ctx context.Context, branch, expected string) error {
	ref := BranchRef(branch)
	if err := r.checkRef(ctx, ref); err != nil {
		return err
	}
	_, err := r.remote.transfer(ctx, r.command("push", "--force-with-lease="+ref+":"+expected, "origin", ":"+ref))
	return err
}
