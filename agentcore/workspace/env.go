package workspace

import (
	"slices"
	"strings"
)

// WithoutCredentials returns env without the variables whose names suggest a
// credential, and without those through which a program steers a GitHub
// Actions job.
func WithoutCredentials(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return isCredential(strings.ToUpper(envName(entry)))
	})
}

func isCredential(name string) bool {
	switch name {
	case "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
		"SSH_AUTH_SOCK", "GIT_ASKPASS", "SSH_ASKPASS":
		return true
	}
	prefixes := []string{"INPUT_", "ACTIONS_", "LLM_", "RESOLVER_", "ANTHROPIC_", "OPENAI_", "AWS_CONTAINER_"}
	for _, prefix := range prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	parts := []string{
		"TOKEN_", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "APIKEY", "API_KEY", "ACCESS_KEY", "PRIVATE_KEY",
		"_KEY_$", "_PAT_$", "_AUTH_$",
	}
	for _, part := range parts {
		if strings.Contains(name+"_$", part) {
			return true
		}
	}
	return false
}

// unattended keeps programs in a shell from waiting for a person.
func unattended() []string {
	return []string{
		"PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "DEBIAN_FRONTEND=noninteractive",
	}
}

func envName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// lookupEnv returns the last value of name, which is the one a program gets.
func lookupEnv(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}
