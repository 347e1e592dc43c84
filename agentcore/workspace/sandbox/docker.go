package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

const pullTimeout = 20 * time.Minute

func (s *shared) startInDocker(ctx context.Context, v view) (running, error) {
	engine, err := client.New(client.FromEnv)
	if err != nil {
		return running{}, fmt.Errorf("connecting to Docker: %w", err)
	}
	options, err := s.containerOptions(ctx, engine, v)
	if err != nil {
		return running{}, errors.Join(err, engine.Close())
	}
	process, err := startContainer(ctx, engine, options)
	if err != nil {
		return running{}, errors.Join(fmt.Errorf("starting a container of %s: %w", s.config.Image, err), engine.Close())
	}
	if err := process.configure(ctx, s.spec(v)); err != nil {
		const hint = "its executor must be built for Linux with CGO_ENABLED=0"
		return running{}, fmt.Errorf("starting the sandbox in %s (%s): %w", s.config.Image, hint, err)
	}
	return process, nil
}

func (s *shared) containerOptions(
	ctx context.Context, engine *client.Client, v view,
) (options client.ContainerCreateOptions, err error) {
	architecture, err := ensureImage(ctx, engine, s.config.Image)
	if err != nil {
		return options, err
	}
	program, err := findExecutor(s.config.Executor, runtime.GOOS, architecture)
	if err != nil {
		return options, err
	}
	uid, gid := containerUser(v)
	mounts, err := s.mounts(v, uid, gid, nil)
	err = errors.Join(err, makeMountPoints(v, mounts))
	if err == nil && uid != os.Geteuid() {
		err = handOver(v, uid, gid)
	}
	// Docker's init, or an image's own entry point, would take the first process's place.
	noInit, processes := false, int64(s.config.Limits.Processes)
	return client.ContainerCreateOptions{
		Config: &container.Config{
			Image: s.config.Image, Entrypoint: []string{executor.Name}, WorkingDir: "/", Hostname: executor.Hostname,
			User: fmt.Sprintf("%d:%d", uid, gid), Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
			// The input ends when this process does, and with it the container.
			OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
		},
		HostConfig: &container.HostConfig{
			NetworkMode: "none", ReadonlyRootfs: true, AutoRemove: true, Init: &noInit,
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
			ExtraHosts: []string{executor.Hostname + ":127.0.0.1"},
			LogConfig:  container.LogConfig{Type: "none"}, // the output is the protocol, with secrets in it
			Mounts:     containerMounts(append(mounts, executor.Mount{Source: program, Target: executor.Name})),
			ShmSize:    s.config.Limits.Memory / 4,
			Resources: container.Resources{
				Memory:     s.config.Limits.Memory,
				MemorySwap: s.config.Limits.Memory,
				PidsLimit:  &processes,
			},
		},
	}, err
}

// ensureImage pulls an image if it is missing, and returns its architecture.
func ensureImage(ctx context.Context, engine *client.Client, image string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	found, err := engine.ImageInspect(ctx, image)
	if client.IsErrConnectionFailed(err) {
		return "", fmt.Errorf("cannot reach Docker: start it, or set DOCKER_HOST to its socket: %w", err)
	}
	if err == nil {
		return found.Architecture, nil
	}
	pull, err := engine.ImagePull(ctx, image, client.ImagePullOptions{})
	if err == nil {
		err = pull.Wait(ctx)
	}
	if err == nil {
		found, err = engine.ImageInspect(ctx, image)
	}
	if err != nil {
		return "", fmt.Errorf("getting the image %s (if it is private, docker pull it first): %w", image, err)
	}
	return found.Architecture, nil
}

// findExecutor returns a build of this program that runs in a container.
func findExecutor(named, system, architecture string) (string, error) {
	program := named
	if named == "" {
		self, err := os.Executable()
		if err != nil {
			return "", err
		}
		program = resolve(self)
		if system != "linux" || architecture != runtime.GOARCH {
			program += "-linux-" + architecture
		}
	}
	if !exists(program) {
		return "", fmt.Errorf("the docker sandbox needs a Linux build of this program: "+
			"build it with CGO_ENABLED=0 GOOS=linux GOARCH=%s as %s", architecture, program)
	}
	return resolve(program), nil
}

// containerUser is root only if the project is root's and not ours to give away.
func containerUser(v view) (uid, gid int) {
	if info, err := os.Stat(v.project.Source); err == nil && os.Geteuid() == 0 && !v.disposable {
		owner := info.Sys().(*syscall.Stat_t)
		return int(owner.Uid), int(owner.Gid)
	}
	return identity()
}

// makeMountPoints makes the folders that lead to a mount in a temporary folder.
// The engine would make them root's, and then they could not be removed.
func makeMountPoints(v view, mounts []executor.Mount) (err error) {
	for _, temp := range v.temporary() {
		for _, m := range mounts {
			if rest, ok := strings.CutPrefix(m.Target, temp.Target+"/"); ok {
				err = errors.Join(err, makeFolders(filepath.Join(temp.Source, filepath.Dir(rest))))
			}
		}
	}
	return err
}

// handOver gives a sandbox's own files to its user.
func handOver(v view, uid, gid int) error {
	folders := []string{v.folder, v.home.Source}
	if v.disposable {
		folders = append(folders, v.project.Source)
	}
	var err error
	for _, folder := range folders {
		err = errors.Join(err, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, uid, gid))
		}))
	}
	return err
}

func containerMounts(mounts []executor.Mount) []mount.Mount {
	var converted []mount.Mount
	last := map[string]int{}
	for i, m := range mounts {
		last[m.Target] = i
	}
	for i, m := range mounts {
		switch {
		case last[m.Target] != i:
		case m.Kind == executor.Empty:
			closed := &mount.TmpfsOptions{Mode: 0o555}
			converted = append(converted, mount.Mount{Type: mount.TypeTmpfs, Target: m.Target, TmpfsOptions: closed})
		default:
			bind := mount.Mount{Type: mount.TypeBind, Source: m.Source, Target: m.Target, ReadOnly: !m.Writable}
			converted = append(converted, bind)
		}
	}
	return converted
}
