package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// passedVariables are the host's variables that every sandbox gets. None of
// them holds an address or a credential.
func passedVariables() []string {
	return []string{"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "CI"}
}

// toolVariables choose among the host's toolchains, so a container has no use for them.
func toolVariables() []string {
	return []string{
		"GOTOOLCHAIN", "CGO_ENABLED", "RUSTUP_TOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION",
		"CC", "CXX", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CHROME_BIN", "PIP_BREAK_SYSTEM_PACKAGES",
	}
}

// environment builds a sandbox's variables from nothing. Later entries win.
func (s *shared) environment(home, temp string) []string {
	env := []string{
		"HOME=" + home, "TMPDIR=" + temp, "USER=" + userName, "LOGNAME=" + userName, "SHELL=/bin/bash",
		"LANG=C.UTF-8", "EMAIL=" + userName + "@example.invalid",
	}
	env = append(env, lookUp(passedVariables())...)
	if s.config.Kind != Docker {
		path := s.tools.path
		for _, installed := range []string{".local/bin", "go/bin", ".cargo/bin"} {
			path = append([]string{filepath.Join(home, installed)}, path...)
		}
		env = append(env, "PATH="+strings.Join(path, ":"))
		env = append(append(env, s.tools.env...), lookUp(toolVariables())...)
	}
	return slices.Concat(env, s.wiring.env, lookUp(s.config.Env))
}

// lookUp gives bare names the host's values, and leaves out those that have none.
func lookUp(variables []string) []string {
	var env []string
	for _, variable := range variables {
		if strings.Contains(variable, "=") {
			env = append(env, variable)
		} else if value, ok := os.LookupEnv(variable); ok {
			env = append(env, variable+"="+value)
		}
	}
	return env
}
