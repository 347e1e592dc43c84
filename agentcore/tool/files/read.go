package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/tool/picture"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// A page is large because paging through a file costs more steps than bytes.
const (
	pageLines, pageBytes = 2000, output.FileLimit / 2
	pageEntries          = 500
	sniffBytes           = 512
)

type readArguments struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"the first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"lines (default 2000)"`
}

func (a readArguments) Validate() error {
	if a.Offset < 0 || a.Limit < 0 {
		return errors.New("offset and limit cannot be negative; the first line is 1")
	}
	return nil
}

// Read returns the tool that shows a text file, a folder or an image.
func Read(env tool.Env) tool.Tool {
	w := env.Workspace
	return tool.New("read", "Show a file, folder or image. Relative paths start at the project root.",
		func(ctx context.Context, a readArguments) (tool.Observation, error) {
			a.Offset = max(a.Offset, 1)
			observation, err := read(ctx, env, a)
			if err != nil {
				return readFailure(ctx, a.Path, err)
			}
			return observation, nil
		},
		tool.ReadOnly(),
		tool.WithAction(func(a readArguments) security.Action {
			return security.Action{Root: w.Root(), Dir: w.Root(), Reads: []string{a.Path}}
		}))
}

func read(ctx context.Context, env tool.Env, a readArguments) (tool.Observation, error) {
	w := env.Workspace
	file, err := w.Open(ctx, a.Path)
	if err != nil {
		if entries, listErr := w.ReadDir(ctx, a.Path); listErr == nil {
			return tool.Observation{Text: list(entries, a)}, nil
		}
		return tool.Observation{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	reader := bufio.NewReader(file)
	start, _ := reader.Peek(sniffBytes) // an error comes again with the next read
	switch kind := http.DetectContentType(start); {
	case slices.Contains(llm.ImageTypes(), kind):
		return readImage(reader, a.Path)
	case isBinary(string(start)):
		const advice = "use bash with od, strings or iconv"
		return tool.Errorf("%s is not UTF-8 text (it looks like %s); %s.", a.Path, kind, advice), nil
	}
	text, err := page(bufio.NewReaderSize(env.Secrets.Masked(reader), pageBytes), a)
	return tool.Observation{Text: text}, err
}

func readImage(reader io.Reader, path string) (tool.Observation, error) {
	data, err := io.ReadAll(io.LimitReader(reader, picture.MaxInput+1))
	if err != nil {
		return tool.Observation{}, err
	}
	image, err := picture.Fit(data)
	return tool.Observation{Text: "The image " + path, Images: []llm.Image{image}}, err
}

// page numbers whole lines until the page is full.
func page(reader *bufio.Reader, a readArguments) (string, error) {
	var out strings.Builder
	for number := 1; ; number++ {
		line, err := nextLine(reader, number >= a.Offset)
		switch {
		case errors.Is(err, io.EOF) && number == 1:
			return "(empty file)", nil
		case errors.Is(err, io.EOF) && out.Len() == 0:
			return "", fmt.Errorf("offset %d is past the end: %s has %d lines", a.Offset, a.Path, number-1)
		case errors.Is(err, io.EOF):
			return strings.TrimSuffix(out.String(), "\n"), nil
		case err != nil:
			return "", err
		case number < a.Offset:
			continue
		case number-a.Offset >= cmp.Or(a.Limit, pageLines), out.Len() > 0 && out.Len()+len(line) > pageBytes:
			return out.String() + more(number), nil
		case number == 1:
			line = strings.TrimPrefix(line, bom)
		}
		fmt.Fprintf(&out, "%d\t%s\n", number, line)
	}
}

// nextLine shortens only a line that is longer than a page.
func nextLine(reader *bufio.Reader, wanted bool) (line string, err error) {
	start, long, err := reader.ReadLine()
	if wanted {
		line = output.Valid(string(start))
	}
	if long && wanted {
		line = output.Start(line, pageBytes-sniffBytes) + " [this line goes on; use bash with cut -c to see the rest]"
	}
	for long && err == nil {
		_, long, err = reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return line, nil
		}
	}
	return line, err
}

func more(offset int) string { return fmt.Sprintf("[more from offset %d]", offset) }

func list(entries []workspace.FileInfo, a readArguments) string {
	if a.Offset > len(entries) {
		return fmt.Sprintf("(a folder with %d entries)", len(entries))
	}
	var lines []string
	for i, entry := range entries[a.Offset-1:] {
		if i == min(cmp.Or(a.Limit, pageEntries), pageEntries) {
			lines = append(lines, more(a.Offset+i))
			break
		}
		switch {
		case entry.Mode.IsDir():
			entry.Name += "/"
		case entry.Mode&fs.ModeSymlink != 0:
			entry.Name += "@"
		}
		lines = append(lines, output.Valid(entry.Name))
	}
	return strings.Join(lines, "\n")
}
