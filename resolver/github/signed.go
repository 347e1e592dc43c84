package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/sync/errgroup"
)

const (
	maxBlobBytes   = 40 << 20
	maxInlineBytes = 2 << 20
	treeBatch      = 500 // entries in one request; larger ones time out
	parallelWrites = 4
	submoduleMode  = "160000"
)

// ErrUnsigned reports that GitHub made the commit but did not sign it.
var ErrUnsigned = errors.New(
	"GitHub signs only commits made with an App's or the Actions token; use one of those for signed commits")

// Entry is a path that differs from the base tree.
type Entry struct {
	Path string
	// Mode is git's: "100644", "100755", "120000" or "160000". Empty deletes the path.
	Mode string
	// SHA is the blob's id, or a submodule's commit.
	SHA string
	// Content gives the blob's bytes when they are needed. Leave it nil if GitHub
	// has the blob already.
	Content func() ([]byte, error)
}

// NewCommit is a commit to be made by GitHub.
type NewCommit struct {
	Message  string
	Parents  []string // which GitHub must have already
	BaseTree string   // the first parent's tree
	Entries  []Entry
	Tree     string // the id that the resulting tree must have
}

// CreateVerifiedCommit has GitHub make and sign a commit, and gives its id. No
// branch moves: fetch the commit and push it as any other. LFS objects must
// be uploaded separately.
func (c *Client) CreateVerifiedCommit(ctx context.Context, commit NewCommit) (string, error) {
	ctx = repeatable(ctx) // objects that nothing refers to do no harm
	const action, permission = "create a signed commit", "contents: write"
	inline, err := inlineTexts(commit.Entries)
	if err != nil {
		return "", err
	}
	if err := c.uploadBlobs(ctx, commit.Entries, inline); err != nil {
		return "", err
	}
	tree := commit.BaseTree
	for batch := range slices.Chunk(treeEntries(commit.Entries, inline), treeBatch) {
		made, _, err := c.rest.Git.CreateTree(ctx, c.owner, c.name, tree, batch)
		if err != nil {
			return "", explain(err, action, permission)
		}
		tree = made.GetSHA()
	}
	if tree != commit.Tree {
		const mismatch = "cannot %s: GitHub built tree %s, not the tested tree %s; push the commit unsigned instead"
		return "", fmt.Errorf(mismatch, action, tree, commit.Tree)
	}
	// With an author or a committer, GitHub would not sign.
	request := &gh.Commit{Message: &commit.Message, Tree: &gh.Tree{SHA: &tree}}
	for _, parent := range commit.Parents {
		request.Parents = append(request.Parents, &gh.Commit{SHA: &parent})
	}
	made, _, err := c.rest.Git.CreateCommit(ctx, c.owner, c.name, request, nil)
	if err != nil {
		return "", explain(err, action, permission)
	}
	if !made.GetVerification().GetVerified() {
		return "", ErrUnsigned
	}
	return made.GetSHA(), nil
}

// inlineTexts picks, by blob id, the files that travel within the tree's own
// request. A request for each would outlast the ten seconds of a cancelled job.
func inlineTexts(entries []Entry) (map[string]string, error) {
	texts, room := map[string]string{}, maxInlineBytes
	for _, entry := range entries {
		if !entry.needsUpload() {
			continue
		}
		content, err := entry.Content()
		if err != nil {
			return nil, fmt.Errorf("cannot read %q for a signed commit: %w", entry.Path, err)
		}
		if len(content) > 0 && len(content) <= room && utf8.Valid(content) && !bytes.Contains(content, []byte{0}) {
			texts[entry.SHA] = string(content)
			room -= len(content)
		}
	}
	return texts, nil
}

func (e Entry) needsUpload() bool { return e.Content != nil && e.Mode != "" && e.Mode != submoduleMode }

func (c *Client) uploadBlobs(ctx context.Context, entries []Entry, inline map[string]string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	sent := map[string]bool{}
	for _, entry := range entries {
		if !entry.needsUpload() || inline[entry.SHA] != "" || sent[entry.SHA] {
			continue
		}
		sent[entry.SHA] = true
		group.Go(func() error { return c.uploadBlob(ctx, entry) })
	}
	return group.Wait()
}

func (c *Client) uploadBlob(ctx context.Context, entry Entry) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	action := fmt.Sprintf("upload %q for a signed commit", entry.Path)
	content, err := entry.Content()
	if err != nil {
		return fmt.Errorf("cannot %s: %w", action, err)
	}
	if len(content) > maxBlobBytes {
		const tooLarge = "cannot %s: GitHub's API takes files of up to %d MiB; track it with Git LFS"
		return fmt.Errorf(tooLarge, action, maxBlobBytes>>20)
	}
	blob := &gh.Blob{Content: new(base64.StdEncoding.EncodeToString(content)), Encoding: new("base64")}
	_, _, err = c.rest.Git.CreateBlob(ctx, c.owner, c.name, blob)
	return explain(err, action, "contents: write")
}

// treeEntries puts deletions first, so that a file can become a folder.
func treeEntries(entries []Entry, inline map[string]string) []*gh.TreeEntry {
	var deleted, written []*gh.TreeEntry
	for _, entry := range entries {
		switch text := inline[entry.SHA]; {
		case entry.Mode == "":
			deleted = append(deleted, &gh.TreeEntry{Path: &entry.Path, Mode: new("100644"), Type: new("blob")})
		case text != "":
			written = append(written, &gh.TreeEntry{Path: &entry.Path, Mode: &entry.Mode, Type: new("blob"), Content: &text})
		case entry.Mode == submoduleMode:
			written = append(written, &gh.TreeEntry{Path: &entry.Path, Mode: &entry.Mode, Type: new("commit"), SHA: &entry.SHA})
		default:
			written = append(written, &gh.TreeEntry{Path: &entry.Path, Mode: &entry.Mode, Type: new("blob"), SHA: &entry.SHA})
		}
	}
	return append(deleted, written...)
}
