package hook

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	maxPinnedBytes, maxPinnedFiles = 16 << 20, 2000
	copyTimeout                    = 30 * time.Second
)

// Pin returns the spec with the files of Folder as they are in trusted, so that
// no change in the workspace alters the scripts that the hooks call there.
func (s Spec) Pin(trusted fs.FS) (Spec, error) {
	if len(s.Hooks) == 0 {
		return s, nil
	}
	s.Pinned = map[string][]byte{}
	size, entries := int64(0), 0
	var visit fs.WalkDirFunc
	visit = func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := fs.Stat(trusted, name)
		if err != nil {
			return nil // a link that leads nowhere
		}
		size += info.Size()
		entries++
		if size > maxPinnedBytes || entries > maxPinnedFiles {
			return fmt.Errorf("%s may hold %d files and %d MiB when there are hooks",
				Folder, maxPinnedFiles, maxPinnedBytes>>20)
		}
		if info.IsDir() {
			return fs.WalkDir(trusted, name, visit)
		}
		s.Pinned[strings.TrimPrefix(name, Folder+"/")], err = fs.ReadFile(trusted, name)
		return err
	}
	return s, fs.WalkDir(trusted, Folder, visit)
}

// stage gives one run of a hook a fresh copy of the pinned files, and returns
// the command that uses it. The copy stands beside Folder, so that a script still
// finds the project from its own path, and git ignores it.
func (s Spec) stage(ctx context.Context, w workspace.Workspace, command string) (string, func(), error) {
	name := Folder + "-" + rand.Text()
	staged := redirect(command, name)
	if len(s.Pinned) == 0 || staged == command {
		return command, func() {}, nil
	}
	archive, err := s.archive(name)
	if err != nil {
		return "", nil, err
	}
	unpack := workspace.Command{Args: []string{"tar", "-xof", "-"}, Stdin: archive, Timeout: copyTimeout}
	result, err := w.Run(ctx, unpack)
	remove := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), copyTimeout)
		defer cancel()
		_, _ = w.Run(ctx, workspace.Command{Args: []string{"rm", "-rf", name}}) // what stays is ignored
	}
	if err != nil || result.ExitCode != 0 {
		return "", nil, errors.Join(fmt.Errorf("copying %s: %s", Folder, result.Output), err)
	}
	return staged, remove, nil
}

func (s Spec) archive(folder string) ([]byte, error) {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	add := func(name string, content []byte) error {
		header := &tar.Header{
			Name: folder + "/" + name, Mode: 0o755, Size: int64(len(content)), ModTime: time.Unix(1e9, 0),
		}
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		_, err := writer.Write(content)
		return err
	}
	err := add(".gitignore", []byte("*\n"))
	for _, name := range slices.Sorted(maps.Keys(s.Pinned)) {
		content := s.Pinned[name]
		if !bytes.Contains(content, []byte{0}) { // a longer path would break a compiled program
			content = []byte(redirect(string(content), folder))
		}
		if name != ".gitignore" {
			err = errors.Join(err, add(name, content))
		}
	}
	err = errors.Join(err, writer.Close())
	return buffer.Bytes(), err
}

// mention is Folder as a part of a path, and not as the end of a host's name.
var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B\.openhands\b`) })

func redirect(script, folder string) string { return mention().ReplaceAllLiteralString(script, folder) }
