package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
)

// Open starts a sandbox that works in place on config.Dir. The hooks and
// configuration of a git repository there are read-only. If Dir is a subfolder
// of a repository, the rest of it is not visible; the home folder is refused.
//
// The workspace also has the method Refused() []egress.Refusal.
func Open(ctx context.Context, config Config) (workspace.Workspace, error) {
	s, err := newShared(config)
	if err != nil {
		return nil, err
	}
	b := &box{}
	b.onClose(s.close)
	if err := s.openInPlace(ctx, b); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return inPlace{b, s.proxy}, nil
}

type inPlace struct {
	*box
	proxy *egress.Proxy
}

func (w inPlace) Refused() []egress.Refusal { return w.proxy.Refused() }

func (s *shared) openInPlace(ctx context.Context, b *box) (err error) {
	dir := s.config.Dir
	v := view{project: writable(dir, dir), home: writable(s.home, insideHome)}
	if s.config.Kind != None && isFolder(dir) {
		if err := s.host.checkProject(dir); err != nil {
			return err
		}
		v.git = guardGit(dir, s.host.home)
		b.onClose(v.git.release)
		if err := errors.Join(v.git.err, s.makeHidden()); err != nil {
			return fmt.Errorf("protecting the files of %s: %w", dir, err)
		}
	}
	if v.folder, err = s.newFolder(b); err != nil {
		return err
	}
	if err := s.launch(ctx, b, v); err != nil {
		return err
	}
	return startServices(ctx, b, s.config.Start)
}

// makeHidden makes the hidden folders in the project that do not exist yet,
// since only what exists can be covered.
func (s *shared) makeHidden() (err error) {
	for _, path := range s.config.Hide {
		if path != "" && within(resolve(path), s.config.Dir) && !exists(path) {
			err = errors.Join(err, makeFolders(path))
		}
	}
	return err
}
