package remote

import (
	"context"
	"fmt"
	"io"

	"github.com/libp2p/go-yamux/v5"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Open implements workspace.Workspace. Reading fails once ctx has ended.
func (c *Client) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	stream, _, _, err := c.open(ctx, request{Op: opOpen, Path: path}, nil, 0)
	if err != nil {
		return nil, err
	}
	return &file{ctx: ctx, stream: stream}, nil
}

type file struct {
	ctx    context.Context
	stream *yamux.Stream
	chunk  []byte
	err    error
}

func (f *file) Read(p []byte) (int, error) {
	for len(f.chunk) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		var answer reply
		answer, f.chunk, f.err = next(f.ctx, f.stream, chunkSize)
		if f.err == nil && !answer.More {
			f.err = io.EOF
		}
	}
	n := copy(p, f.chunk)
	f.chunk = f.chunk[n:]
	return n, nil
}

func (f *file) Close() error {
	_ = f.stream.Reset()
	return nil
}

// WriteFile implements workspace.Workspace.
func (c *Client) WriteFile(ctx context.Context, path string, data []byte) error {
	_, err := c.call(ctx, request{Op: opWrite, Path: path}, data, 0)
	return err
}

// Stat implements workspace.Workspace.
func (c *Client) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	answer, err := c.call(ctx, request{Op: opStat, Path: path}, nil, 0)
	if err != nil {
		return workspace.FileInfo{}, err
	}
	if len(answer.Entries) != 1 {
		return workspace.FileInfo{}, fmt.Errorf("%w: no description of %s", ErrLost, path)
	}
	return answer.Entries[0], nil
}

// ReadDir implements workspace.Workspace.
func (c *Client) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	stream, answer, _, err := c.open(ctx, request{Op: opReadDir, Path: path}, nil, 0)
	var entries []workspace.FileInfo
	for size := 0; err == nil; answer, _, err = next(ctx, stream, 0) {
		for _, entry := range answer.Entries {
			size += len(entry.Name)
		}
		if len(entries)+len(answer.Entries) > maxEntries || size > maxListing {
			_ = stream.Reset()
			return nil, fmt.Errorf("%s is too large to list: the limit is %d entries and %d bytes of names",
				path, maxEntries, maxListing)
		}
		entries = append(entries, answer.Entries...)
		if !answer.More {
			stream.Close()
			return entries, nil
		}
	}
	return nil, err
}
