package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/remote"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

const launchTimeout = 2 * time.Minute

// running is a started executor, in namespaces or in a container.
type running struct {
	stream io.ReadWriteCloser
	// stop ends the executor and waits until all its processes are gone.
	stop func() error
	// killPrograms ends everything but the executor.
	killPrograms func()
	// proc is the sandbox's /proc as the host reaches it, if the watchdog has
	// to enforce the limits on memory and processes.
	proc string
	// memory asks the engine what a container takes, if there is no proc.
	memory func() int64
}

// launch starts the executor for a view and connects b to it.
func (s *shared) launch(ctx context.Context, b *box, v view) error {
	if err := s.checkFolder(); err != nil {
		return err
	}
	if s.config.Kind == None {
		return s.launchUnconfined(b, v)
	}
	started := time.Now()
	start := s.startInNamespaces
	if s.config.Kind == Docker {
		start = s.startInDocker
	}
	process, err := start(ctx, v)
	if err != nil {
		return err
	}
	b.onClose(process.stop)
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	client, err := remote.Connect(ctx, process.stream)
	if err != nil {
		return fmt.Errorf("connecting to the sandbox: %w", err)
	}
	b.Workspace = client
	b.onClose(client.Close)
	b.overlaid = v.project.Kind == executor.Overlay
	if b.overlaid {
		b.written = v.project.Source
	}
	b.watchdog = watch(process, client, s.config, started, v)
	b.onClose(b.watchdog.stop)
	s.servePorts(b, client, v.trusted)
	return nil
}

func (s *shared) checkFolder() error {
	if !isFolder(s.config.Dir) {
		return fmt.Errorf("the project %s is not a folder", s.config.Dir)
	}
	return nil
}

// spec is what both kinds of executor are told.
func (s *shared) spec(v view) executor.Spec {
	spec := executor.Spec{
		Root:        v.project.Target,
		Env:         slices.Concat(v.env, s.environment(insideHome, "/tmp")),
		Ports:       s.wiring.ports(s.config.ForwardPorts),
		Canary:      s.scratch.join(claimedFile),
		MaxFileSize: uint64(s.config.Limits.Disk),
	}
	for _, mount := range v.writable() {
		spec.Writable = append(spec.Writable, mount.Target)
	}
	return spec
}

// configure gives a new executor its spec, and stops it if that fails.
func (r running) configure(ctx context.Context, spec executor.Spec) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { r.stream.Close() })()
	if err := executor.Configure(r.stream, spec); err != nil {
		return errors.Join(ctx.Err(), err, r.stop())
	}
	return nil
}

// newFolder makes a folder for one sandbox, which Close removes.
func (s *shared) newFolder(b *box) (string, error) {
	folder, err := os.MkdirTemp(s.scratch.path, "box-")
	if err == nil {
		b.onClose(func() error { return RemoveAll(folder) })
	}
	return folder, err
}

// firstBytes keeps the start of an executor's standard error, which is empty
// unless it crashed.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	*f = append(*f, p[:min(len(p), 2048-len(*f))]...)
	return len(p), nil
}

func (f *firstBytes) err() error {
	if len(*f) == 0 {
		return nil
	}
	return fmt.Errorf("the sandbox's executor failed: %s", *f)
}
