package publish

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// signature names the twin that GitHub made of a commit. It would make another
// each time, so a resumed run must find the first in its log.
type signature struct {
	Unsigned string `json:"unsigned"`
	Signed   string `json:"signed"`
}

// Topic implements record.Fact.
func (signature) Topic() string { return "signature" }

// sign has GitHub make a Verified commit with the same tree, parents and message.
func (p Publisher) sign(ctx context.Context, id string) (string, error) {
	for _, made := range record.All[signature](p.Log) {
		if made.Unsigned == id {
			return made.Signed, nil
		}
	}
	commit, err := p.Git.Commit(id)
	if err != nil {
		return "", err
	}
	change, err := p.Git.Compare(ctx, commit.Parents[0], commit.Tree)
	if err != nil {
		return "", err
	}
	entries, err := p.entries(ctx, change, commit.Parents[1:])
	if err != nil {
		return "", err
	}
	signed, err := Do(ctx, p.Writer, func(client *github.Client) (string, error) {
		if err := p.Git.UploadLFS(ctx, change); err != nil {
			return "", err
		}
		return client.CreateVerifiedCommit(ctx, github.NewCommit{
			Message: commit.Message, Parents: commit.Parents, Tree: commit.Tree,
			BaseTree: p.Git.TreeOf(commit.Parents[0]), Entries: entries,
		})
	})
	if err != nil {
		return "", err
	}
	return signed, record.Append(p.Log, signature{id, signed})
}

// entries gives no content for what a merged commit brought, which GitHub has:
// a merge may bring thousands of files.
func (p Publisher) entries(ctx context.Context, change git.Change, merged []string) ([]github.Entry, error) {
	fresh := change
	if len(merged) > 0 {
		var err error
		if fresh, err = p.Git.Compare(ctx, merged[0], change.Tree); err != nil {
			return nil, err
		}
	}
	isFresh := map[string]bool{}
	for _, file := range fresh.Files {
		isFresh[file.Path] = true
	}
	changed, err := p.Git.Entries(change)
	entries := make([]github.Entry, len(changed))
	for i, entry := range changed {
		entries[i] = github.Entry{Path: entry.Path, Mode: string(entry.Mode), SHA: entry.ID}
		if isFresh[entry.Path] {
			entries[i].Content = func() ([]byte, error) { return entry.Content, nil }
		}
	}
	return entries, err
}
