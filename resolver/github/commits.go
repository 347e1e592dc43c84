package github

import (
	"context"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// maxComparedFiles is where GitHub cuts a comparison's list, without saying so.
const maxComparedFiles = 300

// CommitTitles gives the first lines of the latest commits up to one, less
// merges and the commits of bots, which follow no person's habit.
func (c *Client) CommitTitles(ctx context.Context, commit string) (titles []string, err error) {
	options := &gh.CommitsListOptions{SHA: commit, ListOptions: gh.ListOptions{PerPage: 40}}
	commits, _, err := c.rest.Repositories.ListCommits(ctx, c.owner, c.name, options)
	for _, each := range commits {
		if len(each.Parents) < 2 && !strings.HasSuffix(each.GetCommit().GetAuthor().GetName(), botSuffix) {
			title, _, _ := strings.Cut(each.GetCommit().GetMessage(), "\n")
			titles = append(titles, title)
		}
	}
	return titles, explain(err, "list the commits of "+c.FullName(), "contents: read")
}

// Comparison is what a head changes since it left its base.
type Comparison struct {
	Files []ChangedFile
	// Cut says that there may be more files.
	Cut bool
}

// ChangedFile is one file of a comparison.
type ChangedFile struct {
	Path, Status, Blob string
	// Patch is empty for a binary or a large file.
	Patch string
}

// Compare asks GitHub, and so needs nothing to be fetched.
func (c *Client) Compare(ctx context.Context, base, head string) (Comparison, error) {
	compared, _, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, &gh.ListOptions{PerPage: 1})
	if err != nil {
		return Comparison{}, explain(err, "compare "+base+" with "+head, "contents: read")
	}
	comparison := Comparison{Cut: len(compared.Files) >= maxComparedFiles}
	for _, file := range compared.Files {
		comparison.Files = append(comparison.Files, ChangedFile{
			Path: file.GetFilename(), Status: file.GetStatus(), Blob: file.GetSHA(), Patch: file.GetPatch(),
		})
	}
	return comparison, nil
}
