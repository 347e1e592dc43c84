package git

import (
	"context"
	"strconv"
	"strings"
)

// Grep lists those of the wanted text files of a commit or tree that hold one of the words.
func (r *Repository) Grep(
	ctx context.Context, tree string, words []string, wanted func(string) bool,
) ([]string, error) {
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", "--long", tree)
	if err != nil {
		return nil, err
	}
	var files strings.Builder
	for _, record := range records(listing) {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // mode, kind, id and size
		// Git would load a big file only to find that it is binary.
		if size, err := strconv.Atoi(fields[3]); err == nil && size <= bigFile && wanted(name) {
			files.WriteString(fields[0] + " " + fields[2] + "\t" + name + "\x00")
		}
	}
	if files.Len() == 0 {
		return nil, nil
	}
	fill := r.command("update-index", "-z", "--index-info")
	search := r.command("grep", "--cached", "-z", "-l", "-I", "-F", "-f", "-")
	fill.stdin, search.stdin = files.String(), strings.Join(words, "\n")+"\n"
	output, err := r.withIndex(ctx, fill, search)
	if exitedWith(err, 1) {
		return nil, nil
	}
	return records(output), err
}
