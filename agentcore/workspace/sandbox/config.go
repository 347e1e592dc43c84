// Package sandbox makes workspaces in which a shell finds no secret, changes
// nothing but its project and reaches the network only through a proxy.
//
// Open works in place on a folder. A Draft keeps the changes aside until they
// are applied. A Site prepares a checkout once and hands out disposable layers
// over it. All start the running program again as the sandbox's first process;
// importing this package is all that takes.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
)

// Kind is what separates a sandbox from the host.
type Kind string

// The kinds of sandbox.
const (
	// Auto is Docker if there is an Image, and otherwise Namespaces. It is never None.
	Auto Kind = "auto"
	// Namespaces uses the Linux kernel directly, with the host's toolchains.
	Namespaces Kind = "namespaces"
	// Docker uses a container of Config.Image.
	Docker Kind = "docker"
	// None has a private HOME and environment, but no boundary and no Limits.
	None Kind = "none"
)

// Config describes a sandbox. Only Dir is required.
type Config struct {
	Kind Kind
	// Image is the container image for Docker.
	Image string
	// Executor is a Linux build of this program for Docker to run. The default is
	// the running binary on Linux, and NAME-linux-ARCH beside it elsewhere.
	Executor string

	// Dir is the project on the host. Inside it has the same path, with symbolic
	// links resolved.
	Dir string
	// ScratchDir is where HOME, temporary files and layers are kept. The default
	// is the system's temporary folder.
	ScratchDir string
	// CacheDir, for a Site, holds what SaveCache saved. HOME starts with that.
	CacheDir string

	// Env adds variables: NAME=value, or NAME to pass on this process's value.
	Env []string
	// Mounts are host paths to show read-only, as PATH or PATH:PATH-INSIDE.
	Mounts []string
	// Hide are host paths that stay invisible even inside a visible folder. Only
	// Dir and Mounts are shown from within them.
	Hide []string
	// ForwardPorts are ports of the host's loopback that appear on the sandbox's.
	ForwardPorts []int
	// Start is a bash script that starts services, run in every new sandbox.
	Start string

	Limits  Limits
	Network egress.Config

	budget *memoryBudget
}

// Limits bound each sandbox. Zero means the default. All sandboxes of a process
// also share three quarters of the machine's memory.
type Limits struct {
	Processes int           // threads count too; 4096
	Memory    int64         // bytes; three quarters of the machine's
	Disk      int64         // bytes written; 20 GiB
	Cache     int64         // bytes that SaveCache keeps; 5 GiB
	Time      time.Duration // from start to Close; 12 hours
}

// proxyPort is the proxy's port inside: unusual, and below the ephemeral range.
const proxyPort = 29128

// complete checks c and fills in its defaults.
func (c Config) complete() (Config, error) {
	if c.Kind == "" || c.Kind == Auto {
		c.Kind = Namespaces
		if c.Image != "" {
			c.Kind = Docker
		}
	}
	c.ScratchDir = cmp.Or(c.ScratchDir, os.TempDir())
	c.ForwardPorts = slices.Compact(slices.Sorted(slices.Values(c.ForwardPorts)))
	c.budget = cmp.Or(c.budget, processBudget())
	c.Limits = Limits{
		Processes: cmp.Or(c.Limits.Processes, 4096),
		Memory:    cmp.Or(c.Limits.Memory, c.budget.size),
		Disk:      cmp.Or(c.Limits.Disk, 20<<30),
		Cache:     cmp.Or(c.Limits.Cache, 5<<30),
		Time:      cmp.Or(c.Limits.Time, 12*time.Hour),
	}
	return c, errors.Join(c.checkKind(), c.checkValues())
}

const setImage = "set image to one with bash, git and the project's toolchain"

func (c Config) checkKind() error {
	switch {
	case !slices.Contains([]Kind{Namespaces, Docker, None}, c.Kind):
		return fmt.Errorf("unknown sandbox %q: use auto, namespaces, docker or none", c.Kind)
	case c.Kind == Docker && c.Image == "":
		return errors.New("the docker sandbox needs an image: " + setImage)
	case c.Kind != Docker && c.Image != "":
		return fmt.Errorf("sandbox %s cannot use the image %s: set sandbox to docker or auto", c.Kind, c.Image)
	case c.Kind == Namespaces && runtime.GOOS != "linux":
		return errors.New("the built-in sandbox needs Linux: run there, or start Docker and " + setImage)
	}
	return nil
}

func (c Config) checkValues() error {
	if c.Dir == "" {
		return errors.New("the sandbox needs a project folder")
	}
	for _, port := range c.ForwardPorts {
		if port < 1 || port > 65535 || port == proxyPort {
			return fmt.Errorf("forward-ports: cannot forward %d: use 1 to 65535, except the proxy's %d",
				port, proxyPort)
		}
	}
	for i, variable := range c.Env {
		if name, _, _ := strings.Cut(variable, "="); name == "" || strings.ContainsRune(variable, 0) {
			return fmt.Errorf("env: entry %d is not NAME or NAME=value", i+1)
		}
	}
	if l := c.Limits; min(int64(l.Processes), l.Memory, l.Disk, l.Cache, int64(l.Time)) < 0 {
		return errors.New("sandbox limits cannot be negative")
	}
	return nil
}
