// Package document reads the Markdown files with which a project instructs agents.
package document

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// MaxSize is the most bytes of text that are taken from one file.
const MaxSize = 64_000

// ErrCut comes with the start of a file that is longer than MaxSize.
var ErrCut = fmt.Errorf("only its first %d bytes are used: split or shorten it", MaxSize)

// Read returns the text of a regular file.
func Read(files fs.FS, name string) (string, error) {
	if info, err := fs.Stat(files, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 4*MaxSize)) // room for UTF-16 with CRLF
	content := strings.TrimSpace(text.Decode(data))
	switch {
	case err != nil:
		return "", err
	case strings.ContainsRune(content, 0):
		return "", errors.New("it is not text: save it as UTF-8")
	case len(content) > MaxSize:
		return text.Start(content, MaxSize), ErrCut
	}
	return content, nil
}

// Ignored reports whether an entry of a folder of such files is not for the model.
func Ignored(entry string) bool {
	return strings.HasPrefix(entry, ".") || strings.EqualFold(entry, "README.md")
}

// Problems lists what is wrong with a project's files.
type Problems []error

// Add names a file and its fault. A file that does not exist has none.
func (p *Problems) Add(name string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		*p = append(*p, fmt.Errorf("%s: %w", name, err))
	}
}
