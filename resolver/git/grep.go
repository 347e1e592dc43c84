package git

import (
	"context"
	"strings"
)

// Grep lists the text files of a commit or tree that hold one of the words.
func (r *Repository) Grep(ctx context.Context, tree string, words []string) ([]string, error) {
	command := r.command("grep", "-z", "-l", "-I", "-F", "-f", "-", tree, "--")
	command.stdin = strings.Join(words, "\n") + "\n"
	output, err := command.run(ctx)
	if exitedWith(err, 1) {
		return nil, nil
	}
	names := records(output)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, tree+":")
	}
	return names, err
}
