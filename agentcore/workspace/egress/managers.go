package egress

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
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
	// command is split at spaces. In it, SCRATCH is an empty folder.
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
		{"gem", []string{"ruby", "bundler"}, []question{{"gem sources --list", "", line}}},
	}
}

// ask returns the registries of the first of the family's tools that answers.
func (manager packageManager) ask(ctx context.Context, m *machine) (urls []*url.URL) {
	for _, q := range manager.questions {
		for _, match := range regexp.MustCompile(q.answer).FindAllStringSubmatch(m.output(ctx, q), -1) {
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
	return urls
}

// output runs a question, if its tool is installed. It runs in the root folder,
// since tools look for project files in every folder above their own.
func (m *machine) output(ctx context.Context, q question) string {
	args, dirs := strings.Fields(q.command), m.trustedPath()
	found := slices.IndexFunc(dirs, func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, args[0]))
		return err == nil
	})
	if found < 0 {
		return ""
	}
	scratch, err := os.MkdirTemp("", "registry-")
	if err != nil {
		return ""
	}
	defer os.RemoveAll(scratch)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "SCRATCH", scratch)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(dirs[found], args[0]), args[1:]...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = append(m.toolEnv(), "PATH="+strings.Join(dirs, string(os.PathListSeparator)))
	cmd.Env = append(cmd.Env, strings.Fields(q.env)...)
	output, _ := cmd.CombinedOutput() // some answers are error messages
	return string(output)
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
