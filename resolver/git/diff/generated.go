package diff

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// noiseRules pick the files of a diff that nobody reviews line by line.
type noiseRules struct {
	objects  *git.Objects
	from, to plumbing.Hash
	marked   map[string]bool // by attribute: generated, or expressly not
}

func newNoiseRules(ctx context.Context, r *git.Repository, change git.Change, attributes string) (noiseRules, error) {
	from, err := r.Objects().TreeOf(change.Base)
	if err != nil {
		return noiseRules{}, err
	}
	values, err := r.CheckAttr(ctx, attributes, "linguist-generated", change.Paths())
	marked := map[string]bool{}
	for name, value := range values {
		marked[name] = value != "unset" && value != "false"
	}
	return noiseRules{r.Objects(), from, plumbing.NewHash(change.Tree), marked}, err
}

func (n noiseRules) whyNotShown(file git.FileChange, fits bool) (Reason, error) {
	generated, marked := n.marked[file.Path]
	name := path.Base(file.Path)
	switch {
	case file.Binary:
		return ReasonBinary, nil
	case !marked && recipe.IsLockFile(name):
		return ReasonLockFile, nil
	case generated, !marked && recipe.IsGenerated(name):
		return ReasonGenerated, nil
	case !fits:
		return ReasonOverBudget, nil
	case marked:
		return "", nil
	}
	if generated, err := n.hasGeneratedHeader(file); err != nil || generated {
		return ReasonGenerated, err
	}
	return "", nil
}

// hasGeneratedHeader goes by the old version where there is one, so that adding a header hides nothing.
func (n noiseRules) hasGeneratedHeader(file git.FileChange) (bool, error) {
	tree := n.from
	if file.Status == git.Added {
		tree = n.to
	}
	found, err := n.objects.Leaf(tree, cmp.Or(file.OldPath, file.Path))
	if err != nil || !found.IsFile() {
		return false, err
	}
	content, err := n.objects.Blob(found.ID)
	for line := range strings.Lines(text.Decode(content[:min(len(content), 1024)])) {
		comment := strings.TrimSpace(strings.TrimLeft(line, "/#*- "))
		goHeader := strings.HasPrefix(comment, "Code generated ") && strings.HasSuffix(comment, "DO NOT EDIT.")
		if goHeader || strings.HasPrefix(comment, "@generated") {
			return true, nil
		}
	}
	return false, err
}
