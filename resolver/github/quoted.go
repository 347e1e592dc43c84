package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	// maxUpload is GitHub's own limit for a file in a comment.
	maxUpload = 25 << 20
	// linesAround are shown on each side of a permalink's lines.
	linesAround = 10
)

var errNotText = errors.New("not a text file")

// Quoted is the text behind a link: an attached file, or lines of a file at some commit.
type Quoted struct {
	URL, Text string
	// Lines is a range such as "3-9". It is empty for a whole file.
	Lines string
}

// attachedFile sends no token. GitHub takes none for these, and their addresses
// can be guessed and do not tell the repository.
func (c *Client) attachedFile(ctx context.Context, address string) (Quoted, error) {
	ctx, cancel := context.WithTimeout(ctx, attachmentTimeout)
	defer cancel()
	body, err := download(ctx, address, attachmentTransport{c})
	if errors.Is(err, downloadStatus(http.StatusNotFound)) {
		err = errors.New("it is gone, or is in a private repository, where GitHub gives files only to a browser")
	}
	if err != nil {
		return Quoted{}, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxUpload))
	if err != nil {
		return Quoted{}, err
	}
	content, err := asText(data)
	return Quoted{URL: address, Text: content}, err
}

func (c *Client) permalinkedLines(ctx context.Context, link permalink) (Quoted, error) {
	if !fs.ValidPath(link.path) {
		return Quoted{}, errors.New("it names no file")
	}
	data, err := c.fileAt(ctx, link.ref, link.path)
	if errors.Is(err, ErrNotFound) {
		err = errors.New("the repository has no such commit or file")
	}
	if err != nil {
		return Quoted{}, err
	}
	content, err := asText(data)
	if err != nil || link.first == 0 {
		return Quoted{URL: link.address, Text: content}, err
	}
	lines := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	if link.first > len(lines) {
		return Quoted{}, errors.New("the file has no such line")
	}
	first, last := max(link.first-linesAround, 1), min(link.last, len(lines)-linesAround)+linesAround
	var numbered strings.Builder
	for i, line := range lines[first-1 : last] {
		fmt.Fprintf(&numbered, "%d\t%s\n", first+i, line)
	}
	return Quoted{URL: link.address, Text: numbered.String(), Lines: fmt.Sprintf("%d-%d", first, last)}, nil
}

func asText(data []byte) (string, error) {
	content := text.Decode(data)
	if strings.ContainsRune(content, 0) {
		return "", errNotText
	}
	return content, nil
}
