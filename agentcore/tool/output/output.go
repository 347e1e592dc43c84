// Package output shapes what a program printed for a model or a person to
// read: valid UTF-8 within a limit, without colours, progress bars or runs of
// passing tests, and with the failures, wherever they were.
package output

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	// DefaultLimit is the Limit unless another is given.
	DefaultLimit = 24_000
	// FileLimit is the Limit for a file that was asked for.
	FileLimit = 128_000

	// VerdictLimit is the room for the failures that test runners and compilers
	// report, when no Limit is given. It is what a model's context can spare.
	VerdictLimit = 128_000

	// scanTimeout bounds the search for failures in gigabytes of saved output.
	scanTimeout = time.Minute
)

// Options says how to shape output.
type Options struct {
	// Limit bounds the result in bytes, apart from a closing note. Half of it
	// is for the start and the end, and half for the failures between them.
	// Zero means DefaultLimit, with VerdictLimit on top.
	Limit int
	// Verbatim strips and folds nothing. Output of up to half the limit stays whole.
	Verbatim bool
	// Secrets, if set, are masked before anything is cut.
	Secrets Masker
}

// Masker hides secrets in a stream. *secret.Registry is one.
type Masker interface {
	Masked(source io.Reader) io.Reader
}

// Of shapes the result of a command. It reads from the saved file what the
// result left out, and names that file if anything is cut.
func Of(ctx context.Context, w workspace.Workspace, result workspace.Result, options Options) string {
	if result.Omitted == 0 {
		return shape(bytes.NewReader(result.Output), options).naming(result.OutputPath)
	}
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	middle, sink := io.Pipe()
	var missing int64
	var copying sync.WaitGroup
	copying.Go(func() {
		defer sink.Close()
		missing = result.Omitted - copyOmitted(ctx, sink, w, result)
		if missing > 0 {
			fmt.Fprint(sink, "\n[…]\n")
		}
	})
	start, end := bytes.NewReader(result.Output[:result.Cut]), bytes.NewReader(result.Output[result.Cut:])
	s := shape(io.MultiReader(start, middle, end), options)
	middle.Close()
	copying.Wait()
	if missing > 0 {
		s.text += fmt.Sprintf("\n[%d bytes before the end were not searched for failures]", missing)
		s.partial = true
	}
	return s.naming(result.OutputPath)
}

// copyOmitted copies what it can: the file may be capped, removed or slow.
func copyOmitted(ctx context.Context, sink io.Writer, w workspace.Workspace, result workspace.Result) int64 {
	file, err := w.Open(ctx, result.OutputPath)
	if err != nil {
		return 0
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	if _, err := io.CopyN(io.Discard, file, int64(result.Cut)); err != nil {
		return 0
	}
	copied, _ := io.CopyN(sink, file, result.Omitted)
	return copied
}

// Text shapes output that is all in memory. If anything is cut, the result
// names path, where the caller keeps the whole; path may be empty.
func Text(text, path string, options Options) string {
	return shape(strings.NewReader(text), options).naming(path)
}

// Saving is like Text, but if anything is cut it saves the whole in the workspace.
func Saving(ctx context.Context, w workspace.Workspace, text string, options Options) string {
	s := shape(strings.NewReader(text), options)
	if !s.partial {
		return s.text
	}
	// A workspace saves what a program prints, and keeps such files within its
	// limit. If it cannot, the shaped text is still worth returning.
	repeat := workspace.Command{Args: []string{"cat"}, Stdin: []byte(text), MaxOutput: 1, Timeout: scanTimeout}
	saved, _ := w.Run(ctx, repeat)
	return s.naming(saved.OutputPath)
}

type shaped struct {
	text    string
	partial bool
}

func (s shaped) naming(path string) string {
	if !s.partial || path == "" {
		return s.text
	}
	return s.text + "\n[full output: " + path + "]"
}

// line is a cleaned line, or a note that stands for several.
type line struct {
	text        string
	first, last int // line numbers in the whole output
	kind        kind
}

func shape(source io.Reader, options Options) shaped {
	limit := cmp.Or(options.Limit, DefaultLimit)
	width := min(maxWidth, limit/6)
	if options.Verbatim {
		width = limit / 2
	}
	kept := &selection{limit: limit}
	if options.Limit == 0 {
		kept.extra = VerdictLimit
	}
	if options.Secrets != nil {
		source = options.Secrets.Masked(source)
	}
	folds := &folder{emit: kept.add}
	clipped := false
	reader := bufio.NewReader(source)
	var buffer []byte
	for number := 1; ; number++ {
		var dropped bool
		buffer, dropped = readLine(reader, buffer[:0], max(FileLimit, limit))
		if len(buffer) == 0 {
			break
		}
		text := strings.TrimSuffix(string(buffer), "\n")
		if !options.Verbatim {
			text = Clean(text)
		}
		text = Valid(text)
		current := line{text: Clip(text, width), first: number, last: number, kind: classify(text)}
		clipped = clipped || dropped || len(text) > width
		if options.Verbatim {
			kept.add(current)
		} else {
			folds.add(current)
		}
	}
	folds.flush()
	text, cut := kept.render()
	return shaped{text: text, partial: cut || clipped || folds.folded}
}

// readLine appends a line and its end to buffer. Of a line longer than twice
// keep, it keeps the start and the end.
func readLine(reader *bufio.Reader, buffer []byte, keep int) (_ []byte, dropped bool) {
	for {
		chunk, err := reader.ReadSlice('\n')
		buffer = append(buffer, chunk...)
		if len(buffer) > 3*keep {
			buffer, dropped = append(buffer[:keep], buffer[len(buffer)-keep:]...), true
		}
		if err != bufio.ErrBufferFull { //nolint:errorlint // bufio never wraps it
			return buffer, dropped
		}
	}
}
