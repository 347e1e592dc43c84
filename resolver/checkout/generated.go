package checkout

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// noiseRules pick the files of a diff that nobody reviews line by line.
type noiseRules struct {
	objects  *objectStore
	from, to plumbing.Hash
	marked   map[string]bool // by attribute: generated, or expressly not
}

func (r *Repository) newNoiseRules(
	ctx context.Context, change Change, attributes string,
) (rules noiseRules, err error) {
	rules.objects = r.objects
	if rules.from, rules.to, err = r.trees(change.Base, change.Tree); err == nil {
		rules.marked, err = r.markedGenerated(ctx, change, attributes)
	}
	return rules, err
}

// markedGenerated asks git, which reads a bare repository's attributes only from an index.
func (r *Repository) markedGenerated(ctx context.Context, change Change, commit string) (map[string]bool, error) {
	if err := r.objects.require(commit); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(r.dir, "attributes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var paths strings.Builder
	for _, file := range change.Files {
		paths.WriteString(file.Path + "\x00")
	}
	query := r.command("check-attr", "--cached", "--stdin", "-z", "linguist-generated")
	query.stdin = paths.String()
	var output string
	for _, command := range []gitCommand{r.command("read-tree", commit), query} {
		command.env = append(command.env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
		if output, err = command.run(ctx); err != nil {
			return nil, err
		}
	}
	marked := map[string]bool{}
	for answer := range slices.Chunk(records(output), 3) {
		if value := answer[len(answer)-1]; value != "unspecified" {
			marked[answer[0]] = value != "unset" && value != "false"
		}
	}
	return marked, nil
}

func (n noiseRules) whyNotShown(file FileChange, fits bool) (Reason, error) {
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
func (n noiseRules) hasGeneratedHeader(file FileChange) (bool, error) {
	tree := n.from
	if file.Status == Added {
		tree = n.to
	}
	found, err := n.objects.leaf(tree, cmp.Or(file.OldPath, file.Path))
	if err != nil || !found.isFile() {
		return false, err
	}
	content, err := n.objects.blob(found.id)
	for line := range strings.Lines(text.Decode(content[:min(len(content), 1024)])) {
		comment := strings.TrimSpace(strings.TrimLeft(line, "/#*- "))
		goHeader := strings.HasPrefix(comment, "Code generated ") && strings.HasSuffix(comment, "DO NOT EDIT.")
		if goHeader || strings.HasPrefix(comment, "@generated") {
			return true, nil
		}
	}
	return false, err
}
