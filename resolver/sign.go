package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// signature names the twin that GitHub made of a commit. It would make another
// each time, so a resumed run must find the first in its log.
type signature struct {
	Unsigned string `json:"unsigned"`
	Signed   string `json:"signed"`
}

func (signature) Topic() string { return "signature" }

// pushNew pushes a commit that the bot wrote, or its Verified twin where one is
// wanted, and returns the one that it pushed.
func (r *run) pushNew(ctx context.Context, commit string, branch Branch) (string, error) {
	if !r.wantsSignatures() {
		err := r.writer.Push(ctx, commit, branch.Name, branch.Head)
		if refused, ok := errors.AsType[*checkout.RefusedError](err); !ok || refused.Cause != checkout.RefusedSignature {
			return commit, err
		}
	}
	signed, err := r.sign(ctx, commit)
	if handedOver(ctx, err) {
		return "", err
	} else if err != nil {
		// An unsigned commit can still be signed by a person, or squashed.
		r.notice("The commit could not be signed: %s", plain(err.Error()))
	}
	commit = cmp.Or(signed, commit)
	return commit, r.writer.Push(ctx, commit, branch.Name, branch.Head)
}

// askAboutSignatures asks about the base, which would refuse the merge much
// later. A branch that has such a rule itself refuses the push at once.
func (r *run) askAboutSignatures(ctx context.Context) {
	base := r.task.Base
	r.requiresSignatures = early(func() (bool, error) {
		if r.config.Sign || r.DryRun || !r.job.pushes() {
			return r.config.Sign, nil
		}
		ctx, cancel := graceful(ctx)
		defer cancel()
		return r.client.RequiresSignatures(ctx, base)
	})
}

func (r *run) wantsSignatures() bool {
	required, err := r.requiresSignatures()
	if err != nil {
		r.notice("Whether commits must be signed is not known: %s", plain(err.Error()))
	}
	return required
}

func (r *run) sign(ctx context.Context, id string) (string, error) {
	for _, e := range r.Log.Since(0) {
		if made, ok := report.Read[signature](e); ok && made.Unsigned == id {
			return made.Signed, nil
		}
	}
	commit, err := r.git.Commit(id)
	if err != nil {
		return "", err
	}
	change, err := r.git.Compare(ctx, commit.Parents[0], commit.Tree)
	if err != nil {
		return "", err
	}
	entries, err := r.entries(ctx, change, commit.Parents[1:])
	if err != nil {
		return "", err
	}
	signed, err := r.writer.CreateVerifiedCommit(ctx, change, github.NewCommit{
		Message: commit.Message, Parents: commit.Parents, BaseTree: r.tree(commit.Parents[0]), Entries: entries, Tree: commit.Tree,
	})
	if err != nil {
		return "", err
	}
	return signed, r.record(signature{id, signed})
}

// entries gives no content for what a merged commit brought, which GitHub has:
// each upload is a call, and a merge may bring thousands of files.
func (r *run) entries(ctx context.Context, change checkout.Change, merged []string) ([]github.Entry, error) {
	fresh := change
	if len(merged) > 0 {
		var err error
		if fresh, err = r.git.Compare(ctx, merged[0], change.Tree); err != nil {
			return nil, err
		}
	}
	changed, err := r.git.Entries(change)
	entries := make([]github.Entry, len(changed))
	for i, entry := range changed {
		entries[i] = github.Entry{Path: entry.Path, Mode: string(entry.Mode), SHA: entry.ID}
		if slices.ContainsFunc(fresh.Files, func(file checkout.FileChange) bool { return file.Path == entry.Path }) {
			entries[i].Content = func() ([]byte, error) { return entry.Content, nil }
		}
	}
	return entries, err
}
