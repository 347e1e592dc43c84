package egress

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// packageManager is a family of tools that share registries.
type packageManager struct {
	name string
	// agents start the User-Agent headers of its clients.
	agents    []string
	questions []question
}

// question is a command that prints a tool's registry without using the network.
type question struct {
	// command is split at spaces. In it, SCRATCH is a temporary folder.
	command, env string
	// answer is a regular expression whose first group holds the URLs.
	answer string
}

func packageManagers() []packageManager {
	const line = `(?m)^(https?://\S+)`
	return []packageManager{
		{"go", []string{"go-http-client"}, []question{
			{"go env GOPROXY GOSUMDB", "GOTOOLCHAIN=local", `(?m)^(\S*://\S+|[\w-]+(?:\.[\w-]+)+)(?:$|\+)`},
		}},
		{"pip", []string{"pip/", "uv/", "poetry/", "pdm/", "python"}, []question{
			{"pip download --help", "COLUMNS=1000", `Package Index \(default\s+(\S+)\)`},
			{"python3 -I -m pip download --help", "COLUMNS=1000", `Package Index \(default\s+(\S+)\)`},
			{"uv pip compile --help", "COLUMNS=1000", `default:\s+<(\S+)>`},
		}},
		{"npm", []string{"npm/", "pnpm/", "bun/"}, []question{
			{"npm config get registry", "npm_config_update_notifier=false", line},
		}},
		{"yarn", []string{"yarn/"}, []question{{"yarn config get registry", "COREPACK_ENABLE_NETWORK=0", line}}},
		// Cargo names its index only when it fails to reach it, as it must through this proxy.
		{"cargo", []string{"cargo"}, []question{
			{"cargo info a", "CARGO_HTTP_PROXY=none://none CARGO_NET_RETRY=0", `(https?://\S+/)config\.json`},
		}},
		{"mvn", []string{"apache-maven", "gradle", "java"}, []question{
			{"mvn --batch-mode --offline -Dmaven.repo.local=SCRATCH a:a:1:a", "", `Cannot access \S+ \((\S+)\)`},
		}},
		{"conda", []string{"mise/", "mamba/", "conda/"}, []question{{"micromamba info", "", `(https?://\S+)/noarch`}}},
		{"gem", []string{"ruby", "bundler"}, []question{{"gem sources --list", "", line}}},
	}
}

// ask returns the registries of the first of the family's tools that answers.
func (manager packageManager) ask(ctx context.Context, m *machine) (urls []*url.URL, err error) {
	for _, q := range manager.questions {
		output, err := m.output(ctx, q)
		if err != nil {
			return nil, fmt.Errorf("ask %s for its registry: %w", manager.name, err)
		}
		for _, match := range regexp.MustCompile(q.answer).FindAllStringSubmatch(output, -1) {
			if !strings.Contains(match[1], "://") {
				match[1] = "https://" + match[1]
			}
			_, found := stripCredentials(match[1])
			urls = append(urls, found...)
		}
		if len(urls) > 0 {
			break
		}
	}
	return urls, nil
}

// output runs a question, if its tool is installed. It runs in the root folder,
// since tools look for project files in every folder above their own.
// A tool that is cut short has given no answer, which is an error.
func (m *machine) output(ctx context.Context, q question) (string, error) {
	args, dirs := strings.Fields(q.command), m.trustedPath()
	found := slices.IndexFunc(dirs, func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, args[0]))
		return err == nil
	})
	if found < 0 {
		return "", nil
	}
	scratch, err := os.MkdirTemp("", "registry-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	// A file needs no reader, which a busy machine could keep from finishing in time.
	output, err := os.Create(filepath.Join(scratch, "output"))
	if err != nil {
		return "", err
	}
	defer output.Close()
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "SCRATCH", scratch)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(dirs[found], args[0]), args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", output, output
	cmd.Env = append(m.toolEnv(), "PATH="+strings.Join(dirs, string(os.PathListSeparator)))
	cmd.Env = append(cmd.Env, strings.Fields(q.env)...)
	err = cmd.Run()
	// Some answers are error messages, so any exit status will do.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return "", errors.Join(errUndecided, err)
	}
	printed, err := os.ReadFile(output.Name())
	return string(printed), err
}

// trustedPath is the machine's PATH, less the folders that a repository could fill.
func (m *machine) trustedPath() []string {
	return slices.DeleteFunc(filepath.SplitList(m.env["PATH"]), func(dir string) bool {
		return !filepath.IsAbs(dir) || slices.ContainsFunc(m.untrusted, func(folder string) bool {
			return isBelow(dir, folder) || isBelow(realPath(dir), realPath(folder))
		})
	})
}

func isBelow(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// toolEnv lets a tool find itself and its settings, and holds none of the host's credentials.
func (m *machine) toolEnv() []string {
	env := []string{"HOME=" + m.home, "RUSTUP_AUTO_INSTALL=0", "NO_COLOR=1"}
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "LD_LIBRARY_PATH", "GOROOT", "GOENV", "JAVA_HOME",
		"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_ROOT", "PYENV_VERSION", "PIP_CONFIG_FILE",
		"NPM_CONFIG_USERCONFIG", "ASDF_DATA_DIR", "VOLTA_HOME",
	} {
		if value, ok := m.env[name]; ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range m.variables {
		env = append(env, name+"="+value)
	}
	return env
}
