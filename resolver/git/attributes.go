package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files in which a repository configures git.
const (
	AttributesFile = ".gitattributes"
	ModulesFile    = ".gitmodules"
)

// CheckAttr returns the value that a commit's attribute has for each path that
// specifies it: "set", "unset" or a text.
func (r *Repository) CheckAttr(ctx context.Context, commit, name string, paths []string) (map[string]string, error) {
	if err := r.objects.require(commit); err != nil {
		return nil, err
	}
	// Git reads a bare repository's attributes only from an index.
	dir, err := os.MkdirTemp(r.dir, "attributes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	query := r.command("check-attr", "--cached", "--stdin", "-z", name)
	query.stdin = strings.Join(paths, "\x00")
	var output string
	for _, command := range []gitCommand{r.command("read-tree", commit), query} {
		command.env = append(command.env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
		output, err = command.run(ctx)
		if err != nil {
			return nil, err
		}
	}
	values := map[string]string{}
	for answer := range slices.Chunk(records(output), 3) {
		if value := answer[len(answer)-1]; value != "unspecified" {
			values[answer[0]] = value
		}
	}
	return values, nil
}
