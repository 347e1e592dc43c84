package git

import (
	"bufio"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// PatchFile returns the change in full, as `git apply` takes it. An LFS file is its pointer.
func (r *Repository) PatchFile(ctx context.Context, change Change) (io.ReadSeekCloser, error) {
	big, err := r.bigNewFiles(change)
	if err == nil && len(big) > 0 {
		change, err = r.Subset(ctx, change, func(file FileChange) bool { return !big[file.Path].Exists() })
	}
	if err != nil {
		return nil, err
	}
	return r.spool(func(w io.Writer) error {
		command := r.diffTree(change.Base, change.Tree, "--patch", "--binary", "--full-index", "--no-renames")
		command.stdout = w
		if _, err := command.run(ctx); err != nil {
			return err
		}
		for _, name := range big.Paths() {
			if err := r.writeNewFile(w, name, big[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

// bigNewFiles are those for whose patch git would take twice their size in memory.
func (r *Repository) bigNewFiles(change Change) (Edits, error) {
	_, tree, err := r.trees(change.Base, change.Tree)
	if err != nil {
		return nil, err
	}
	big := Edits{}
	for _, file := range change.Files {
		if file.Status != Added || !file.Binary {
			continue
		}
		node, err := r.objects.Leaf(tree, file.Path)
		size, sizeErr := r.objects.size(node.ID)
		if err := errors.Join(err, sizeErr); err != nil {
			return nil, err
		}
		if size > bigFile {
			big[file.Path] = node
		}
	}
	return big, nil
}

// writeNewFile writes git's binary patch that adds a file.
func (r *Repository) writeNewFile(w io.Writer, name string, file Node) error {
	size, err := r.objects.size(file.ID)
	if err != nil {
		return err
	}
	blob, err := r.objects.Open(file.ID)
	if err != nil {
		return err
	}
	defer blob.Close()
	out := bufio.NewWriterSize(w, 64<<10) // it keeps the first error for Flush
	fmt.Fprintf(out, "diff --git %s %s\nnew file mode %o\nindex %s..%s\nGIT binary patch\n",
		quoted("a/"+name), quoted("b/"+name), uint32(file.Mode), plumbing.ZeroHash, file.ID)
	// The second part is for `git apply --reverse`.
	return errors.Join(writeLiteral(out, size, blob), writeLiteral(out, 0, strings.NewReader("")), out.Flush())
}

func quoted(name string) string {
	text := []byte{'"'}
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			text = fmt.Appendf(text, `\%03o`, c)
		} else {
			text = append(text, c)
		}
	}
	return string(text) + `"`
}

func writeLiteral(out *bufio.Writer, size int64, content io.Reader) error {
	fmt.Fprintf(out, "literal %d\n", size)
	lines := bufio.NewWriterSize(base85Lines{out}, 1000*bytesPerLine)
	deflated, _ := zlib.NewWriterLevel(lines, zlib.BestSpeed) // only a wrong level fails
	_, err := io.Copy(deflated, content)
	return errors.Join(err, deflated.Close(), lines.Flush(), out.WriteByte('\n'))
}

const (
	bytesPerLine = 52
	lineLengths  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85Digits = "0123456789" + lineLengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

// base85Lines writes git's own base 85, in which each line begins with a letter for its length.
type base85Lines struct{ out *bufio.Writer }

func (l base85Lines) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, bytesPerLine) {
		line := append(l.out.AvailableBuffer(), lineLengths[len(part)-1])
		var padded [bytesPerLine]byte
		copy(padded[:], part)
		for i := 0; i < len(part); i += 4 {
			n := binary.BigEndian.Uint32(padded[i:])
			line = append(line, base85Digits[n/(85*85*85*85)], base85Digits[n/(85*85*85)%85],
				base85Digits[n/(85*85)%85], base85Digits[n/85%85], base85Digits[n%85])
		}
		if _, err := l.out.Write(append(line, '\n')); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
