package sandbox

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

var (
	// An SSH address's user name is no secret, but over HTTP it is often a token.
	urlCredentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/\s"]*@`) })
	secretSettings = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)\b(extraheader|helper|[\w-]*(password|pass|token|secret))[ \t]*=(.*\\\r?\n)*.*$`)
	})
)

// withoutCredentials returns git configuration without the passwords and tokens
// that people and actions/checkout keep there, or nil if there are none.
func withoutCredentials(config []byte) []byte {
	cleaned := secretSettings().ReplaceAll(urlCredentials().ReplaceAll(config, []byte("$1")), []byte("$1 ="))
	if bytes.Equal(cleaned, config) {
		return nil
	}
	return cleaned
}

func readGitConfig(file string) (*gitconfig.Config, error) {
	config := gitconfig.New()
	text := strings.TrimPrefix(readSmall(file), "\ufeff")
	return config, gitconfig.NewDecoder(strings.NewReader(text)).Decode(config)
}

// readSmall returns a regular file's text without its last line end, or nothing.
func readSmall(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
		return ""
	}
	text, _ := os.ReadFile(file)
	return strings.TrimRight(string(text), "\r\n")
}
